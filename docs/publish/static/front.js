// The front page's translator: a box, its translation, and lines for the attention weights.
import { find, make } from "./dom.js";
import { translate } from "./translator.js";

const EXAMPLES = [
  "The black cow sees a white cat.",
  "My dog doesn't sing.",
  "A fox runs when the grey hen follows my horse.",
];
const MOST_WORDS = 30;
const [ROW, LEFT, RIGHT, WIDTH] = [24, 85, 225, 310]; // the picture's sizes, in pixels

const holder = find("[data-translator]");
const response = await fetch(new URL("translator.json", import.meta.url));
/** @type {import("./translator.js").Model} */
const model = await response.json();

const box = make("div", null, { className: "panel box" });
const bar = make("div", box, { className: "bar" });
const label = make("label", bar, { textContent: "Type an English sentence" });
const input = make("input", label, { value: EXAMPLES[0], spellcheck: false, oninput: update });
make("button", bar, { textContent: "Another example", onclick: nextExample });
const answer = make("p", box, { role: "status" });
const picture = shape("svg", box, { role: "img", width: WIDTH });
make("p", box, {
  className: "known",
  textContent: `It knows only these words: ${model.english.join(", ")}.`,
});
holder.replaceChildren(box); // in the place of a still picture
update();

function nextExample() {
  input.value = EXAMPLES[(EXAMPLES.indexOf(input.value) + 1) % EXAMPLES.length];
  update();
}

function update() {
  // As `practice.words_of` does.
  const english =
    input.value
      .toLowerCase()
      .replace(/n['’]t/g, " not")
      .match(/[\p{L}\p{N}_]+/gu) ?? [];
  const problem = problemWith(english);
  const french = problem ? [] : translate(model, english);
  const words = french.map(({ word }) => word).join(" ");
  answer.replaceChildren(problem || make("strong", null, { lang: "fr", textContent: words }));
  draw([...english, "(end)"], french);
}

/** @param {string[]} english */
function problemWith(english) {
  const unknown = new Set(english.filter((word) => !model.english.includes(word)));
  if (unknown.size) return `The model does not know: ${[...unknown].join(", ")}.`;
  if (english.length > MOST_WORDS) return `Please type at most ${MOST_WORDS} words.`;
  return english.length ? "" : "Type a few of the words below.";
}

/**
 * @param {string[]} english
 * @param {ReturnType<typeof translate>} french
 */
function draw(english, french) {
  picture.replaceChildren();
  picture.toggleAttribute("hidden", !french.length);
  picture.setAttribute("viewBox", `0 0 ${WIDTH} ${ROW * Math.max(english.length, french.length)}`);
  const y = (/** @type {number} */ row) => ROW * (row + 0.5);
  for (const [j, word] of english.entries()) {
    shape("text", picture, { x: LEFT - 8, y: y(j), "text-anchor": "end" }).append(word);
  }
  const strongest = french.map(({ word, weights }, i) => {
    shape("text", picture, { x: RIGHT + 8, y: y(i) }).append(word);
    for (const [j, opacity] of weights.entries()) {
      shape("line", picture, { x1: LEFT, y1: y(j), x2: RIGHT, y2: y(i), opacity });
    }
    return `${word} looks at ${english[weights.indexOf(Math.max(...weights))]}`;
  });
  picture.ariaLabel = strongest.join(", ");
}

/**
 * @param {string} tag
 * @param {Element} parent
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, parent, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return parent.appendChild(element);
}
