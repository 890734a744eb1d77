// The menus and the captions around the picture.
import { BEAM_LEGEND } from "./beam.js";
import { DATA, has, hasPieces, SOME_BYTES } from "./data.js";
import { savePng, saveSvg } from "./save.js";
import { choose, isOneHead, MEAN, NONE, panels, state, view } from "./state.js";
import { focusChoice, get, input, range } from "./tools.js";
import { isLatest } from "./weights.js";
import { label, layout } from "./words.js";

/** @typedef {(string | number)[]} Choice A value, and its text. */

/** @param {string} id @param {boolean} isShown */
function showWithLabel(id, isShown) {
  /** @type {HTMLElement} */ (get(id).parentNode).hidden = !isShown;
}

/**
 * Fill a menu. One that leaves no choice is hidden.
 * @param {string} id @param {Choice[]} choices @param {string | number} chosen
 */
function offer(id, choices, chosen, isNeeded = true) {
  const menu = input(id);
  if (menu.dataset.choices !== JSON.stringify(choices)) {
    menu.replaceChildren(...choices.map(([value, text]) => new Option(`${text}`, `${value}`)));
    menu.dataset.choices = JSON.stringify(choices);
  }
  menu.value = `${chosen}`;
  showWithLabel(id, choices.length > 1 && isNeeded);
}

const when = () => (isLatest() ? "the saved model" : `step ${view().earlier[state.moment][0]}`);

export function drawControls() {
  const [layers, heads] = view().weights.shape;
  const { rows, columns, row, column } = layout();
  const isBeam = state.panel === "beam";
  /** @param {number} count @param {number} first */
  const numbered = (count, first) => range(count).map((i) => [i, first + i]);
  /** @param {string[]} tokens @param {number[][]} groups */
  const words = (tokens, groups) => groups.map((g) => [g[0], `${label(tokens, g).textContent}`]);
  const maps = DATA.views.map(({ name }) => [name, name]);
  const mean = heads > 1 ? [[MEAN, "mean"]] : [];

  offer("map", maps, state.map, !isBeam);
  offer("layer", numbered(layers, view().first[0]), state.layer, isOneHead());
  offer("head", [...numbered(heads, view().first[1]), ...mean], state.head, isOneHead());
  offer("panel", Object.entries(panels()), state.panel);
  offer("row", words(view().rows, rows), rows[Math.max(row, 0)][0]);
  offer("column", words(view().columns, columns), columns[column][0]);
  input("join").checked = state.join;
  input("sort").checked = state.sort;
  showWithLabel("join", !isBeam && hasPieces(view()));
  get("link").hidden = state.panel !== "heads";
  get("all").hidden = state.panel !== "lines";
  input("all").disabled = row === NONE;

  get("training").hidden = isBeam || !view().earlier.length;
  Object.assign(get("moment"), { max: view().earlier.length, value: state.moment });
  get("moment").setAttribute("aria-valuetext", when());
  get("when").textContent = when();
}

export function drawCaptions() {
  const [layers, heads] = view().weights.shape;
  const about = [view().about];
  if (isOneHead() && layers > 1) about.push(`layer ${state.layer + view().first[0]}`);
  if (isOneHead() && heads > 1) {
    about.push(state.head === MEAN ? "the heads' mean" : `head ${state.head + view().first[1]}`);
  }
  if (!isLatest()) about.push(when());

  const notes = [];
  if (state.join) notes.push("A word gets the sum of its pieces' weights, and gives their mean.");
  if (!state.join && has(view(), "▁")) {
    notes.push("The model reads pieces of words, and ▁ stands for the space before a word.");
  }
  if (has(view(), SOME_BYTES) && !state.join) {
    notes.push("⟨1–2/3⟩ marks a token that holds only bytes 1 to 2 of the character's 3.");
  }
  if ([...view().rows, ...view().columns].some((word) => view().unknown.includes(word))) {
    notes.push("(?) marks what the model does not know. It reads <unk> there.");
  }
  const isBeam = state.panel === "beam";
  get("about").textContent = isBeam ? `The search, with a beam of ${DATA.beam}` : about.join(", ");
  get("legend").textContent = isBeam ? BEAM_LEGEND : notes.join(" ");
}

export function connectControls() {
  for (const id of ["map", "panel"]) get(id).onchange = () => choose({ [id]: input(id).value });
  for (const id of ["layer", "head", "moment"]) {
    get(id)[id === "moment" ? "oninput" : "onchange"] = () => choose({ [id]: +input(id).value });
  }
  // Sorting makes the link's first word the chosen one, so it stays when a head is opened.
  /** @param {boolean} sort */
  const link = (sort) => choose({ row: +input("row").value, column: +input("column").value, sort });
  for (const id of ["row", "column"]) get(id).onchange = () => link(true);
  get("sort").onchange = () => link(input("sort").checked);
  get("join").onchange = () => choose({ join: input("join").checked });
  get("all").onclick = () => {
    focusChoice(); // because this button is about to be disabled
    choose({ row: NONE });
  };
  get("svg").onclick = saveSvg;
  get("png").onclick = savePng;
  for (const control of document.querySelectorAll("select, input")) {
    control.setAttribute("autocomplete", "off"); // or Back would set them too
  }
}
