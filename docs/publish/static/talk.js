// A conversation with SmolLM2, or translations by t5-small, on the reader's own stages.
import { addConsent } from "./consent.js";
import { Controls, isBusy } from "./controls.js";
import { findAll, make } from "./dom.js";
import { askWithModel, lastVisit, startPython } from "./heavy.js";
import { ownCode, watch } from "./store.js";
import { kept } from "./weights.js";

/** @import { Consent } from "./consent.js" */
/** @import { Answer } from "./python.js" */

const CHANGED = "The code has changed, so a new conversation begins here.";

class Talk {
  /** @type {{role: string, content: string}[]} What the assistant is to remember. */
  messages = [];

  /** The code that gave those answers. */
  code = "";

  /**
   * @param {HTMLElement} holder
   * @param {Consent} consent
   */
  constructor(holder, consent) {
    this.consent = consent;
    this.model = consent.model;
    const translates = this.model.languages.length > 0;
    const controls = new Controls(holder);
    this.controls = controls;
    controls.element.classList.add("talk");

    const about = make("div", null, { className: "about" });
    this.whose = make("p", about, { className: "whose" });
    this.compare = make("label", about);
    this.onOurs = make("input", this.compare, { type: "checkbox", onchange: () => this.draw() });
    this.compare.append(" Use our code for every stage, to compare");
    this.log = make("div", null, { className: "turns", role: "log" });

    const form = make("form", null, { className: "box" });
    const label = make("label", form);
    label.append(translates ? "An English sentence" : "Your question");
    const value = translates ? "I wrote this translator myself." : "What is attention?";
    this.input = make("input", label, { value, autocomplete: "off" });
    if (translates) {
      this.language = make("select", make("label", form, { textContent: "Into" }));
      this.language.append(...this.model.languages.map((name) => new Option(name)));
    }
    controls.bar.before(about, this.log, form);

    const sender = controls.action(translates ? "Translate" : "Ask", () => this.takeTurn());
    form.onsubmit = (event) => {
      event.preventDefault();
      sender.click();
    };
    this.clearer = controls.button(translates ? "Clear" : "New conversation", () => this.clear());
    this.input.onfocus = async () => (await consent.missing()).length || startPython();
    if (lastVisit) controls.show({ error: lastVisit });
    watch(() => this.draw());
    this.draw();
  }

  /** The reader's stages and files. Python takes ours for each stage that is not here. */
  work() {
    return this.onOurs.checked ? {} : { ...ownCode("file"), ...ownCode("stage") };
  }

  /** @param {Record<string, string>} work */
  own(work) {
    return this.model.stages.filter((stage) => stage in work);
  }

  draw() {
    const own = this.own(this.work());
    const ours = this.model.stages.filter((stage) => !own.includes(stage));
    const why = this.onOurs.checked ? "" : ", which you have skipped or not begun";
    this.whose.replaceChildren(
      ...(own.length ? ["Your code runs for ", ...links(own), ". "] : []),
      ...(ours.length ? ["Our code runs for ", ...links(ours), `${why}.`] : []),
    );
    this.compare.hidden = !own.length && !this.onOurs.checked;
    this.clearer.hidden = !this.log.childElementCount;
  }

  clear() {
    if (isBusy) return;
    this.messages = [];
    this.log.replaceChildren();
    this.controls.clear();
    this.controls.say("");
    this.draw();
    this.input.focus();
  }

  async takeTurn() {
    const { controls, input } = this;
    const question = input.value.trim();
    if (!question) return controls.say("Type something first.");
    controls.clear();
    if ((await this.consent.missing()).length) {
      controls.say("The model's files are needed first.");
      return this.consent.lead();
    }

    const work = this.work();
    this.noteCode(work);
    const { turn, text } = this.addTurn(question, work);
    input.value = "";
    const answer = await this.compute(question, work, text);
    turn.ariaBusy = "false";
    const content = text.textContent;
    if (answer.error && (!content || !answer.stopped)) {
      input.value ||= question; // so that it can be asked again, as if for the first time
      if (!content) turn.remove();
    } else this.messages.push({ role: "user", content: question }, { role: "assistant", content });
    this.report(answer, content);
    this.draw();
  }

