// The book's equations, for one query.

/** @typedef {(query: number[], key: number[]) => number} Score */

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);

/** @param {number[]} scores */
export function softmax(scores) {
  const powers = scores.map((score) => Math.exp(score - Math.max(...scores)));
  return powers.map((power) => power / sum(powers));
}

/**
 * Chapter 10's, where every number in v is 2.
 * @type {Score}
 */
export const additive = (query, key) => sum(query.map((x, i) => 2 * Math.tanh(x + key[i])));

/** @type {Score} */
export const dot = (query, key) => sum(query.map((x, i) => x * key[i]));

/** @type {Score} */
export const scaledDot = (query, key) => dot(query, key) / Math.sqrt(key.length);

/** @param {number[]} scores @param {number[][]} values */
export function attend(scores, values) {
  const weights = softmax(scores);
  const context = values[0].map((_, i) => sum(values.map((value, j) => weights[j] * value[i])));
  return { weights, context };
}
