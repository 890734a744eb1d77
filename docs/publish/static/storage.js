// Pieces of work in the browser's localStorage, one under each key.
// What the browser does not take stays in memory, and is offered again at every change.
import { LONG_AGO, merged, UNTOUCHED } from "./piece.js";

/** @import { Piece } from "./piece.js" */

const SITE = new URL("..", import.meta.url).pathname; // one host may serve several books
const PREFIX = `${SITE}#`; // no other book's path can begin like this
const FORMAT = 1; // raise it when `Piece` changes, and convert the older ones in `parsed`

/** @type {Map<string, {piece: Piece, base: string | null}>} `base` was stored when it failed. */
const unsaved = new Map();

/** @type {Map<string, {old: string, text: string | null}>} An old key stays until the new is saved. */
const moving = new Map();

/** @type {Map<string, {stored: string | null, piece: Piece}>} Not to parse all at each keystroke. */
const known = new Map();

/** @type {"" | "full" | "refused" | "outdated"} Why some work is not saved. */
export let trouble = "";

/** @param {string} key */
export function load(key) {
  const [stored, waiting] = [item(PREFIX + key), unsaved.get(key)];
  if (known.get(key)?.stored !== stored) known.set(key, { stored, piece: parsed(stored) });
  const piece = known.get(key)?.piece ?? UNTOUCHED;
  if (!waiting) return piece;
  // If another tab could save in the meantime, its text must survive too.
  return stored === waiting.base ? waiting.piece : merged(piece, waiting.piece);
}

/**
 * @param {string} key
 * @param {Piece} piece
 */
export function put(key, piece) {
  unsaved.set(key, { piece, base: item(PREFIX + key) });
  flush();
  if (!trouble) askToKeep();
}

export function keys() {
  const stored = namesAfter(PREFIX);
  return [...new Set([...stored, ...unsaved.keys()])].sort();
}

export function flush() {
  trouble = "";
  for (const key of unsaved.keys()) {
    if (decoded(item(PREFIX + key))?.format > FORMAT) {
      trouble = "outdated"; // this tab has been open since before the site was updated
      continue;
    }
    try {
      localStorage.setItem(PREFIX + key, JSON.stringify({ ...load(key), format: FORMAT }));
      unsaved.delete(key);
      const moved = moving.get(key);
      if (moved) localStorage.removeItem(SITE + moved.old);
      moving.delete(key);
    } catch (error) {
      const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
      trouble = isFull ? "full" : "refused";
    }
  }
}

// Otherwise a browser may delete the work when its disk is full, and Safari after a week.
function askToKeep() {
  if (sessionStorage.getItem(`${PREFIX}asked`)) return; // Firefox puts the question to the reader
  sessionStorage.setItem(`${PREFIX}asked`, "yes");
  navigator.storage?.persist(); // a page without HTTPS has no `storage`
}

// Before there was a format, the site kept bare texts under SITE/task/NAME and SITE/CHAPTER/NUMBER.

const FIRST_STAGES =
  /^(scalar|tensor|gradcheck|layers|recurrent|seq2seq|bahdanau|luong|search|heads|transformer|t5)$/;

export function migrate() {
  for (const old of namesAfter(SITE)) {
    const [, folder, name] = old.match(/^(task|\d\d-[\w-]+)\/([\w-]+)$/) ?? [];
    if (!name) continue;
    const kind = FIRST_STAGES.test(name) ? "stage" : "exercise";
    const key = folder === "task" ? `${kind}/${name}` : `block/${old}`;
    const [piece, text] = [load(key), item(SITE + old)];
    if (moving.get(key)?.text === text) continue;
    moving.set(key, { old, text });
    const time = piece.time ? Date.now() : LONG_AGO; // any export is newer than that site
    put(key, merged(piece, { ...piece, text, time }));
  }
}

/**
 * @param {string | null} stored
 * @returns {Piece}
 */
function parsed(stored) {
  const { text, time, skipped, versions } = decoded(stored) ?? {};
  if (Array.isArray(versions)) return { text, time, skipped, versions };
  return { ...UNTOUCHED, text: stored }; // if it is damaged, the reader can still copy from it
}

/** @param {string | null} stored */
function decoded(stored) {
  try {
    return JSON.parse(stored ?? "null");
  } catch {
    return null;
  }
}

// A browser that refuses storage throws at the mere name `localStorage`.

/** @param {string} name */
function item(name) {
  try {
    return localStorage.getItem(name);
  } catch {
    return null;
  }
}

/** @param {string} prefix */
function namesAfter(prefix) {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix));
    return names.map((name) => name.slice(prefix.length));
  } catch {
    return [];
  }
}
