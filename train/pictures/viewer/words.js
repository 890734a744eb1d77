// What a picture has a row or a column for: each token, or each word's tokens.
import { SOME_BYTES } from "./data.js";
import { choose, NONE, state, view } from "./state.js";
import { clamp, element, focusChoice, last, moveOf } from "./tools.js";

/** @typedef {number[]} Group The places of a word's tokens. */

const LATER_BYTES = /^.⟨[2-4](?:–\d)?\/\d⟩/u;
const JOINER = "\u200d"; // makes one emoji of two
const MODIFIER = /\u200d|\p{M}|\p{Emoji_Modifier}/u;
// Chinese and Japanese have no spaces, so there each character stands alone.
const LETTER = /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}'’]/u;

/**
 * A piece goes on with the word before it, unless it has "▁" or is punctuation.
 * @param {string} before @param {string} piece
 */
function goesOn(before, piece) {
  const [start, end] = [[...piece][0] ?? "", last([...before.replace(SOME_BYTES, "")]) ?? ""];
  if (LATER_BYTES.test(piece) || MODIFIER.test(start) || end === JOINER) return true;
  return LETTER.test(start) && (before === "▁" || LETTER.test(end));
}

/** @param {string[]} tokens */
function groupsOf(tokens) {
  /** @type {Group[]} */
  const groups = [];
  tokens.forEach((token, i) => {
    if (state.join && i > 0 && goesOn(tokens[i - 1], token)) last(groups).push(i);
    else groups.push([i]);
  });
  return groups;
}

/** @param {string[]} tokens @param {Group} group */
export function label(tokens, group, isJoined = state.join) {
  const parts = group.map((i) => tokens[i]);
  const word = parts.map((part) => part.replace(LATER_BYTES, "").replace(SOME_BYTES, "")).join("");
  const text = isJoined ? word.replace(/^▁(?=.)/u, "") : parts[0];
  if (!parts.some((part) => view().unknown.includes(part))) return element("bdi", {}, text);
  return element("bdi", { class: "unknown" }, `${text} (?)`);
}

/** The rows and the columns that are shown, and which of them are chosen. */
export function layout() {
  const [rows, columns] = [groupsOf(view().rows), groupsOf(view().columns)];
  const row = rows.findIndex((group) => group.includes(state.row));
  const column = columns.findIndex((group) => group.includes(state.column));
  return { rows, columns, row, column };
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (event.key === "Escape") return choose({ row: NONE });
  const move = moveOf(event);
  if (!move) return;
  const { rows, columns, row, column } = layout();
  choose({
    row: rows[clamp(row + move[0], 0, rows.length - 1)][0],
    column: columns[clamp(column + move[1], 0, columns.length - 1)][0],
  });
  focusChoice();
}
