// Sliders for three logits and the temperature, and the probabilities that they give.
import { softmax } from "./maths.js";
import { bar, fixed, knob, line, placeOf, text } from "./shapes.js";

/** @import { Figure, Handle } from "./shapes.js" */

const ROW = 40; // pixels for a slider
const TABLE = 4 * ROW + 22;

/** @param {Handle} handle @param {string} kind */
function slider(handle, kind) {
  const [start, end] = handle.limits[0].map((x) => placeOf(handle, [x]));
  const label =
    text(handle.name, 4, start[1]) + text(fixed(handle.value[0], 1), 134, start[1], "end");
  return label + line(start, end, "data") + knob(handle, kind);
}

/**
 * @param {number[]} start The logits.
 * @returns {Figure}
 */
export function softmaxFigure(start) {
  /** @type {(name: string, x: number, range: number[], row: number) => Handle} */
  const handle = (name, x, range, row) => {
    return { name, value: [x], limits: [range], box: [156, ROW * row, 144, ROW] };
  };
  const logits = start.map((z, i) => handle(`logit ${i + 1}`, z, [-4, 4], i));
  const temperature = handle("temperature τ", 1, [0.2, 4], start.length);
  const divided = () => logits.map(({ value }) => value[0] / temperature.value[0]);

  function draw() {
    const rows = softmax(divided()).map((p, i) => {
      const [z, y] = [divided()[i], TABLE + 24 * (i + 1)];
      const power = z < 6.9 ? fixed(Math.exp(z)) : Math.exp(z).toExponential(1);
      const cells = text(fixed(z), 88, y, "end score") + text(power, 172, y, "end power");
      return text(`${i + 1}`, 4, y) + cells + bar(p, 186, y, 94);
    });
    return [
      ...logits.map((logit) => slider(logit, "data")),
      slider(temperature, "back"),
      text("class", 4, TABLE, "data"),
      text("z / τ", 88, TABLE, "data end"),
      text("exp(z / τ)", 172, TABLE, "data end"),
      text("probability", 186, TABLE, "weight"),
      ...rows,
    ].join("\n");
  }

  const describe = () =>
    `The probabilities are ${softmax(divided())
      .map((p) => fixed(p))
      .join(", ")}.`;
  return { height: TABLE + 90, handles: [...logits, temperature], draw, describe };
}
