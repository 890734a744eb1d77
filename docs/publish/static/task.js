// The page of an exercise, or of a stage of the build track.
import { askWithFiles } from "./demo.js";
import { download, find, findAll, make } from "./dom.js";
import { Panel } from "./panel.js";
import { checked } from "./piece.js";
import { showStanding } from "./standing.js";
import { change, ownCode, read, watch } from "./store.js";

class Task {
  /** @param {HTMLElement} holder */
  constructor(holder) {
    const [kind, name] = (holder.dataset.task ?? "").split("/");
    const names = (holder.dataset.names ?? "").split(" "); // all tasks of this kind, in order
    this.name = name;
    this.isStage = kind === "stage";
    this.earlier = this.isStage ? names.slice(0, names.indexOf(name)) : [];

    const shown = find(".highlight-python", holder);
    this.panel = new Panel(shown, name, this.isStage ? "stage" : "exercise");
    this.panel.source = () => JSON.stringify([this.modules(), this.panel.code]);
    this.panel.action("Check", () => this.check());
    this.panel.action("Run", () => this.run());
    this.addSkip();
    this.panel.button("Download", () => download(`${name}.py`, this.panel.code));
    showStanding(holder, kind, name, names);
  }

  /** The reader's other files that this one may import. Ours stand in for missing stages. */
  modules() {
    const stages = Object.entries(ownCode("stage")).filter(([name]) => this.earlier.includes(name));
    return { ...ownCode("file"), ...Object.fromEntries(stages) };
  }

  /** On its own page, even a stage that is skipped is the reader's. */
  work() {
    return { ...this.modules(), [this.name]: this.panel.code };
  }

  /**
   * @param {unknown[]} request
   * @param {Node[]} kept
   */
  async send(request, ...kept) {
    this.panel.clear(...kept);
    const answer = await askWithFiles(request, this.panel);
    this.panel.show(answer);
    if (answer.where?.file === this.name) await this.panel.mark(answer.where.line);
    const other = [answer.fault_in, answer.where?.file].find((x) => this.earlier.includes(x));
    if (other) this.linkTo(other, answer.where);
    return answer;
  }

  run() {
    const { name, panel } = this;
    if (this.isStage) return this.send(["run_stage", name, this.work()]);
    return this.send(["run_file", panel.code, name, this.modules()]);
  }

  async check() {
    const { name, panel } = this;
    const [code, seed] = [panel.code, Math.floor(Math.random() * 100_000)];
    const request = this.isStage
      ? ["check_stage", name, this.work(), seed]
      : ["check_exercise", name, code, seed, this.modules()];
    const { error, marks, out_of, passed } = await this.send(request, ...this.figure());
    if (error) return;
    if (code !== panel.original) {
      change(panel.key, (piece) => checked(piece, code, { marks, out_of, passed }));
    }
    const verdict = passed ? "Passed." : "Not passed yet.";
    panel.say(panel.isOld ? "" : verdict);
    this.scrollToFailure();
  }

  /** A report begins with what is right, which may fill the room for it. */
  scrollToFailure() {
    const { printed } = this.panel;
    const [before, failure] = printed.textContent.split(/^(?=FAIL)(.*)/ms);
    if (!failure) return;
    printed.replaceChildren(before);
    printed.scrollTop = make("span", printed, { textContent: failure }).offsetTop;
  }

  /** An investigation's figure stays while the reader's explanation of it is checked. */
  figure() {
    const pictures = findAll(".picture", this.panel.output);
    if (!pictures.length) return [];
    const figure = make("figure", null);
    figure.append(...pictures);
    make("figcaption", figure, { textContent: "From the code as it was at the last Run." });
    return [figure];
  }

  /**
   * @param {string} stage The earlier stage that is at fault.
   * @param {import("./python.js").Place} [where]
   */
  linkTo(stage, where) {
    const quoted = this.panel.output.textContent.match(`${stage}\\.py, line (\\d+)`);
    const line = where?.file === stage ? where.line : quoted?.[1];
    const advice = make("p", this.panel.output, { className: "advice" });
    const href = `${stage}.html${line ? `#line-${line}` : ""}`;
    make("a", advice, { href, textContent: `Open ${stage}.py` });
  }

  addSkip() {
    const { key } = this.panel;
    const toggle = () => change(key, (piece) => ({ ...piece, skipped: !piece.skipped }));
    const button = this.panel.button("Skip", toggle);
    const draw = () => {
      button.textContent = read(key).skipped ? "Undo Skip" : "Skip";
    };
    watch(draw);
    draw();
  }

  async openEditor() {
    const { panel } = this;
    (await panel.open())?.mark(Number(location.hash.replace("#line-", "")));
    if (panel.editor) return;
    const retry = panel.button("Edit", async () => {
      await panel.edit();
      retry.hidden = Boolean(panel.editor);
    });
  }
}

for (const holder of findAll("[data-task]")) new Task(holder).openEditor();
