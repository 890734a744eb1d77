// page.py puts VIEWS above this. Words only ever go into the page as textContent.

const ROW = 24; // pixels
const FAINTEST = 0.02; // a lighter line would not be seen
const get = (id) => document.getElementById(id);
const [map, layer, head] = ["map", "layer", "head"].map(get);

let view = null; // the one of VIEWS that is shown
let pointed = null; // the row under the pointer, which goes before
let focused = null; // the row that was tabbed to or clicked

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS(get("lines").namespaceURI, tag);
  for (const name in attributes) made.setAttribute(name, attributes[name]);
  return made;
}

// Fill a menu, and keep its choice if it can. A menu of one is hidden.
function offer(menu, choices) {
  const before = menu.length > 1 ? menu.value : null;
  menu.replaceChildren(...choices.map((choice) => element("option", choice)));
  if (choices.includes(before)) menu.value = before;
  menu.parentNode.hidden = choices.length === 1;
}

const numbers = (list) => list.map((_, i) => String(i + 1));
const middle = (place) => (place + 0.5) * ROW;

function showView() {
  get("rows").replaceChildren(); // first, for a word that loses the focus draws again
  view = VIEWS[map.selectedIndex];
  const heads = numbers(view.weights[0]);
  offer(layer, numbers(view.weights));
  offer(head, heads.length > 1 ? ["mean", ...heads] : heads);
  get("about").textContent = view.about;
  [get("from").textContent, get("to").textContent] = view.sides;
  get("rows").replaceChildren(...view.rows.map(rowButton));
  get("columns").replaceChildren(...view.columns.map(columnCell));
  const words = Math.max(view.rows.length, view.columns.length);
  get("lines").setAttribute("height", ROW * words);
  pointed = focused = null;
  draw();
}

function rowButton(word, row) {
  const button = element("button", word);
  button.onmouseenter = () => { pointed = row; draw(); };
  button.onmouseleave = () => { pointed = null; draw(); };
  button.onfocus = () => { focused = row; pointed = null; draw(); };
  button.onblur = () => { focused = null; draw(); };
  return button;
}

function columnCell(word) {
  const [cell, weight] = [element("div", ""), element("span", "")];
  weight.className = "weight";
  cell.append(element("bdi", word), weight);
  return cell;
}

// One row's weights, in the chosen layer and head.
function weightsOf(row) {
  const all = view.weights[layer.selectedIndex];
  const heads = head.value === "mean" ? all : [all[head.value - 1]];
  const total = (column) => heads.reduce((sum, each) => sum + each[row][column], 0);
  return view.columns.map((_, column) => total(column) / heads.length / 1000);
}

// With no word chosen, the lines of all the words.
function draw() {
  const chosen = pointed ?? focused;
  const lines = get("lines");
  lines.replaceChildren();
  [...get("rows").children].forEach((button, row) => {
    button.classList.toggle("chosen", row === chosen);
    if (chosen !== null && row !== chosen) return;
    weightsOf(row).forEach((opacity, column) => {
      const ends = { x1: 0, y1: middle(row), x2: "100%", y2: middle(column) };
      if (opacity >= FAINTEST) lines.append(shape("line", { ...ends, opacity }));
    });
  });
  const centre = view.centres?.[chosen];
  if (centre !== undefined) {
    lines.append(shape("circle", { cx: "100%", cy: middle(centre), r: 5 }));
  }

  const weights = chosen === null ? [] : weightsOf(chosen);
  const [first, last] = view.windows?.[chosen] ?? [];
  [...get("columns").children].forEach((cell, column) => {
    cell.lastChild.textContent = weights[column]?.toFixed(2) ?? "";
    cell.style.background = `rgba(66, 146, 198, ${0.85 * (weights[column] ?? 0)})`;
    cell.classList.toggle("read", first <= column && column <= last);
  });
  get("said").replaceChildren(...inWords(chosen, weights, centre));
}

// The same for a screen reader.
function inWords(chosen, weights, centre) {
  if (chosen === null) return ["Point at a word on the left, or tab to it."];
  const most = weights.indexOf(Math.max(...weights));
  const word = element("bdi", view.rows[chosen]);
  const seen = element("bdi", view.columns[most]);
  const p = centre === undefined ? "" : `; p = ${centre.toFixed(2)}, counting from 0`;
  return ["“", word, `” ${view.verb} “`, seen, `” (${weights[most].toFixed(2)})${p}`];
}

offer(map, VIEWS.map((view) => view.name));
map.onchange = showView;
layer.onchange = head.onchange = draw;
showView();
