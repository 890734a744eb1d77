// The words in two columns, joined by lines as dark as their weights.
// Like every panel, it builds its elements, and gives a function that marks the choice.
import { choose, NONE, state, view } from "./state.js";
import { element, fixed, range, shape } from "./tools.js";
import { background, centreOf, describe, isRead, shadeOf, weightsOf } from "./weights.js";
import { label, layout, onKey } from "./words.js";

const ROW = 24; // pixels, as in page.css
const FAINTEST = 0.02; // a lighter line would not be seen

export function linesPanel() {
  const { rows, columns } = layout();
  const weights = rows.map((group) => weightsOf(group, columns));
  /** @param {number} place */
  const middle = (place) => (place + 0.5) * ROW;
  const height = ROW * Math.max(rows.length, columns.length);
  const drawing = shape("svg", { height, "aria-hidden": true });

  const buttons = rows.map((group, row) => {
    const button = element("button", {}, label(view().rows, group));
    const pick = () => group.includes(state.row) || choose({ row: group[0] });
    button.addEventListener("click", pick);
    button.addEventListener("focus", () => button.matches(":focus-visible") && pick());
    // The pointer gives a preview only while no word is chosen.
    button.addEventListener("mouseenter", () => state.row === NONE && show(row));
    button.addEventListener("mouseleave", () => state.row === NONE && show(NONE));
    return button;
  });
  const numbers = columns.map(() => element("span", { class: "weight number" }));
  const cells = columns.map((group, j) =>
    element("div", {}, label(view().columns, group), numbers[j]),
  );

  /** @param {number} row */
  function linesOf(row) {
    return weights[row].flatMap((weight, column) => {
      const ends = { x1: 0, y1: middle(row), x2: "100%", y2: middle(column) };
      const opacity = shadeOf(weight);
      return opacity < FAINTEST ? [] : [shape("line", { ...ends, opacity })];
    });
  }

  /**
   * With no word chosen, the lines of all the words.
   * @param {number} row
   */
  function show(row) {
    const [isAll, p] = [row === NONE, centreOf(row)];
    drawing.replaceChildren(...(isAll ? range(rows.length) : [row]).flatMap(linesOf));
    if (p !== null) drawing.append(shape("circle", { cx: "100%", cy: middle(p), r: 5 }));
    for (const [i, button] of buttons.entries()) button.classList.toggle("chosen", i === row);
    cells.forEach((cell, j) => {
      numbers[j].textContent = isAll ? "" : fixed(weights[row][j]);
      cell.style.background = isAll ? "" : background(weights[row][j]);
      cell.classList.toggle("read", !isAll && isRead(rows[row], columns[j]));
    });
    describe(row);
  }

  function mark() {
    const { row } = layout();
    buttons.forEach((button, i) => {
      button.tabIndex = i === Math.max(row, 0) ? 0 : -1;
      button.setAttribute("aria-pressed", String(i === row));
    });
    show(row);
  }

  const node = element(
    "div",
    { id: "lines" },
    ...view().sides.map((side) => element("div", { class: "faint" }, side)),
    element("div", { id: "rows" }, ...buttons),
    drawing,
    element("div", { id: "columns" }, ...cells),
  );
  node.onkeydown = onKey;
  return { node, mark };
}
