// A box for the reader's own sentence. It runs a block with that sentence in its marked line,
// and changes nothing for the blocks below.
import { Controls } from "./controls.js";
import { make } from "./dom.js";
import { watch } from "./store.js";
import { viewerFrame } from "./viewer.js";

/** @import { Answer, Listener } from "./python.js" */

const MARKED = /^(\w+) = "(.*)" +# Try your own\.$/m;
const NO_MARK = `This box needs the line that ends in "# Try your own." Reset brings it back.`;
const OLD = "This result is old: the text or the code has changed since.";

/**
 * Does nothing unless the block has a marked line.
 * @param {import("./panel.js").Panel} panel
 * @param {(code: string, listener: Listener) => Promise<Answer | null>} run Gives null if a block above failed.
 */
export function addBox(panel, run) {
  const [, name, example] = panel.original.match(MARKED) ?? [];
  if (!name) return;
  const box = new Controls(document.body);
  box.element.classList.add("box");
  panel.element.after(box.element);
  const label = make("label", null, { textContent: `Your own ${name}` });
  const input = make("input", label, { value: example, spellcheck: false, enterKeyHint: "go" });
  const oldNote = make("p", null, { className: "old-note", textContent: OLD, hidden: true });
  box.bar.prepend(label);
  box.output.before(oldNote);

  const source = () => JSON.stringify([input.value, panel.source()]);
  let ranWith = "";

  function markIfOld() {
    oldNote.hidden = !ranWith || ranWith === source();
    box.output.classList.toggle("old", !oldNote.hidden);
  }

  async function attempt() {
    box.clear();
    ranWith = source();
    markIfOld();
    const typed = JSON.stringify(input.value); // which is also a Python string
    const code = panel.code.replace(MARKED, (_, variable) => `${variable} = ${typed}`);
    const answer = MARKED.test(panel.code) ? await run(code, box) : { error: NO_MARK };
    if (!answer) return;
    const error = answer.message ? `${answer.message}\nAn example: ${example}` : answer.error;
    box.show({ ...answer, error });
    if (answer.viewer) box.output.append(viewerFrame(answer.viewer));
  }

  const button = box.action("Try it", attempt);
  input.onkeydown = ({ key, isComposing }) =>
    void (key === "Enter" && !isComposing && button.click());
  input.oninput = markIfOld;
  watch(() => queueMicrotask(markIfOld)); // after every panel has read its code
}
