// Draws the still pictures that stand in the chapters for those that can be dragged.
//
//     node docs/publish/stills.mjs
import { readFileSync, writeFileSync } from "node:fs";
import { SCENES } from "./static/drag/scenes.js";
import { WIDTH } from "./static/drag/shapes.js";

const here = (path) => new URL(path, import.meta.url);
const [style] = readFileSync(here("static/drag/drag.css"), "utf8").split("/* Only in the page */");

for (const [name, scene] of Object.entries(SCENES)) {
  const figures = scene();
  const [width, height] = [(WIDTH + 8) * figures.length, figures[0].height];
  const size = `width="${width}" height="${height}"`;
  const parts = [
    `<svg xmlns="http://www.w3.org/2000/svg" class="drag" ${size} viewBox="0 0 ${width} ${height}">`,
    `<style>:root { color-scheme: light dark; }\n${style}</style>`,
    `<svg><rect class="paper" color="white" ${size}/></svg>`,
    ...figures.map((figure, i) => `<svg x="${4 + (WIDTH + 8) * i}">${figure.draw()}</svg>`),
    "</svg>\n",
  ];
  writeFileSync(here(`../book/diagrams/drag-${name}.svg`), parts.join("\n"));
}
