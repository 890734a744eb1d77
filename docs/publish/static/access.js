// What the theme leaves out for screen readers and keyboards.
import { findAll } from "./dom.js";

for (const caption of findAll("[role=heading]:not([aria-level])")) caption.ariaLevel = "2";

// The arrow keys scroll only what can take the focus.
const observer = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.setAttribute("tabindex", "0");
  }
});
for (const wide of findAll(".highlight pre, .table-wrapper, .math-wrapper, div.math")) {
  observer.observe(wide);
}
