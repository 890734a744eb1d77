// `draw` makes the whole page agree with the state.
import { beamPanel } from "./beam.js";
import { drawComputation } from "./computation.js";
import { connectControls, drawCaptions, drawControls } from "./controls.js";
import { DATA } from "./data.js";
import { gridPanel } from "./grid.js";
import { headsPanel } from "./heads.js";
import { linesPanel } from "./lines.js";
import { isOneHead, places, readAddress, screenName, state, writeAddress } from "./state.js";
import { get } from "./tools.js";

/** @typedef {{node: HTMLElement, mark: () => void, reveal?: () => void}} Panel */

/** @type {Record<string, (oneHeadPanel: string) => Panel>} */
const PANELS = { lines: linesPanel, grid: gridPanel, heads: headsPanel, beam: beamPanel };

/** @type {Panel} */
let shownPanel;
let builtFor = ""; // a panel is built again only when more than the chosen word changes
let [shownScreen, shownChoice] = ["", ""];
let oneHeadPanel = ""; // the last that the reader used

function notePlace() {
  const { scrollLeft, scrollTop } = get("shown");
  places[shownScreen] = { left: scrollLeft, top: scrollTop, choice: shownChoice };
}

function draw() {
  if (shownScreen) notePlace();
  if (isOneHead()) oneHeadPanel = state.panel;
  drawControls();
  drawCaptions();
  const needs = JSON.stringify({ ...state, row: 0, column: 0, sort: 0, step: 0, branch: 0 });
  const isNew = needs !== builtFor;
  if (isNew) {
    [shownPanel, builtFor, shownScreen] = [PANELS[state.panel](oneHeadPanel), needs, screenName()];
    get("shown").replaceChildren(shownPanel.node);
  }
  shownPanel.mark();
  drawComputation();
  shownChoice = String([state.row, state.column, state.step]);
  if (isNew) {
    get("shown").scrollTo(places[shownScreen] ?? { left: 0, top: 0 });
    if (places[shownScreen]?.choice !== shownChoice) shownPanel.reveal?.();
  }
}

function drawInNewColours() {
  builtFor = "";
  draw();
}

function start() {
  readAddress();
  draw();
}

const UNIT = DATA.views[0].unit;
document.title =
  UNIT === "attention weight" ? "Attention" : UNIT.charAt(0).toUpperCase() + UNIT.slice(1);
get("title").textContent = document.title;

connectControls();
addEventListener("choice", draw);
addEventListener("popstate", start);
addEventListener("colours", drawInNewColours);
matchMedia("(prefers-color-scheme: dark)").onchange = drawInNewColours;

// The history holds the place too. Browsers limit how often it may be written.
let scrollTimer = 0;
get("shown").onscroll = () => {
  notePlace();
  clearTimeout(scrollTimer);
  scrollTimer = window.setTimeout(() => writeAddress(), 150);
};

// The book gives its frame this height.
new ResizeObserver(() => {
  parent.postMessage({ viewerHeight: document.documentElement.offsetHeight + 1 }, "*");
}).observe(document.documentElement);

start();
