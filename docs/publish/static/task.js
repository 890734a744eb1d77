// An exercise, or a stage of the build track.
import { download } from "./dom.js";
import { Panel, saved } from "./panel.js";
import { ask } from "./python.js";

const task = document.querySelector("[data-task]");
if (task) {
  const { task: name, stages } = task.dataset;
  const panel = new Panel(task.querySelector(".highlight-python"), `task/${name}`);
  panel.open();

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
