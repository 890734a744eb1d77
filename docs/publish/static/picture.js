// Pictures in the text and in outputs. On a narrow screen, a picture shrinks only as far as
// its words can still be read, and then it scrolls sideways.
import { findAll, make } from "./dom.js";

// An SVG's words are 13 pixels high or more, and those of a PNG from matplotlib are 18.
const SMALLEST = { svg: 0.78, png: 0.58 };

/**
 * @param {Element} parent
 * @param {string} svg
 */
export function showPicture(parent, svg) {
  const src = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  keepReadable(make("img", make("p", parent), { src, alt: "The picture that this code drew" }));
}

/** @param {HTMLImageElement} image the only child of its parent */
function keepReadable(image) {
  const frame = /** @type {HTMLElement} */ (image.parentElement);
  frame.classList.add("picture");
  new ResizeObserver(() => {
    const smallest = image.naturalWidth * SMALLEST[image.src.endsWith(".png") ? "png" : "svg"];
    frame.style.setProperty("--smallest", `${smallest}px`);
    if (frame.scrollWidth > frame.clientWidth) frame.tabIndex = 0; // so that keys can scroll it
  }).observe(image);
}

for (const image of findAll("article p > img:only-child"))
  keepReadable(/** @type {HTMLImageElement} */ (image));
