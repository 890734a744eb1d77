// What became of each candidate of the beam search, and why.
import { DATA } from "./data.js";
import { element, fixed, last } from "./tools.js";

/** @import { Branch } from "./data.js" */
/** @typedef {Branch[]} Path The branches from the first step on: a prefix. */

/** @param {number} step @param {Branch} branch */
export function pathTo(step, branch) {
  const path = [branch];
  for (let t = step; t > 0; t--) path.unshift(DATA.steps[t - 1][path[0].parent]);
  return path;
}

const HAS_PIECES = DATA.steps.flat().some((branch) => branch.token.includes("▁"));

/** @param {Path} path */
export function textOf(path) {
  const text = path.map((branch) => branch.token).join(HAS_PIECES ? "" : " ");
  return element("bdi", {}, text.replaceAll("▁", " ").trim());
}

/** @param {Path} path */
export const perToken = (path) => last(path).log_p / path.length;

const PATHS = DATA.steps.flatMap((branches, t) => branches.map((branch) => pathTo(t, branch)));
/** The finished translations, the best first. */
export const FINISHED = PATHS.filter((path) => last(path).fate === "ended");
FINISHED.sort((a, b) => perToken(b) - perToken(a));

/** @param {Branch[]} branches Those of one step. */
export function lowestKept(branches) {
  return Math.min(...branches.filter((b) => b.fate !== "dropped").map((b) => b.log_p));
}

export function verdict() {
  if (FINISHED.length === 1) return "Only one translation was finished.";
  const isLikeliest = FINISHED.every((path) => last(path).log_p <= last(FINISHED[0]).log_p);
  const whole = isLikeliest
    ? "It is also the likeliest as a whole."
    : "A shorter one is likelier as a whole, but every added token lowers log p, so that is no " +
      "fair test.";
  return `The first wins because it has the highest log p per token. ${whole}`;
}

/**
 * With more decimals, where two would make them look equal.
 * @param {number} a @param {number} b
 */
function apart(a, b) {
  const digits = [2, 3, 4, 5, 6].find((n) => a.toFixed(n) !== b.toFixed(n)) ?? 2;
  return [a, b].map((x) => (digits === 2 ? fixed(x) : x.toFixed(digits)));
}

/**
 * @param {Path} path
 * @returns {(Node | string)[]}
 */
export function explained(path) {
  const { fate, log_p } = last(path);
  const lowest = lowestKept(DATA.steps[path.length - 1]);
  const start = [`At step ${path.length}, “`, textOf(path), "” "];
  if (fate === "ended") {
    const [own, best] = apart(perToken(path), perToken(FINISHED[0]));
    const rank = last(path) === last(FINISHED[0]) ? "which wins" : `but the winner's is ${best}`;
    return [...start, `was finished. Its log p per token is ${own}, ${rank}.`];
  }
  if (fate === "dropped" && path.length === DATA.limit + 1 && log_p > lowest) {
    return [...start, `was dropped, because a translation may have only ${DATA.limit} tokens.`];
  }
  const [own, needed] = apart(log_p, lowest);
  const said = `was ${fate}. Its log p is ${own}, and the lowest that was kept is ${needed}. `;

  // If nothing that grew from it was finished, say where the last of them was dropped.
  const grown = PATHS.filter((x) => x.length > path.length && x.includes(last(path)));
  if (!grown.length || grown.some((x) => last(x).fate === "ended")) return [...start, said];
  const [longest] = grown.filter((x) => x.length === last(grown).length);
  return [...start, said, ...explained(longest)];
}
