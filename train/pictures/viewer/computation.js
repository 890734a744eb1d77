// How the chosen token's weights and context were computed, step by step.
import { at, DATA } from "./data.js";
import { choose, isOneHead, MEAN, NONE, state, view } from "./state.js";
import { colour, element, fixed, get, penOf, sum, table } from "./tools.js";
import { background, isLatest } from "./weights.js";
import { label, layout } from "./words.js";

/** @import { Computation, Stored } from "./data.js" */
/** @import { Content } from "./tools.js" */

/** @param {string} role @param {string} text */
const coloured = (role, text) => element("span", { class: role }, text);
/** @param {number[][]} lists */
const largestOf = (lists) => Math.max(...lists.map((list) => Math.max(...list.map(Math.abs))));

/**
 * A stripe for each number, darker as it is larger, and the first numbers themselves.
 * @param {number[]} numbers @param {string} role
 */
function vector(numbers, role, largest = largestOf([numbers])) {
  const pen = penOf(element("canvas", { width: numbers.length, height: 1 }));
  const [positive, negative] = [colour(role), colour("faint")];
  numbers.forEach((x, i) => {
    pen.fillStyle = x < 0 ? negative : positive;
    pen.globalAlpha = Math.sqrt(Math.abs(x) / (largest || 1));
    pen.fillRect(i, 0, 1, 1);
  });
  const first = numbers.slice(0, 2).map(fixed).join(" ") + (numbers.length > 2 ? " …" : "");
  const look = { class: `vector ${role}`, title: numbers.map(fixed).join(" ") };
  return element("span", look, pen.canvas, element("span", {}, first));
}

/**
 * On one scale, so that the rows can be compared.
 * @param {number[][]} lists @param {string} role
 */
function vectors(lists, role, largest = largestOf(lists)) {
  return lists.map((list) => vector(list, role, largest));
}

/**
 * The chosen token's numbers.
 * @param {Computation} layer
 */
function numbersOf(layer) {
  const { head, row } = state;
  /** @param {Stored} array */
  const ofEachWord = (array) => view().columns.map((_, j) => [...at(array, head, j)]);
  /** @param {Stored} array */
  const ofThisToken = (array) => [...at(array, head, row)];
  const [query, scores, mask] = [layer.queries, layer.scores, layer.mask].map(ofThisToken);
  const [keys, values] = [layer.keys, layer.values].map(ofEachWord);
  const weights = [...at(view().weights, state.layer, head, row)];
  const shares = values.map((value, j) => value.map((x) => weights[j] * x));
  const context = values[0].map((_, i) => sum(shares.map((share) => share[i])));
  return { query, keys, scores, mask, weights, values, shares, context };
}

/**
 * A row for each word that is attended to.
 * @param {Computation} layer
 */
function tableOfWords(layer) {
  const { query, keys, scores, mask, weights, values, shares } = numbersOf(layer);
  /** @type {[Content, (Content | number)[]][]} */
  const columns = [["word", view().columns.map((_, j) => label(view().columns, [j], false))]];
  if (layer.formula !== "e = W q") {
    columns.push([coloured("key", layer.v ? "key U h" : "key k"), vectors(keys, "key")]);
  }
  // What the score adds up. Other scores are shown by their result alone.
  if (layer.v) {
    const v = at(layer.v);
    const terms = keys.map((key) => key.map((x, i) => v[i] * Math.tanh(query[i] + x)));
    columns.push(["vᵢ tanh(W q + U h)ᵢ", vectors(terms, "line")]);
  } else if (layer.terms === "product") {
    const terms = keys.map((key) => key.map((x, i) => query[i] * x));
    columns.push(["qᵢ kᵢ", vectors(terms, "line")], ["qᵀ k", terms.map(sum)]);
  }
  columns.push(
    ["score e", scores],
    ["mask", mask.map((kept) => (kept ? "keep" : "hide"))],
    ["weight a", weights],
    [coloured("value", "value"), vectors(values, "value")],
    [coloured("value", "a × value"), vectors(shares, "value", largestOf(values))],
  );
  const headings = columns.map(([heading]) => heading);
  const rows = weights.map((_, j) => columns.map(([, cells]) => cells[j]));
  const work = table(headings, rows);
  for (const [j, weight] of weights.entries()) {
    work.rows[j + 1].cells[headings.indexOf("weight a")].style.background = background(weight);
  }
  return work;
}

