// A figure is SVG text, so that the still picture and the live one are drawn alike.

/**
 * @typedef {object} Handle Something to drag: along a line, or in a plane.
 * @property {string} name
 * @property {number[]} value One number, or two. Dragging changes them.
 * @property {number[][]} limits The lowest and the highest of each.
 * @property {number[]} box Where it can go: left, top, width and height.
 *
 * @typedef {object} Figure
 * @property {number} height
 * @property {Handle[]} handles
 * @property {() => string} draw
 * @property {() => string} describe The result in words, for a screen reader.
 */

export const WIDTH = 320; // pixels, which a phone has room for

/** @param {number} x */
export const fixed = (x, digits = 2) => x.toFixed(digits).replace(/^-(?=[0.]*$)/, "");
/** @param {number[]} numbers */
export const listed = (numbers, digits = 0) =>
  `[${numbers.map((x) => fixed(x, digits)).join(", ")}]`;

/**
 * `kind` holds classes from drag.css.
 * @param {string} tag @param {string} kind @param {Record<string, number>} place
 */
export function shape(tag, kind, place, content = "") {
  const attributes = Object.entries(place).map(([name, x]) => `${name}="${+x.toFixed(1)}"`);
  return `<${tag} class="${kind}" ${attributes.join(" ")}>${content}</${tag}>`;
}

/** @param {string} content @param {number} x @param {number} y The middle of the letters. */
export const text = (content, x, y, kind = "") => shape("text", kind, { x, y: y + 5 }, content);

/** @param {number[]} from @param {number[]} to @param {string} kind */
export const line = ([x1, y1], [x2, y2], kind) => shape("line", kind, { x1, y1, x2, y2 });

/** @param {number[]} centre @param {number} r @param {string} kind */
export const circle = ([cx, cy], r, kind) => shape("circle", kind, { cx, cy, r });

/**
 * A bar for a weight, and then its number.
 * @param {number} weight @param {number} x @param {number} y @param {number} width
 */
export function bar(weight, x, y, width) {
  const place = { x, y: y - 7, height: 14 };
  return [
    shape("rect", "weight pale", { ...place, width }),
    shape("rect", "weight", { ...place, width: weight * width }),
    text(fixed(weight), x + width + 5, y, "weight result"),
  ].join("");
}

/**
 * Where a value lies in a handle's box.
 * @param {Handle} handle
 */
export function placeOf(handle, value = handle.value) {
  const [left, top, width, height] = handle.box;
  const [across, up = 0.5] = handle.limits.map(([low, high], i) => (value[i] - low) / (high - low));
  return [left + width * across, top + height * (1 - up)];
}

/** @param {Handle} handle @param {string} kind */
export function knob(handle, kind) {
  return circle(placeOf(handle), 15, `${kind} pale`) + circle(placeOf(handle), 8, kind);
}