  /**
   * The answers of faulty code would mislead the model even after the fault is repaired.
   * @param {Record<string, string>} work
   */
  noteCode(work) {
    const code = JSON.stringify([ownCode("file"), this.model.stages.map((stage) => work[stage])]);
    if (code !== this.code && this.messages.length && !this.language) {
      make("p", this.log, { className: "divider", textContent: CHANGED });
      this.messages = [];
    }
    this.code = code;
  }

  /**
   * @param {string} question
   * @param {Record<string, string>} work
   */
  addTurn(question, work) {
    const [own, all] = [this.own(work).length, this.model.stages.length];
    const mixed = `your code for ${own} of ${all} stages`;
    const whose = own === all ? "your code" : own ? mixed : "our code";
    const turn = make("div", this.log, { className: "turn", ariaBusy: "true" });
    make("p", turn, { className: "speaker", textContent: "You" });
    make("p", turn, { className: "question", textContent: question });
    make("p", turn, { className: "speaker", textContent: `${this.model.title}, on ${whose}` });
    return { turn, text: make("p", turn, { className: "answer" }) };
  }

  /**
   * @param {string} question
   * @param {Record<string, string>} work
   * @param {HTMLElement} text The answer's pieces go here.
   */
  async compute(question, work, text) {
    const { controls } = this;
    let hasBegun = false; // from then on, talking.py says what is going on
    const listener = {
      say: (/** @type {string} */ status) => hasBegun || controls.say(status),
      print: (/** @type {string} */ printed) => controls.print(printed),
      /** @param {{status?: string, piece?: string}} told */
      hear({ status, piece }) {
        hasBegun = true;
        if (status) controls.say(status);
        if (!piece) return;
        const isFollowing = controls.bar.getBoundingClientRect().bottom <= innerHeight + 1;
        text.append(piece);
        if (isFollowing) controls.bringIntoView(); // Stop must not slide off the screen
      },
    };
    const request = this.language
      ? ["talking.translate", work, question, this.language.value]
      : ["talking.reply", work, question, this.messages];
    const session = JSON.stringify([this.model.repository, work]);
    controls.bringIntoView();
    return askWithModel(request, listener, { session, files: await kept(this.model) });
  }

  /**
   * @param {Answer} answer
   * @param {string} content
   */
  report({ error, stopped, where, note }, content) {
    const { controls } = this;
    const place = where ? ` in line ${where.line} of your ${where.file}.py` : "";
    if (stopped) return controls.say(`Stopped${place}.`);
    if (!error) return controls.say(note || (content.trim() ? "Done." : "The answer is empty."));
    controls.show({ error: error.replace(/<submission>(\w+)/g, "$1.py") });
    const advice = make("p", controls.output, { className: "advice" });
    if (where && where.file in ownCode("stage")) {
      const unwritten = error.includes("NotImplementedError");
      advice.append(unwritten ? "You have not finished " : "The error was raised in ");
      advice.append(link(where.file, where.line), ". Press Check there, or Skip to use ours.");
    } else if (!where && /^\w+Error/m.test(error) && this.own(this.work()).length) {
      advice.append("One of your stages may return something wrong. Press Check on their pages.");
    } else advice.remove();
  }
}

/**
 * @param {string} stage
 * @param {number} [line]
 */
function link(stage, line) {
  const { href } = new URL(
    `../stages/${stage}.html${line ? `#line-${line}` : ""}`,
    import.meta.url,
  );
  return make("a", null, { href, textContent: line ? `your ${stage}.py, line ${line}` : stage });
}

/** @param {string[]} stages */
function links(stages) {
  return stages.flatMap((stage, i) => (i ? [", ", link(stage)] : [link(stage)]));
}

for (const holder of findAll("[data-talk]")) {
  addConsent(holder, holder.dataset.talk ?? "").then((x) => x && new Talk(holder, x));
}
