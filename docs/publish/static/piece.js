// A piece of the reader's work: an exercise, a stage, an edited block or a file of their own.
// These functions make new pieces from old ones. store.js keeps them.

/**
 * @typedef {object} Result What a check gave.
 * @property {number} marks
 * @property {number} out_of
 * @property {boolean} passed
 * @property {number} time In milliseconds since 1970, like every time here.
 *
 * @typedef {object} Version
 * @property {string} text
 * @property {number} time
 * @property {"checked" | "edited" | "reset" | "replaced"} why Why it was kept.
 * @property {Result | null} result A result belongs to one text, and so it is never out of date.
 *
 * @typedef {object} Piece
 * @property {string | null} text It is null until the reader changes what the page gave them.
 * @property {number} time When the text last changed.
 * @property {boolean} skipped
 * @property {Version[]} versions The one that was kept last is at the end.
 */

/** @type {Piece} */
export const UNTOUCHED = { text: null, time: 0, skipped: false, versions: [] };

export const LONG_AGO = 1; // the time of a text that was stored without one

const MOST_VERSIONS = 8; // of those that are kept in passing, and as many of the others
const PAUSE = 10 * 60_000; // while the reader types, a version is kept this often
const LARGE_CUT = 200; // characters. An edit that deletes more keeps a version too.

/** @param {Piece} piece */
export function resultOf(piece) {
  return piece.versions.find(({ text }) => text === piece.text)?.result ?? null;
}

/** @param {Piece} piece */
export function stateOf(piece) {
  if (piece.skipped) return "skipped";
  if (piece.text === null) return "not begun";
  return resultOf(piece)?.passed ? "passed" : "begun";
}

/**
 * The piece after the reader has typed. The text before is kept if it may be missed.
 * @param {Piece} piece
 * @param {string | null} text
 * @returns {Piece}
 */
export function edited(piece, text) {
  if (deletedLength(piece.text ?? "", text ?? "") > LARGE_CUT) {
    return replaced(piece, text, "replaced");
  }
  const isDue = Date.now() - (piece.versions.at(-1)?.time ?? 0) > PAUSE;
  return isDue ? replaced(piece, text, "edited") : { ...piece, text, time: Date.now() };
}

/**
 * The piece with another text. The text before is kept.
 * @param {Piece} piece
 * @param {string | null} text
 * @param {Version["why"]} why
 * @returns {Piece}
 */
export function replaced(piece, text, why) {
  return withVersions({ ...piece, text, time: Date.now() }, asVersion(piece, why));
}

/**
 * @param {Piece} piece
 * @param {string} text The code that was checked. The reader may have typed more since.
 * @param {Omit<Result, "time">} marks
 */
export function checked(piece, text, marks) {
  const time = Date.now();
  return withVersions(piece, [{ text, time, why: "checked", result: { ...marks, time } }]);
}

/**
 * Joins two copies of one piece. The newer text is used, and the other becomes a version.
 * @param {Piece} ours
 * @param {Piece} theirs
 */
export function merged(ours, theirs) {
  const keepOurs = ours.text !== null && (theirs.text === null || ours.time > theirs.time);
  const [newer, older] = keepOurs ? [ours, theirs] : [theirs, ours];
  const other = older.text === newer.text ? [] : asVersion(older, "replaced");
  const versions = [...ours.versions, ...theirs.versions].sort((a, b) => a.time - b.time);
  return withVersions({ ...newer, versions: [] }, [...versions, ...other]);
}

/**
 * @param {Piece} piece
 * @param {Version["why"]} why
 * @returns {Version[]}
 */
function asVersion({ text, time }, why) {
  return text === null ? [] : [{ text, time, why, result: null }];
}

/**
 * Adds versions. Each text is kept once, with its latest result.
 * @param {Piece} piece
 * @param {Version[]} added
 * @returns {Piece}
 */
function withVersions(piece, added) {
  let versions = piece.versions;
  for (const version of added) {
    const same = versions.find(({ text }) => text === version.text);
    const result = version.result ?? same?.result ?? null;
    versions = [...versions.filter((other) => other !== same), { ...version, result }];
  }
  // Many checks in a row must not push out the text before a Reset, or the last that passed.
  const inPassing = versions.filter(({ why }) => why === "checked" || why === "edited");
  const kept = [
    ...inPassing.slice(-MOST_VERSIONS),
    ...versions.filter((version) => !inPassing.includes(version)).slice(-MOST_VERSIONS),
    versions.findLast(({ result }) => result?.passed),
    versions.find(({ text }) => text === piece.text),
  ];
  return { ...piece, versions: versions.filter((version) => kept.includes(version)) };
}

/**
 * How much of `before` lies between the beginning and the end that it shares with `after`.
 * @param {string} before
 * @param {string} after
 */
function deletedLength(before, after) {
  const { from, to } = difference(before, after);
  return to - from;
}

/**
 * The one replacement that turns `before` into `after`.
 * @param {string} before
 * @param {string} after
 */
export function difference(before, after) {
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}
