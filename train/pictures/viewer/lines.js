// The words in two columns, joined by lines as dark as their weights.
// Like every panel, it builds its elements, and gives a function that marks the choice.

const ROW = 24; // pixels, as in page.css
const FAINTEST = 0.02; // a lighter line would not be seen

function linesPanel() {
  const { rows, columns } = layout();
  const weights = rows.map((group) => weightsOf(group, columns));
  const middle = (place) => (place + 0.5) * ROW;
  const height = ROW * Math.max(rows.length, columns.length);
  const drawing = shape("svg", { height, "aria-hidden": true });

  const buttons = rows.map((group, row) => {
    const button = element("button", {}, label(view().rows, group));
    button.onclick = () => choose({ row: group[0] });
    button.onfocus = () => button.matches(":focus-visible") && button.onclick();
    button.onmouseenter = () => show(row);
    button.onmouseleave = () => show(layout().row);
    return button;
  });
  const cells = columns.map((group) => {
    const number = element("span", { class: "weight number" });
    return element("div", {}, label(view().columns, group), number);
  });

  function linesOf(row) {
    return weights[row].flatMap((weight, column) => {
      const ends = { x1: 0, y1: middle(row), x2: "100%", y2: middle(column) };
      const opacity = shadeOf(weight);
      return opacity < FAINTEST ? [] : [shape("line", { ...ends, opacity })];
    });
  }

  // With no word chosen, the lines of all the words.
  function show(row) {
    const isAll = row === NONE;
    drawing.replaceChildren(...(isAll ? range(rows.length) : [row]).flatMap(linesOf));
    if (!isAll && hasCentre()) {
      drawing.append(shape("circle", { cx: "100%", cy: middle(at(view().centres)[row]), r: 5 }));
    }
    buttons.forEach((button, i) => button.classList.toggle("chosen", i === row));
    cells.forEach((cell, j) => {
      cell.lastChild.textContent = isAll ? "" : fixed(weights[row][j]);
      cell.style.background = isAll ? "" : background(weights[row][j]);
      cell.classList.toggle("read", !isAll && isRead(rows[row], columns[j]));
    });
    describe(row);
  }

  function mark() {
    const { row } = layout();
    buttons.forEach((button, i) => {
      button.tabIndex = i === Math.max(row, 0) ? 0 : -1;
      button.setAttribute("aria-pressed", i === row);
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
