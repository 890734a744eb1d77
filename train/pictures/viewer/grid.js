// The weights as a table. Its words stay in sight while it scrolls.

function gridPanel() {
  const { rows, columns } = layout();
  const heading = (tokens, scope) => (group) => element("th", { scope }, label(tokens, group));
  const tops = columns.map(heading(view().columns, "col"));
  const lefts = rows.map(heading(view().rows, "row"));
  const corner = element("th", { class: "faint" }, `${view().sides[0]} ↓`);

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

  let current = null; // the one cell that Tab stops at
  function mark() {
    const { row, column } = layout();
    current?.setAttribute("tabindex", -1);
    current?.removeAttribute("aria-selected");
    current = cells[Math.max(row, 0)][column];
    current.tabIndex = 0;
    current.setAttribute("aria-selected", row !== NONE);
    lefts.forEach((th, i) => th.classList.toggle("chosen", i === row));
    tops.forEach((th, j) => th.classList.toggle("chosen", row !== NONE && j === column));
    describe(row);
  }

  // The browser would leave the cell under the headings, which lie on top of it.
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
    const cell = target.closest("td, th");
    if (!cell) return;
    const [row, column] = [rows[cell.parentNode.rowIndex - 1], columns[cell.cellIndex - 1]];
    choose({ row: row?.[0] ?? state.row, column: column?.[0] ?? state.column });
    current.focus({ preventScroll: true });
  };
  node.onkeydown = (event) => {
    onKey(event);
    if (event.defaultPrevented) reveal();
  };
  return { node, mark, reveal };
}
