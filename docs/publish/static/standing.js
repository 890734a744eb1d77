// Under an exercise or a stage: how far the reader is with it, and a link to the next one.
import { make } from "./dom.js";
import { progress, watch } from "./store.js";

/**
 * @param {HTMLElement} parent
 * @param {string} kind
 * @param {string} name
 * @param {string[]} names All tasks of this kind, in order.
 */
export function showStanding(parent, kind, name, names) {
  const row = make("p", parent, { className: "standing" });
  const [text, link] = [make("span", row), make("a", row, { className: "next" })];
  const earlier = names.slice(0, names.indexOf(name));
  const others = [...names.slice(earlier.length + 1), ...earlier];

  function draw() {
    text.textContent = describe(kind, name, kind === "stage" ? earlier : []);
    const next = others.find((other) => !progress(`${kind}/${other}`).isDone);
    link.href = next ? `${next}.html` : "../progress.html";
    link.textContent = next ? `Next: ${next}` : "Your progress";
  }
  watch(draw);
  draw();
}

/**
 * @param {string} kind
 * @param {string} name
 * @param {string[]} earlier The stages that it runs on.
 */
function describe(kind, name, earlier) {
  const { state, marks } = progress(`${kind}/${name}`);
  const sentences = [`This ${kind} is ${state}${marks && `, with ${marks}`}.`];
  if (state === "skipped" && kind === "stage") {
    sentences.push("Your later stages run on our version of it. Your own code is kept.");
  }
  const ours = earlier.filter((stage) =>
    /not begun|skipped/.test(progress(`stage/${stage}`).state),
  );
  if (ours.length) {
    const listed = ours.length > 3 ? `${ours.length} earlier stages` : ours.join(", ");
    sentences.push(`It runs on our version of ${listed}.`);
  }
  return sentences.join(" ");
}
