// A box for the reader's own sentence. It runs a block with that sentence in its marked line,
// and changes nothing for the blocks below.
import { findAll, make } from "./dom.js";
import { showPicture } from "./picture.js";
import { stop } from "./python.js";
import { viewerFrame } from "./viewer.js";

/** @typedef {import("./python.js").Answer} Answer */

const MARKED = /^(\w+) = "(.*)" +# Try your own\.$/m;

/**
 * Does nothing unless the block has a marked line.
 * @param {import("./panel.js").Panel} panel
 * @param {(code: string, listener: import("./python.js").Listener) => Promise<Answer | null>} run
 */
export function addBox(panel, run) {
  const [, name, example] = panel.original.match(MARKED) ?? [];
  if (!name) return;
  const form = make("form", panel.element, { className: "box" });
  const label = make("label", form, { textContent: `Your own ${name}` });
  const input = make("input", label, { value: example, required: true, spellcheck: false });
  const button = make("button", form, { textContent: "Try it", className: "action" });
  const stopper = make("button", form, { textContent: "Stop", type: "button", hidden: true, onclick: stop });
  const status = make("span", form, { role: "status" });
  const result = make("div", form, { className: "result" });

  async function attempt() {
    result.replaceChildren();
    const printed = make("pre", result, { tabIndex: 0 });
    const complain = (/** @type {string} */ textContent) => make("pre", result, { className: "error", textContent });
    if (!MARKED.test(panel.code)) {
      complain(`This box needs the line that ends in "# Try your own." To get it back, press Reset.`);
      return;
    }
    const typed = JSON.stringify(input.value);
    const code = panel.code.replace(MARKED, (_, variable) => `${variable} = ${typed}`);
    const answer = await run(code, {
      say: (text) => status.replaceChildren(text),
      print: (text) => printed.append(text),
    });
    if (!answer) return; // a block above has failed, and the status says which
    status.replaceChildren(answer.error ? "Did not finish." : "Done.");
    if (answer.error) complain(`${answer.message || answer.error}\nThis one works: ${example}`);
    if (answer.viewer) result.append(viewerFrame(answer.viewer));
    for (const svg of answer.pictures ?? []) showPicture(result, svg);
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    setBusy(true);
    await attempt().finally(() => setBusy(false));
  };

  function setBusy(/** @type {boolean} */ isBusy) {
    for (const action of findAll(".panel .action")) action.toggleAttribute("disabled", isBusy);
    stopper.hidden = !isBusy;
    if (!isBusy && document.activeElement === document.body) button.focus({ preventScroll: true });
  }
}
