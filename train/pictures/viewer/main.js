// The controls, and `draw`, which makes the whole page agree with the state.

const PANELS = { lines: linesPanel, grid: gridPanel, heads: headsPanel, beam: beamPanel };
const BEAM = "Each box is a token and the log p of its whole prefix. Dropped candidates are " +
  "struck out, and the winner is coloured.";

let panel = null;
let builtFor = null; // a panel is built again only when more than the word changes

// Fill a menu with [value, text] pairs. A menu that leaves no choice is hidden.
function offer(name, choices, chosen, isNeeded = true) {
  const menu = get(name);
  if (menu.dataset.choices !== JSON.stringify(choices)) {
    menu.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
    menu.dataset.choices = JSON.stringify(choices);
  }
  menu.value = chosen;
  menu.parentNode.hidden = choices.length < 2 || !isNeeded;
}

function drawControls() {
  const [layers, heads] = view().weights.shape;
  const { rows, columns, row, column } = layout();
  const numbered = (count, first) => range(count).map((i) => [i, first + i]);
  const words = (tokens, groups) => groups.map((g) => [g[0], label(tokens, g).textContent]);
  const [isBeam, isOneHead] = [state.panel === "beam", ["lines", "grid"].includes(state.panel)];
  const mean = heads > 1 ? [[MEAN, "mean"]] : [];

  offer("map", DATA.views.map(({ name }) => [name, name]), state.map, !isBeam);
  offer("layer", numbered(layers, view().first[0]), state.layer, isOneHead);
  offer("head", [...numbered(heads, view().first[1]), ...mean], state.head, isOneHead);
  offer("panel", Object.entries(panels()), state.panel);
  offer("row", words(view().rows, rows), rows[Math.max(row, 0)][0]);
  offer("column", words(view().columns, columns), columns[column][0]);
  for (const name of ["join", "sort"]) get(name).checked = state[name];
  get("join").parentNode.hidden = isBeam || !hasPieces(view());
  get("link").hidden = state.panel !== "heads";

  const when = isLatest() ? "the saved model" : `step ${view().earlier[state.moment][0]}`;
  get("training").hidden = isBeam || !view().earlier.length;
  Object.assign(get("moment"), { max: view().earlier.length, value: state.moment });
  get("moment").setAttribute("aria-valuetext", when);
  get("when").textContent = when;

  const details = [];
  if (isOneHead && layers > 1) details.push(`layer ${state.layer + view().first[0]}`);
  if (isOneHead && heads > 1) details.push(`head ${get("head").selectedOptions[0].text}`);
  if (!isLatest()) details.push(when);
  get("about").textContent = isBeam ? BEAM : [view().about, ...details].join(", ");
}

function drawLegend() {
  const notes = [];
  if (state.join) {
    notes.push("A word gets the sum of its pieces' weights, and gives their mean.");
  } else if (hasPieces(view())) {
    notes.push("The model reads pieces of words, and ▁ stands for the space before a word.");
  }
  if ([...view().rows, ...view().columns].some((word) => view().unknown.includes(word))) {
    notes.push("(?) marks what the model does not know. It reads <unk> there.");
  }
  get("legend").textContent = notes.join(" ");
}

// The picture in one sentence, also for a screen reader.
function describe(row) {
  if (row === NONE) {
    get("said").textContent = "Click a word, or tab to it and use the arrow keys.";
    return;
  }
  const { rows, columns } = layout();
  const weights = weightsOf(rows[row], columns);
  const most = weights.indexOf(Math.max(...weights));
  get("said").replaceChildren(
    "“", label(view().rows, rows[row]), `” ${view().verb} “`,
    label(view().columns, columns[most]), `” (${fixed(weights[most])})`,
    hasCentre() ? `; p = ${fixed(at(view().centres)[row])}, counting from 0` : "",
  );
}

function draw() {
  drawControls();
  drawLegend();
  const needs = JSON.stringify({ ...state, row: 0, column: 0, sort: 0 });
  const isNew = needs !== builtFor;
  if (isNew) {
    [panel, builtFor] = [PANELS[state.panel](), needs];
    get("shown").replaceChildren(panel.node);
    if (state.panel === "beam") get("shown").tabIndex = 0; // so that keys can scroll it
    else get("shown").removeAttribute("tabindex");
  }
  panel.mark();
  if (isNew) panel.reveal?.();
  drawComputation();
}

function start() {
  builtFor = null;
  readAddress();
  draw();
}

for (const name of ["map", "panel"]) get(name).onchange = (e) => choose({ [name]: e.target.value });
for (const name of ["layer", "head"]) get(name).onchange = (e) => choose({ [name]: +e.target.value });
for (const name of ["row", "column"]) get(name).onchange = (e) => choose({ [name]: +e.target.value, sort: true });
for (const name of ["join", "sort"]) get(name).onchange = (e) => choose({ [name]: e.target.checked });
get("moment").oninput = (e) => choose({ moment: +e.target.value });
get("svg").onclick = saveSvg;
get("png").onclick = savePng;
for (const control of document.querySelectorAll("select, input")) control.autocomplete = "off";

onhashchange = start;
matchMedia("(prefers-color-scheme: dark)").onchange = () => { builtFor = null; draw(); };
start();
