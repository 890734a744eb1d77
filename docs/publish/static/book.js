// Typesets the maths, and brings the page's blocks and exercises to life.
import { Panel, download, saved } from "./panel.js";
import { ask, done } from "./python.js";

for (const element of document.querySelectorAll(".math")) {
  const displayMode = element.tagName === "DIV";
  katex.render(element.textContent.trim().slice(2, -2), element, { displayMode, throwOnError: false });
}

// The blocks of a chapter

const blocks = [...document.querySelectorAll("[data-block]")].map((holder) => {
  const panel = new Panel(holder.querySelector(".highlight-python"), holder.dataset.block);
  panel.bookOutput = [...holder.querySelectorAll(".highlight-text, p")];
  panel.output.append(...panel.bookOutput);
  panel.action("Run", () => runUpTo(panel));
  panel.button("Edit", () => {
    panel.edit();
    panel.editor.focus();
  });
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

// An exercise, or a stage of the build track

const task = document.querySelector("[data-task]");
if (task) {
  const { task: name, stages } = task.dataset;
  const panel = new Panel(task.querySelector(".highlight-python"), `task/${name}`);
  panel.edit();

  const send = async (...request) => {
    const pictures = request[0] === "run_file" ? [] : panel.output.querySelectorAll("img");
    panel.clear(...pictures); // an investigation's figure stays while it is checked
    const answer = await ask(request, panel);
    if (panel.show(answer) && "passed" in answer) {
      panel.say(answer.passed ? "Passed." : "Not passed yet.");
    }
    return answer;
  };
  const seed = () => Math.floor(Math.random() * 100000);
  const work = () => {
    const begun = stages.split(" ").map((stage) => [stage, saved(`task/${stage}`)]);
    return { ...Object.fromEntries(begun.filter(([, code]) => code)), [name]: panel.code };
  };

  if (stages) {
    panel.action("Check", () => send("check_stage", name, work(), seed()));
    panel.action("Download all stages", async () => {
      const { zip } = await send("pack", work());
      if (zip) download("my.zip", Uint8Array.from(atob(zip), (c) => c.charCodeAt(0)));
    });
  } else {
    panel.action("Check", () => send("check_exercise", name, panel.code, seed()));
    panel.action("Run", () => send("run_file", panel.code));
    panel.button("Download", () => download(`${name}.py`, panel.code));
  }
}
