// Typesets the maths, and brings the page's blocks and exercises to life.
import "./access.js";
import "./block.js";
import "./progress.js";
import "./talk.js";
import "./task.js";
import "./unsaved.js";
import { findAll } from "./dom.js";

const { katex } = /** @type {any} */ (window); // the page loads it before this script

for (const element of findAll(".math")) {
  const displayMode = element.tagName === "DIV";
  katex.render(element.textContent.trim().slice(2, -2), element, {
    displayMode,
    throwOnError: false,
  });
}
