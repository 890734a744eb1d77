// All that the reader has chosen. The page is drawn from this alone, and the address
// holds a copy, so that Back and a shared link give the same view.

const MEAN = -1; // a head
const NONE = -1; // a row
const LONG = 25; // with more tokens, lines would not fit a screen

// Layers, heads, rows and columns count from 0 here, and from 1 in the address.
const COUNTED = ["layer", "head", "row", "column"];
const state = {};
const view = () => DATA.views.find((each) => each.name === state.map);

function panels() {
  const [layers, heads] = view().weights.shape;
  const names = { lines: "lines", grid: "a grid" };
  if (layers * heads > 1) names.heads = "all heads";
  if (DATA.tree) names.beam = "the beam search";
  return names;
}

// Make every choice one that the chosen map has.
function repair() {
  if (!view()) state.map = DATA.views[0].name;
  const [layers, heads, rows, columns] = view().weights.shape;
  const latest = view().earlier.length;
  const whole = (x, usual, low, high) => clamp(Number.isInteger(x) ? x : usual, low, high);
  state.layer = whole(state.layer, 0, 0, layers - 1);
  state.head = whole(state.head, 0, heads > 1 ? MEAN : 0, heads - 1);
  state.row = whole(state.row, NONE, NONE, rows - 1);
  state.column = whole(state.column, 0, 0, columns - 1);
  state.moment = whole(state.moment, latest, 0, latest);
  state.join &&= hasPieces(view());
  if (!Object.hasOwn(panels(), state.panel)) {
    state.panel = Math.max(rows, columns) > LONG ? "grid" : "lines";
  }
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of COUNTED) state[name] = parseInt(given.get(name)) - 1;
  for (const name of ["map", "panel"]) state[name] = given.get(name);
  for (const name of ["join", "sort"]) state[name] = given.get(name) === "true";
  state.moment = parseInt(given.get("moment"));
  repair();
}

function writeAddress() {
  if (location.protocol === "about:") return; // a notebook's frame has no address
  const written = new URLSearchParams(state);
  for (const name of COUNTED) written.set(name, state[name] + 1);
  history.replaceState(null, "", `#${written}`);
}

function choose(changes) {
  const before = view();
  Object.assign(state, changes);
  if (view() !== before && String(view().rows) !== String(before.rows)) state.row = NONE;
  repair();
  writeAddress();
  draw();
}

// The rows and the columns that are shown, and which of them are chosen.
function layout() {
  const [rows, columns] = [groupsOf(view().rows), groupsOf(view().columns)];
  const row = rows.findIndex((group) => group.includes(state.row));
  const column = columns.findIndex((group) => group.includes(state.column));
  return { rows, columns, row, column };
}

// The arrow keys move the choice, as in a spreadsheet.
function onKey(event) {
  const { rows, columns, row, column } = layout();
  const moves = {
    ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
    PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
  };
  if (event.key === "Escape") return choose({ row: NONE });
  if (!moves[event.key] || event.altKey || event.metaKey) return; // Alt-Left is Back
  event.preventDefault();
  const [down, right] = moves[event.key];
  choose({
    row: rows[clamp(row + down, 0, rows.length - 1)][0],
    column: columns[clamp(column + right, 0, columns.length - 1)][0],
  });
  get("shown").querySelector("[tabindex='0']").focus();
}
