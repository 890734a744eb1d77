// What page.py has put into the page. view.py explains each field.
import { get } from "./tools.js";

/**
 * @typedef {object} Stored An array, whose bytes lie in an element of their own.
 * @property {number} block
 * @property {keyof typeof TYPES} type
 * @property {number[]} shape
 * @property {Float32Array | Float64Array | Int32Array | Uint8Array} [numbers]
 *
 * @typedef {object} Computation
 * @property {string} formula
 * @property {Stored} queries
 * @property {Stored} keys
 * @property {Stored} scores
 * @property {Stored} mask
 * @property {Stored} values
 * @property {"product" | "additive" | "other"} terms
 * @property {Stored | null} v
 * @property {boolean} is_softmax
 *
 * @typedef {object} View
 * @property {string} name
 * @property {string} about
 * @property {string[]} sides
 * @property {string[]} rows
 * @property {string[]} columns
 * @property {Stored} weights
 * @property {number[]} limits
 * @property {Stored | null} windows
 * @property {Stored | null} centres
 * @property {string} unit
 * @property {string} verb
 * @property {number[]} first The numbers of its first layer and head.
 * @property {string[]} unknown
 * @property {Computation[]} computations
 * @property {[number, Stored][]} earlier
 *
 * @typedef {object} Branch
 * @property {number} parent
 * @property {string} token
 * @property {number} log_p
 * @property {"kept" | "ended" | "dropped"} fate
 * @property {boolean} is_given
 */

/** @type {{views: View[], steps: Branch[][], beam: number, limit: number, missing: string}} */
export const DATA = JSON.parse(String(get("data").textContent));

const BLOCKS = document.querySelectorAll("script.array");
const TYPES = { f4: Float32Array, f8: Float64Array, i4: Int32Array, u1: Uint8Array };

/**
 * The numbers at array[i][j]..., in one flat list. An array is decoded at its first use.
 * @param {Stored} array @param {number[]} index
 */
export function at(array, ...index) {
  if (!array.numbers) {
    const text = atob(String(BLOCKS[array.block].textContent));
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    array.numbers = new TYPES[array.type](bytes.buffer);
  }
  let [start, size] = [0, array.numbers.length];
  index.forEach((i, axis) => {
    size /= array.shape[axis];
    start += i * size;
  });
  return array.numbers.subarray(start, start + size);
}

export const SOME_BYTES = /⟨\d(?:–\d)?\/\d⟩/gu; // of a character: see letters.py

/** @param {View} view @param {string | RegExp} sign */
export const has = (view, sign) => [...view.rows, ...view.columns].some((x) => x.match(sign));
/** @param {View} view */
export const hasPieces = (view) => has(view, "▁") || has(view, SOME_BYTES);
