// The weights of the chosen layer, head and moment: as numbers, as colours and in words.
import { at } from "./data.js";
import { MEAN, NONE, state, view } from "./state.js";
import { clamp, element, fixed, get, range, sum } from "./tools.js";
import { label, layout } from "./words.js";

/** @import { Group } from "./words.js" */

/** (layers, heads, rows, columns) */
export const allWeights = () => view().earlier[state.moment]?.[1] ?? view().weights;
export const isLatest = () => state.moment === view().earlier.length;

/**
 * A word gets what its pieces get together, and gives the mean of what they give.
 * @param {Group} rows @param {Group[]} columns
 */
export function weightsOf(rows, columns, layer = state.layer, head = state.head) {
  const all = allWeights();
  const heads = head === MEAN ? range(all.shape[1]) : [head];
  const lists = heads.flatMap((h) => rows.map((row) => at(all, layer, h, row)));
  /** @param {Group} group */
  const total = (group) => sum(lists.map((list) => sum(group.map((j) => list[j]))));
  return columns.map((group) => total(group) / lists.length);
}

/**
 * From 0 to 1, on the view's colour scale.
 * @param {number} weight
 */
export function shadeOf(weight) {
  const [low, high] = view().limits;
  return clamp((weight - low) / (high - low), 0, 1);
}

/** @param {number} weight */
export const background = (weight) => `rgb(var(--shade) / ${shadeOf(weight)})`;

/**
 * Local attention's p, or null.
 * @param {number} row
 */
export function centreOf(row) {
  const { centres } = view();
  return centres && isLatest() && !state.join && row !== NONE ? at(centres)[row] : null;
}

/**
 * Whether local or hard attention read that column for that row.
 * @param {Group} rows @param {Group} columns
 */
export function isRead(rows, columns) {
  const { windows } = view();
  if (!windows || !isLatest()) return false;
  return rows.some((row) => {
    const [first, final] = at(windows, row);
    return columns.some((column) => first <= column && column <= final);
  });
}

/**
 * Advice on using the page, which a saved picture leaves out.
 * @param {string} text
 */
export const hint = (text) => element("span", { class: "hint" }, text);

/**
 * The picture in one sentence, also for a screen reader.
 * @param {number} row
 */
export function describe(row) {
  if (row === NONE) {
    return get("said").replaceChildren(hint("Click a word, or tab to it and use the arrow keys."));
  }
  const { rows, columns } = layout();
  const weights = weightsOf(rows[row], columns);
  const [most, p] = [weights.indexOf(Math.max(...weights)), centreOf(row)];
  get("said").replaceChildren(
    ...["“", label(view().rows, rows[row]), `” ${view().verb} `],
    ...["“", label(view().columns, columns[most]), `” (${fixed(weights[most])})`],
    p === null ? "" : `; p = ${fixed(p)}, counting from 0`,
  );
}
