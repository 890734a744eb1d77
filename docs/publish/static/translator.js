// Chapter 10's translator, for one sentence, so that the front page needs no Python.
// docs/publish/translator.py trains its weights.

/**
 * @typedef {number[]} Vector
 * @typedef {{words: string[], english: string[], weights: Record<string, any>}} Model
 * @typedef {{h: Vector, c: Vector}} State
 */

const [BOS, EOS] = [2, 3];
const LONGEST = 40; // words in a translation

const sigmoid = (/** @type {number} */ x) => 1 / (1 + Math.exp(-x));

/** @type {(x: Vector, rows: Vector[]) => Vector} x times a matrix */
const product = (x, rows) =>
  rows[0].map((_, j) => x.reduce((sum, xi, i) => sum + xi * rows[i][j], 0));

/** @param {Vector} scores */
function softmax(scores) {
  const powers = scores.map((score) => Math.exp(score - Math.max(...scores)));
  const total = powers.reduce((a, b) => a + b);
  return powers.map((power) => power / total);
}

/**
 * Greedy search. Each French word comes with its attention weights, of which the last is for EOS.
 * @param {Model} model
 * @param {string[]} english
 * @returns {{word: string, weights: Vector}[]}
 */
export function translate({ words, weights }, english) {
  /** @type {(name: string, x: Vector) => Vector} */
  const linear = (name, x) =>
    product(x, weights[`${name}.weight`]).map((y, j) => y + weights[`${name}.bias`][j]);

  /** @type {(name: string) => State} */
  const start = (name) => {
    const zeros = weights[`${name}.candidate.bias`].map(() => 0);
    return { h: zeros, c: zeros };
  };

  /** @type {(name: string, x: Vector, state: State) => State} */
  const lstm = (name, x, state) => {
    const both = [...x, ...state.h];
    const [i, f, o] = ["input", "forget", "output"].map((gate) =>
      linear(`${name}.${gate}_gate`, both).map(sigmoid),
    );
    const c = linear(`${name}.candidate`, both).map(
      (g, j) => f[j] * state.c[j] + i[j] * Math.tanh(g),
    );
    return { h: c.map((cj, j) => o[j] * Math.tanh(cj)), c };
  };

  /** @type {(name: string, xs: Vector[]) => Vector[]} */
  const scan = (name, xs) => {
    let state = start(name);
    return xs.map((x) => {
      state = lstm(name, x, state);
      return state.h;
    });
  };

  const table = weights["embedding.table"];
  const source = [...english.map((word) => table[words.indexOf(word)]), table[EOS]];
  const leftwards = scan("encoder.leftwards", [...source].reverse()).reverse();
  const memory = scan("encoder.rightwards", source).map((right, j) => [...right, ...leftwards[j]]);
  const keys = memory.map((h) => linear("score.U", h));

  const french = [];
  let [state, id] = [start("decoder"), BOS];
  while (french.length < LONGEST) {
    const query = linear("score.W", state.h);
    const hidden = keys.map((key) => key.map((k, j) => Math.tanh(query[j] + k)));
    const attention = softmax(hidden.flatMap((x) => linear("score.v", x)));
    const context = product(attention, memory);
    state = lstm("decoder", [...table[id], ...context], state);
    const logits = linear("output", [...state.h, ...context]);
    id = logits.indexOf(Math.max(...logits));
    if (id === EOS) break;
    french.push({ word: words[id], weights: attention });
  }
  return french;
}
