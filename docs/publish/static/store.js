// The reader's work, as every page reads and changes it.
// A key is exercise/NAME, stage/NAME, block/CHAPTER/NUMBER, or file/NAME for an imported module.
import { resultOf, stateOf } from "./piece.js";
import { flush, keys, load, migrate, put } from "./storage.js";

/** @import { Piece } from "./piece.js" */

export { load as read };

/** @type {(() => void)[]} */
const watchers = [];

/**
 * Calls f whenever any work may have changed, in this tab or in another.
 * @param {() => void} f
 */
export function watch(f) {
  watchers.push(f);
}

/**
 * A change always starts from what is stored now, and never from what a page remembers.
 * @param {string} key
 * @param {(piece: Piece) => Piece} f
 */
export function change(key, f) {
  put(key, f(load(key)));
  for (const watcher of watchers) watcher();
}

/** Every piece, by its key. */
export function everything() {
  return Object.fromEntries(keys().map((key) => [key, load(key)]));
}

/**
 * The reader's own code of one kind, by name. What is skipped or not begun is left out.
 * @param {"stage" | "file"} kind
 */
export function ownCode(kind) {
  /** @type {Record<string, string>} */
  const found = {};
  for (const key of keys().filter((key) => key.startsWith(`${kind}/`))) {
    const { text, skipped } = load(key);
    if (text !== null && !skipped) found[key.slice(kind.length + 1)] = text;
  }
  return found;
}

/**
 * The state of an exercise or a stage, and its marks if the present text has been checked.
 * @param {string} key
 */
export function progress(key) {
  const piece = load(key);
  const [state, result] = [stateOf(piece), piece.skipped ? null : resultOf(piece)];
  const marks = result ? `${result.marks} of ${result.out_of} marks` : "";
  return { state, marks, isDone: state === "passed" || state === "skipped" };
}

function catchUp() {
  migrate(); // a tab of the earlier site may still be open
  flush();
  for (const watcher of watchers) watcher();
}

// A page that Back brings out of the browser's memory has missed its `storage` events.
for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, catchUp);
catchUp();
