// Typesets the maths, and brings the page's blocks and exercises to life.
import "./block.js";
import "./task.js";

for (const element of document.querySelectorAll(".math")) {
  const displayMode = element.tagName === "DIV";
  katex.render(element.textContent.trim().slice(2, -2), element, { displayMode, throwOnError: false });
}
