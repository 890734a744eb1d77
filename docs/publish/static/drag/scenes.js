// The figures that stand for each diagrams/drag-NAME.svg. Most start from their chapter's numbers.
import { attentionFigure } from "./attention.js";
import { additive, dot, scaledDot } from "./maths.js";
import { softmaxFigure } from "./softmax.js";

/** @param {number} left @param {number} bottom */
const plane = (left, bottom, size = 2) => [
  [left, left + 4 * size],
  [bottom, bottom + 3 * size],
];

/** @type {Record<string, () => import("./shapes.js").Figure[]>} */
export const SCENES = {
  softmax: () => [softmaxFigure([2, 1, 0])],
  additive: () => [
    attentionFigure({
      title: "score = v · tanh(query + key)",
      score: additive,
      query: [-1, -4],
      words: [
        { word: "the", key: [0, 0], value: [0, 0] },
        { word: "black", key: [0, 2], value: [0, 1] },
        { word: "cat", key: [2, 0], value: [1, 0] },
      ],
      limits: plane(-6, -5, 3),
    }),
  ],
  dot: () => [
    attentionFigure({
      title: "score = query · key",
      score: dot,
      query: [3, 0],
      words: [
        { word: "the", key: [0, 0], value: [0, 0] },
        { word: "black", key: [0, 1], value: [0, 1] },
        { word: "cat", key: [1, 0], value: [1, 0] },
      ],
      limits: plane(-3, -2),
    }),
  ],
  scaled: () => [
    attentionFigure({
      title: "score = query · key / √2",
      score: scaledDot,
      query: [2, 0],
      words: [
        { word: "cat", key: [2, 0], value: [10, 0] },
        { word: "ate", key: [0, 2], value: [0, 10] },
        { word: "it", key: [0, 0], value: [0, 0] },
      ],
      limits: plane(-4, -3),
    }),
  ],
  heads: () => [
    attentionFigure({
      title: "Head 1: columns 1 and 2",
      score: scaledDot,
      query: [3, 0],
      words: [
        { word: "cat", key: [2, 1], value: [10, 0] },
        { word: "ate", key: [-2, 1], value: [0, 0] },
        { word: "fish", key: [0, -2], value: [0, 10] },
      ],
      limits: plane(-4, -3),
    }),
    attentionFigure({
      title: "Head 2: columns 3 and 4",
      score: scaledDot,
      query: [-2, 2],
      words: [
        { word: "cat", key: [1, -2], value: [5, 0] },
        { word: "ate", key: [2, 1], value: [0, 0] },
        { word: "fish", key: [-1, 2], value: [0, 5] },
      ],
      limits: plane(-4, -3),
    }),
  ],
};
