// The beam search as a tree, with a column for each step.
import { DATA } from "./data.js";
import { explained, FINISHED, lowestKept, pathTo, perToken, textOf, verdict } from "./fate.js";
import { choose, NONE, state } from "./state.js";
import { element, fixed, focusChoice, get, last, moveOf, shape, sum, table } from "./tools.js";
import { hint } from "./weights.js";

const GAP = 26; // pixels between two steps
const PITCH = 30; // and from one branch down to the next
const TOP = 46; // the room for a step's heading

export const BEAM_LEGEND =
  "Each box is a token and the log p of its whole prefix. Each prefix's likeliest dropped " +
  "continuation is struck out. A finished translation keeps its place in the beam, and the " +
  "winner is coloured." +
  (DATA.steps[0]?.some((branch) => branch.is_given) ? " ★ marks your translation." : "");

export function beamPanel() {
  const { steps } = DATA;
  const longest = steps.map((branches) => Math.max(...branches.map((b) => b.token.length)));
  const widths = longest.map((letters) => Math.max(120, 76 + 8 * letters));
  const lefts = widths.map((_, t) => sum(widths.slice(0, t)) + GAP * t);
  /** @param {number} place */
  const topOf = (place) => TOP + PITCH * place;
  const width = last(lefts) + last(widths);
  const height = topOf(Math.max(...steps.map((branches) => branches.length)));
  const edges = shape("svg", { width, height, "aria-hidden": true });
  const tree = element("div", { id: "tree" }, edges);
  tree.style.cssText = `width: ${width}px; height: ${height}px`;

  const buttons = steps.map((branches, t) => {
    const across = `left: ${lefts[t]}px; width: ${widths[t]}px`;
    const heading = element("div", { id: `step-${t}`, class: "step", style: across });
    const lowest = `lowest kept: ${fixed(lowestKept(branches))}`;
    heading.append(element("b", {}, `Step ${t + 1}`), element("div", { class: "faint" }, lowest));
    const list = element("ol", { "aria-labelledby": heading.id });
    tree.append(heading, list);

    return branches.map((branch, i) => {
      const kind = `${branch.fate} ${FINISHED[0].includes(branch) ? "won" : ""}`;
      if (t > 0) {
        const from = { x1: lefts[t] - GAP, y1: topOf(branch.parent) + 12 };
        edges.append(shape("line", { class: kind, ...from, x2: lefts[t], y2: topOf(i) + 12 }));
      }
      const button = element("button", {}, element("bdi", {}, branch.token));
      if (branch.is_given) button.append("★");
      button.append(element("span", { class: "number" }, fixed(branch.log_p)));
      button.onclick = () => choose({ step: t, branch: i });
      list.append(element("li", { class: kind, style: `${across}; top: ${topOf(i)}px` }, button));
      return button;
    });
  });
  tree.onkeydown = (event) => {
    const move = moveOf(event);
    if (!move) return;
    const step = Math.min(Math.max(state.step + move[1], 0), steps.length - 1);
    choose({ step, branch: state.step === NONE ? 0 : state.branch + move[0] });
    focusChoice();
  };

  function mark() {
    const current = buttons[Math.max(state.step, 0)][state.branch];
    for (const button of buttons.flat()) {
      button.tabIndex = button === current ? 0 : -1;
      button.setAttribute("aria-pressed", String(button === current && state.step !== NONE));
    }
    const branch = steps[state.step]?.[state.branch];
    const advice = [hint("Click a box to see why it was kept or dropped.")];
    get("said").replaceChildren(...(branch ? explained(pathTo(state.step, branch)) : advice));
  }

  function reveal() {
    get("shown").scrollLeft = state.step > 0 ? lefts[state.step - 1] : 0;
  }

  const ranking = table(
    ["finished translation", "log p", "tokens", "log p per token"],
    FINISHED.map((path) => [textOf(path), last(path).log_p, String(path.length), perToken(path)]),
  );
  const below = element("div", { id: "ranking" }, element("p", {}, verdict()), ranking);
  return { node: element("div", { id: "beam" }, tree, below), mark, reveal };
}
