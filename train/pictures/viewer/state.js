// All that the reader has chosen. The page is drawn from this alone, and the address
// holds a copy, so that Back and a shared link give the same view.
import { DATA, hasPieces } from "./data.js";
import { clamp } from "./tools.js";

export const MEAN = -1; // a head
export const NONE = -1; // a row, or a step
const LONG = 25; // with more tokens, lines would not fit a screen

export const state = {
  map: "",
  panel: "",
  layer: 0,
  head: 0,
  row: NONE,
  column: 0,
  step: NONE, // of the beam search
  branch: 0,
  moment: 0, // of the training
  join: false,
  sort: false,
};
// These count from 0 here, and from 1 in the address.
const COUNTED = /** @type {const} */ (["layer", "head", "row", "column", "step", "branch"]);

/**
 * Where the reader has scrolled to in each map's panels, and what was chosen then.
 * @type {Record<string, {left: number, top: number, choice: string}>}
 */
export const places = {};

export const view = () => DATA.views.find((each) => each.name === state.map) ?? DATA.views[0];
export const isOneHead = () => ["lines", "grid"].includes(state.panel);
export const screenName = () => `${state.map} ${state.panel}`;

export function panels() {
  const [layers, heads] = view().weights.shape;
  /** @type {Record<string, string>} */
  const names = { lines: "lines", grid: "a grid" };
  if (layers * heads > 1) names.heads = "all heads";
  if (DATA.steps.length) names.beam = "the beam search";
  return names;
}

/** Make every choice one that the chosen map has. */
function repair() {
  state.map = view().name;
  const [layers, heads, rows, columns] = view().weights.shape;
  const latest = view().earlier.length;
  /** @type {(x: number, usual: number, low: number, high: number) => number} */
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

  // At first, the place where the search left the reader's own translation is chosen.
  const given = DATA.steps.map((step) => step.findIndex((branch) => branch.is_given));
  const lastGiven = given.findLastIndex((place) => place !== NONE);
  state.step = whole(state.step, lastGiven, NONE, given.length - 1);
  const branches = DATA.steps[state.step]?.length ?? 1;
  state.branch = whole(state.branch, given[state.step] ?? 0, 0, branches - 1);
}

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const text = (name) => given.get(name) ?? "";
  for (const name of COUNTED) state[name] = parseInt(text(name), 10) - 1;
  [state.map, state.panel] = [text("map"), text("panel")];
  [state.join, state.sort] = [text("join") === "true", text("sort") === "true"];
  state.moment = parseInt(text("moment"), 10);
  Object.assign(places, history.state);
  repair();
}

/** @param {"replaceState" | "pushState"} how */
export function writeAddress(how = "replaceState") {
  if (location.protocol === "about:") return; // a notebook's frame has no address
  const written = new URLSearchParams(Object.entries(state).map((pair) => pair.map(String)));
  for (const name of COUNTED) written.set(name, String(state[name] + 1));
  if (how === "pushState") history.replaceState(places, ""); // for the page that is left
  history[how](places, "", `#${written}`);
}

/**
 * Another map or panel is a new page of the history, so Back returns to the one before.
 * @param {Partial<typeof state>} changes
 */
export function choose(changes) {
  const [before, screenBefore] = [view(), screenName()];
  Object.assign(state, changes);
  if (view() !== before && String(view().rows) !== String(before.rows)) state.row = NONE;
  repair();
  writeAddress(screenName() === screenBefore ? "replaceState" : "pushState");
  dispatchEvent(new Event("choice"));
}
