// The weights as a table. Its words stay in sight while it scrolls.
import { choose, NONE, state, view } from "./state.js";
import { element, fixed, get } from "./tools.js";
import { background, describe, isRead, shadeOf, weightsOf } from "./weights.js";
import { label, layout, onKey } from "./words.js";

export function gridPanel() {
  const { rows, columns } = layout();
  const tops = columns.map((x) => element("th", { scope: "col" }, label(view().columns, x)));
  const lefts = rows.map((x) => element("th", { scope: "row" }, label(view().rows, x)));
  const corner = element("th", { class: "faint" });
  corner.append(element("div", {}, `${view().sides[1]} →`), `${view().sides[0]} ↓`);

  const cells = rows.map((group) =>
    weightsOf(group, columns).map((weight, j) => {
      const cell = element("td", {}, fixed(weight));
      if (shadeOf(weight) > 0.004) cell.style.background = background(weight);
      else cell.className = "faint";
      cell.classList.toggle("read", isRead(group, columns[j]));
      return cell;
    }),
  );
  const body = cells.map((line, i) => element("tr", {}, lefts[i], ...line));
  const node = element(
    "table",
    { id: "grid", role: "grid", "aria-labelledby": "about" },
    element("thead", {}, element("tr", {}, corner, ...tops)),
    element("tbody", {}, ...body),
  );

  let current = cells[0][0]; // the one cell that Tab stops at
  function mark() {
    const { row, column } = layout();
    current.tabIndex = -1;
    current.removeAttribute("aria-selected");
    current = cells[Math.max(row, 0)][column];
    current.tabIndex = 0;
    current.setAttribute("aria-selected", String(row !== NONE));
    for (const [i, th] of lefts.entries()) th.classList.toggle("chosen", i === row);
    for (const [j, th] of tops.entries()) {
      th.classList.toggle("chosen", row !== NONE && j === column);
    }
    describe(row);
  }

  /** The browser would leave the cell under the headings, which lie on top of it. */
  function reveal() {
    const [box, cell, edge] = [get("shown"), current, corner].map((e) => e.getBoundingClientRect());
    const right = box.left + get("shown").clientWidth;
    const bottom = box.top + get("shown").clientHeight;
    get("shown").scrollBy(
      Math.min(cell.left - edge.right, Math.max(cell.right - right, 0)),
      Math.min(cell.top - edge.bottom, Math.max(cell.bottom - bottom, 0)),
    );
  }

  node.onclick = ({ target }) => {
    /** @type {HTMLTableCellElement | null} */
    const cell = /** @type {Element} */ (target).closest("td, th");
    if (!cell) return;
    const line = /** @type {HTMLTableRowElement} */ (cell.parentNode);
    const [row, column] = [rows[line.rowIndex - 1], columns[cell.cellIndex - 1]];
    choose({ row: row?.[0] ?? state.row, column: column?.[0] ?? state.column });
    current.focus({ preventScroll: true });
  };
  node.onkeydown = (event) => {
    onKey(event);
    if (event.defaultPrevented) reveal();
  };
  return { node, mark, reveal };
}