/** @param {Computation} layer */
function listOfSteps(layer) {
  const { query, mask, values, context } = numbersOf(layer);
  const isHard = view().windows && !view().centres;
  const name = coloured("query", layer.v ? "query, as W q," : "query q");
  const steps = [
    ["Its ", name, ` has ${query.length} numbers: `, vector(query, "query")],
    ["Each word's ", coloured("key", "key"), ` gets a score: ${layer.formula}.`],
    [`The mask hides ${mask.every(Boolean) ? "no word" : "some words, which get the weight 0"}.`],
    [
      layer.is_softmax
        ? "The softmax turns the scores into weights: a = exp(e) / Σ exp(e)."
        : "The weights a come from a softmax of the scores and a further term, such as " +
          "local-p's Gaussian.",
    ],
    [
      ...["The ", coloured("value", "context"), " is the sum of a × value: "],
      vector(context, "value", largestOf(values)),
      isHard ? ". But hard attention goes on with the outlined word's value alone." : "",
    ],
  ];
  return element("ol", {}, ...steps.map((parts, i) => element("li", {}, `${i + 1}. `, ...parts)));
}

/** The model computes for each piece of a word, so the reader chooses one of them. */
function headingAndPieces() {
  const { rows, row } = layout();
  /** @param {number} i */
  const token = (i) => label(view().rows, [i], false);
  const heading = element("h2", {}, "The computation for the token “", token(state.row), "”");
  const pieces = rows[row];
  if (pieces.length === 1) return [heading];

  const place = `, piece ${pieces.indexOf(state.row) + 1} of ${pieces.length} of “`;
  heading.append(place, label(view().rows, pieces), "”");
  const buttons = pieces.map((i) => {
    const button = element("button", { id: `piece-${i}`, "aria-pressed": i === state.row });
    button.append(token(i));
    button.onclick = () => {
      choose({ row: i });
      get(button.id).focus(); // which has been built again
    };
    return button;
  });
  return [heading, element("div", { class: "controls hint" }, "Its pieces:", ...buttons)];
}

function obstacle() {
  if (!view().computations.length) {
    const others = DATA.views.filter((v) => v.computations.length).map((v) => v.name);
    return others.length ? `It is shown for these maps: ${others.join(", ")}.` : DATA.missing;
  }
  if (!isLatest()) return "It is shown for the saved model. Move the slider to its end.";
  if (state.head === MEAN) return "Choose one head to see it.";
  return state.row === NONE ? "Click a word to see how its weights are computed." : null;
}

export function drawComputation() {
  const [section, reason] = [get("computation"), obstacle()];
  section.hidden = reason === "" || !isOneHead();
  get("saving-computation").hidden = section.hidden || reason !== null;
  if (section.hidden) return;
  if (reason) {
    return section.replaceChildren(element("h2", {}, "The computation"), element("p", {}, reason));
  }

  const layer = view().computations[state.layer];
  const scrolled = section.querySelector(".scrolling")?.scrollLeft ?? 0;
  const about = { role: "group", "aria-label": "Each word's numbers" };
  const words = element("div", { class: "scrolling", tabindex: 0, ...about }, tableOfWords(layer));
  const note = "A stripe is one number: coloured if it is positive, and grey if it is negative.";
  section.replaceChildren(...headingAndPieces(), listOfSteps(layer), words);
  section.append(element("p", { class: "faint" }, note));
  words.scrollLeft = scrolled;
}
