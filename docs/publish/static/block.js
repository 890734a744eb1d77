// The blocks of a chapter. A block's result depends only on its code and the code above it.
import { addBox } from "./box.js";
import { find, findAll } from "./dom.js";
import { Panel } from "./panel.js";
import { ask, kept, restart } from "./python.js";

/** @typedef {import("./python.js").Listener} Listener */

const holders = findAll("[data-block]");
const panels = holders.map(
  (holder) => new Panel(find(".highlight-python", holder), holder.dataset.block ?? ""),
);

panels.forEach((panel, index) => {
  const upToHere = panels.slice(0, index + 1);
  panel.source = () => JSON.stringify(upToHere.map((other) => other.code));
  panel.bookSource = panel.ranWith = JSON.stringify(upToHere.map((other) => other.original));
  panel.bookOutput = findAll(".highlight-text, p:has(img)", holders[index]);
  panel.output.append(...panel.bookOutput);

  panel.action("Run", async () => {
    const say = (/** @type {string} */ text) => panel.say(text);
    if (await runAbove(index, say)) await run(index, say);
    offerRestart(panel);
  });
  panel.button("Edit", () => panel.edit());
  const restarter = panel.button("Restart Python", () => {
    restart();
    panel.say("Python has ended. The next Run starts it again.");
  });
  restarter.hidden = true;

  addBox(panel, async (code, listener) => {
    offerRestart(panel);
    if (!(await runAbove(index, (text) => listener.say(text)))) return null;
    return ask(["run", code, `block ${index + 1}`, true], listener, { after: index });
  });
});

/**
 * Runs those blocks above for which Python has kept no state. Returns whether all went well.
 * @param {number} index
 * @param {Listener["say"]} say
 */
async function runAbove(index, say) {
  for (const [i, panel] of panels.slice(0, index).entries()) {
    if (kept[i]?.code === panel.code && panel.ranWith === panel.source()) continue;
    if (!(await run(i, (text) => say(`Block ${i + 1} above: ${text}`)))) {
      say("");
      panel.say("Did not finish. The blocks below need this one.");
      panel.output.scrollIntoView({ block: "center", behavior: "instant" });
      return false;
    }
  }
  return true;
}

/**
 * Runs one block, from the state after the block above it.
 * @param {number} index
 * @param {Listener["say"]} say
 */
async function run(index, say) {
  const panel = panels[index];
  const { code } = panel;
  let printed = "";
  const print = (/** @type {string} */ text) => {
    printed += text;
    panel.print(text);
  };
  panel.clear();
  // The reader may have edited a block above since it ran. The output is then old at once.
  panel.ranWith = JSON.stringify([...kept.slice(0, index).map((block) => block.code), code]);
  const name = `block ${index + 1}`;
  const answer = await ask(["run", code, name], { say, print }, { after: index, keep: true });
  panel.show(answer);
  if (answer.where)
    panels[Number(answer.where.file.replace("block ", "")) - 1].mark(answer.where.line);
  if (answer.error) return false;

  // The later states, and so a trained model, stay if this block has done the same as before.
  const result = printed + answer.pictures;
  if (kept[index]?.code !== code || kept[index].result !== result) {
    kept.splice(index, Infinity, { code, result });
  }
  return !answer.stopped;
}

/** @param {Panel} last the block that ran last */
function offerRestart(last) {
  for (const panel of panels) find(".restart", panel.element).hidden = panel !== last;
}
