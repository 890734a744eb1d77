// Small helpers. A user's words only ever enter the page as text nodes, never as markup.

/** @typedef {Record<string, string | number | boolean>} Attributes */
/** @typedef {Node | string} Content */

/** @param {string} id */
export const get = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const input = (id) => /** @type {HTMLInputElement} */ (get(id));
/** @param {string} name */
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
/** @param {number} count */
export const range = (count) => [...Array(count).keys()];
/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);
/** @param {number} x @param {number} low @param {number} high */
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
/** @template T @param {T[]} list */
export const last = (list) => list[list.length - 1];

/**
 * @template {Element} T
 * @param {T} node @param {Attributes} attributes @param {Content[]} children
 */
export function filled(node, attributes, children) {
  for (const name in attributes) node.setAttribute(name, String(attributes[name]));
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Content[]} children
 */
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Content[]} children */
export function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return filled(node, attributes, children);
}

/** @param {HTMLCanvasElement} canvas */
export const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** Go to the one place in the panel that Tab stops at. */
export function focusChoice() {
  /** @type {HTMLElement} */ (get("shown").querySelector("[tabindex='0']")).focus();
}

/**
 * Two decimals. An exact tie, such as 0.125, goes to the even digit, as in NumPy.
 * @param {number} x
 */
export function fixed(x) {
  const isTie = Number.isInteger(8 * x) && !Number.isInteger(4 * x);
  return (isTie ? Math.round(50 * x) / 50 : x).toFixed(2);
}

/**
 * A table whose first cell in each row is that row's heading. Numbers go to the right.
 * @param {Content[]} headings @param {(Content | number)[][]} rows
 */
export function table(headings, rows) {
  const kinds = rows[0].map((cell) => (typeof cell === "number" ? "number" : ""));
  /** @param {Content | number} x @param {number} i */
  const cell = (x, i) =>
    element(i ? "td" : "th", { class: kinds[i] }, typeof x === "number" ? fixed(x) : x);
  const top = headings.map((x, i) => element("th", { class: kinds[i] }, x));
  return element(
    "table",
    { class: "table" },
    element("thead", {}, element("tr", {}, ...top)),
    element("tbody", {}, ...rows.map((row) => element("tr", {}, ...row.map(cell)))),
  );
}

/**
 * How far a key moves a choice, down and to the right, as in a spreadsheet.
 * @param {KeyboardEvent} event
 * @returns {number[] | undefined}
 */
export function moveOf(event) {
  if (event.altKey || event.metaKey) return; // Alt-Left is Back
  const move = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-10, 0],
    PageDown: [10, 0],
    Home: [0, -Infinity],
    End: [0, Infinity],
  }[event.key];
  if (move) event.preventDefault();
  return move;
}
