// The blocks of a chapter.
import { Panel } from "./panel.js";
import { ask, done } from "./python.js";

const blocks = [...document.querySelectorAll("[data-block]")].map((holder) => {
  const panel = new Panel(holder.querySelector(".highlight-python"), holder.dataset.block);
  panel.bookOutput = [...holder.querySelectorAll(".highlight-text, p")];
  panel.output.append(...panel.bookOutput);
  panel.action("Run", () => runUpTo(panel));
  panel.button("Edit", () => panel.edit());
  return panel;
});

// A block needs the ones above it. They run first, from the first that is new or changed.
async function runUpTo(last) {
  const needed = blocks.slice(0, blocks.indexOf(last) + 1);
  const first = needed.findIndex((panel) => panel === last || done.get(panel) !== panel.code);
  for (const panel of blocks.slice(first)) {
    done.delete(panel);
    panel.say("");
  }
  for (const panel of needed.slice(first)) {
    const [code, number] = [panel.code, blocks.indexOf(panel) + 1];
    const say = (text) => last.say(panel === last ? text : `Block ${number} above: ${text}`);
    panel.clear();
    const request = ["run", code, `<block ${number}>`];
    if (!panel.show(await ask(request, { say, print: (text) => panel.print(text) }))) {
      if (panel !== last) last.say(`Block ${number} above did not finish.`);
      panel.output.scrollIntoView({ block: "nearest" });
      return;
    }
    done.set(panel, code);
  }
}
