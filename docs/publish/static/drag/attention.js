// A query among the keys in a plane, and the scores, weights and context that it gets.
import { attend } from "./maths.js";
import { bar, circle, fixed, knob, line, listed, placeOf, text, WIDTH } from "./shapes.js";

/**
 * @import { Score } from "./maths.js"
 * @import { Figure, Handle } from "./shapes.js"
 *
 * @typedef {object} Head
 * @property {string} title
 * @property {Score} score
 * @property {number[]} query At the start.
 * @property {{word: string, key: number[], value: number[]}[]} words
 * @property {number[][]} limits Of the plane, which is 4 wide for every 3 high.
 */

const PLANE = [16, 52, 288, 216];
const HEADINGS = 294;

/** @param {Handle} plane */
function grid(plane) {
  const [[left, right], [bottom, top]] = plane.limits;
  /** @param {number[]} from @param {number[]} to @param {boolean} isAxis */
  const rule = (from, to, isAxis) =>
    line(placeOf(plane, from), placeOf(plane, to), isAxis ? "data rule" : "data rule pale");
  const rules = [];
  for (let x = left; x <= right; x++) rules.push(rule([x, bottom], [x, top], x === 0));
  for (let y = bottom; y <= top; y++) rules.push(rule([left, y], [right, y], y === 0));
  return rules.join("");
}

/**
 * @param {Head} head
 * @returns {Figure}
 */
export function attentionFigure({ title, score, query, words, limits }) {
  const handle = { name: "query", value: [...query], limits, box: PLANE };
  const origin = placeOf(handle, [0, 0]);
  const foot = HEADINGS + 24 * (words.length + 1);

  function result() {
    const scores = words.map(({ key }) => score(handle.value, key));
    const values = words.map(({ value }) => value);
    return { scores, ...attend(scores, values) };
  }

  function draw() {
    const { scores, weights, context } = result();
    const keys = words.map(({ word, key }, j) => {
      const [x, y] = placeOf(handle, key);
      const halo = circle([x, y], 28 * Math.sqrt(weights[j]), "weight pale"); // its area
      return (
        halo +
        line(origin, [x, y], "key") +
        circle([x, y], 4.5, "key") +
        text(word, x + 8, y - 18, "key")
      );
    });
    const rows = words.flatMap(({ word, key, value }, j) => {
      const y = HEADINGS + 24 * (j + 1);
      return [
        text(word, 4, y),
        text(listed(key), 50, y, "key"),
        text(fixed(scores[j]), 154, y, "end score"),
        bar(weights[j], 164, y, 52),
        text(listed(value), WIDTH - 4, y, "value end"),
      ];
    });
    return [
      text(title, 4, 12),
      text(`query ${listed(handle.value, 1)}`, 4, 33, "query"),
      grid(handle),
      line(origin, placeOf(handle), "query") + knob(handle, "query"),
      ...keys,
      text("key", 50, HEADINGS, "key"),
      text("score", 154, HEADINGS, "data end"),
      text("weight", 164, HEADINGS, "weight"),
      text("value", WIDTH - 4, HEADINGS, "value end"),
      ...rows,
      text(`context ${listed(context, 2)}`, WIDTH - 4, foot, "value end context"),
    ].join("\n");
  }

  function describe() {
    const weights = result().weights.map((weight, j) => `${words[j].word} ${fixed(weight)}`);
    return `The weights are: ${weights.join(", ")}.`;
  }

  return { height: foot + 16, handles: [handle], draw, describe };
}
