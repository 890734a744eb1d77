// Saving what is shown. Every panel is boxes, words, lines and small images, so one
// function can copy any of them into an SVG file, from where the browser has put them.
import { colour, element, filled, get, input, penOf, shape } from "./tools.js";

const MARGIN = 8; // pixels

/**
 * @param {Node} node @param {DOMPoint} origin
 * @returns {SVGElement[]}
 */
function copyOf(node, origin) {
  if (node instanceof Text) return copyOfText(node, origin);
  if (!(node instanceof Element) || !node.getClientRects().length) return []; // it is hidden
  const [style, box] = [getComputedStyle(node), node.getBoundingClientRect()];
  const place = { x: box.x - origin.x, y: box.y - origin.y, width: box.width, height: box.height };

  if (node instanceof SVGElement) {
    const marks = [...node.children].map((mark) => {
      const { stroke, strokeWidth, fill } = getComputedStyle(mark);
      const copy = /** @type {Element} */ (mark.cloneNode());
      return filled(copy, { stroke, "stroke-width": strokeWidth, fill }, []);
    });
    return [shape("svg", { ...place, overflow: "visible" }, ...marks)];
  }
  const copies = [];
  const border = parseFloat(style.borderRightWidth) ? style.borderRightColor : "none";
  const isMarked = node.matches(".read, [aria-selected=true], #tree [aria-pressed=true]");
  const stroke = isMarked ? colour("mark") : border;
  const [red, green, blue, alpha = 1] = (style.backgroundColor.match(/[\d.]+/g) ?? []).map(Number);
  if (alpha > 0 || stroke !== "none") {
    const paint = { fill: `rgb(${red},${green},${blue})`, "fill-opacity": alpha, stroke };
    copies.push(shape("rect", { ...place, ...paint }));
  }
  if (node instanceof HTMLCanvasElement) {
    const look = { preserveAspectRatio: "none", style: "image-rendering: pixelated" };
    copies.push(shape("image", { ...place, href: node.toDataURL(), ...look }));
  }
  return [...copies, ...[...node.childNodes].flatMap((child) => copyOf(child, origin))];
}

/**
 * A paragraph may be broken into lines, so it is copied word by word.
 * @param {Text} node @param {DOMPoint} origin
 */
function copyOfText(node, origin) {
  const parent = /** @type {Element} */ (node.parentNode);
  const style = getComputedStyle(parent);
  const parts = parent.closest("p") ? /\S+/g : /\S(.*\S)?/gsu;
  return [...node.data.matchAll(parts)].map((found) => {
    const extent = new Range();
    extent.setStart(node, found.index);
    extent.setEnd(node, found.index + found[0].length);
    const box = extent.getBoundingClientRect();
    const look = {
      x: box.x + box.width / 2 - origin.x,
      y: box.y + box.height / 2 - origin.y,
      ...(style.writingMode.startsWith("vertical") ? { "writing-mode": "tb" } : { dy: ".35em" }),
      fill: style.color,
      "font-size": style.fontSize,
      "font-weight": style.fontWeight,
      "text-decoration": parent.closest("li.dropped") ? "line-through" : "none",
    };
    return shape("text", look, found[0].replace(/\p{Cc}/gu, "�")); // XML allows none
  });
}

/** @param {HTMLElement[]} sections They stand one below another. */
function svgOf(sections) {
  const svg = shape("svg", { "font-family": "sans-serif", "text-anchor": "middle" });
  const size = { width: 0, height: MARGIN };
  for (const section of sections) {
    const scrolled = [...section.querySelectorAll(".scrolling")].map((node) => {
      return { node, left: node.scrollLeft, top: node.scrollTop };
    });
    section.classList.add("saving"); // so that nothing is cut short, or scrolled out of sight
    const box = section.getBoundingClientRect();
    const origin = new DOMPoint(box.x - MARGIN, box.y - size.height);
    for (const copy of copyOf(section, origin)) svg.append(copy);
    section.classList.remove("saving");
    for (const place of scrolled) place.node.scrollTo(place);
    size.width = Math.max(size.width, Math.ceil(box.width) + 2 * MARGIN);
    size.height += Math.ceil(box.height) + MARGIN;
  }
  svg.prepend(shape("rect", { ...size, fill: colour("paper") }));
  return new XMLSerializer().serializeToString(filled(svg, size, [])).toWellFormed();
}

/** @param {boolean} isLight */
function forceLight(isLight) {
  document.documentElement.classList.toggle("light", isLight);
  dispatchEvent(new Event("colours"));
}

function asSvg() {
  const hasComputation = input("with-computation").checked && !get("saving-computation").hidden;
  const mustChange = input("light").checked && matchMedia("(prefers-color-scheme: dark)").matches;
  const before = { left: scrollX, top: scrollY };
  if (mustChange) forceLight(true);
  const svg = svgOf(hasComputation ? [get("picture"), get("computation")] : [get("picture")]);
  if (mustChange) forceLight(false);
  scrollTo(before);
  return svg;
}

/** @param {Blob} blob @param {string} ending */
function download(blob, ending) {
  const name = `${document.title.toLowerCase()}.${ending}`;
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

export function saveSvg() {
  download(new Blob([asSvg()], { type: "image/svg+xml" }), "svg");
}

export async function savePng() {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(asSvg())}`;
  await image.decode();
  const scale = Math.min(2, 8000 / Math.max(image.width, image.height)); // a canvas has limits
  const canvas = element("canvas", { width: scale * image.width, height: scale * image.height });
  penOf(canvas).drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => blob && download(blob, "png"));
}
