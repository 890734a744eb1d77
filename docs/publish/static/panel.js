// What blocks, exercises and stages share: code that is kept in the store, above its controls.
import { Controls, isBusy } from "./controls.js";
import { find, make } from "./dom.js";
import { edited, replaced } from "./piece.js";
import { change, read, watch } from "./store.js";
import { Versions } from "./versions.js";

/** @import { Editor } from "./editor.js" */

const OLD = "This result is old: the code has changed since.";
const CLEARED = "Your code was deleted from this browser. Undo in the editor brings it back.";
const OVERTAKEN = "Another tab had changed this code. Its text is under Versions.";
const NO_EDITOR = "The editor did not load. Check your connection, and press Edit.";

let failedLoads = 0; // a browser never fetches a failed module again from the same address

export class Panel extends Controls {
  /** @type {Editor | undefined} It is loaded when it is first needed. */
  editor;

  /** @type {Node[]} The output that the book prints. It comes back with the book's code. */
  bookOutput = [];

  /** All the code that the output depends on. A block adds the blocks above it. */
  source = () => this.code;

  /**
   * @param {HTMLElement} shown The highlighted code. The editor takes its place.
   * @param {string} name
   * @param {"block" | "exercise" | "stage"} kind
   */
  constructor(shown, name, kind = "block") {
    super(document.body);
    this.key = `${kind}/${name}`;
    this.original = find("pre", shown).textContent;
    this.code = this.original;
    this.bookSource = this.original; // the source of the book's output
    this.ranWith = this.original; // the source of the output that is shown
    this.isOld = false;

    shown.replaceWith(this.element);
    this.shown = shown;
    this.plain = make("pre", null, { className: "plain", tabIndex: 0 });
    this.bar.before(shown, this.plain);
    const more = make("div", this.bar, { className: "buttons more" });
    this.resetter = this.button("Reset", () => this.replace(null, "reset"), more);
    this.undoer = this.button("Undo Reset", () => this.replace(this.beforeReset()), more);
    this.versions = new Versions(this, more);
    this.oldNote = make("p", null, { className: "old-note", textContent: OLD });
    this.output.before(this.oldNote);

    this.drawCode();
    // An output may depend on other panels, which must have read their code first.
    const drawOutput = () => queueMicrotask(() => this.drawOutput());
    watch(() => {
      this.drawCode();
      drawOutput();
    });
    drawOutput();
  }

  drawCode() {
    const { text, time } = read(this.key);
    const wasCleared = !time && this.editor && this.code !== this.original;
    if (wasCleared) this.warn(CLEARED);
    this.code = text ?? this.original;
    const isChanged = this.code !== this.original;
    this.editor?.setText(this.code);
    this.plain.textContent = this.editor || !isChanged ? "" : this.code;
    this.plain.hidden = Boolean(this.editor) || !isChanged;
    this.shown.hidden = Boolean(this.editor) || isChanged;
    this.resetter.hidden = !isChanged;
    this.undoer.hidden = this.beforeReset() === null;
    this.versions.draw();
  }

  drawOutput() {
    const [source, wasOld] = [this.source(), this.isOld];
    if (!isBusy && source === this.bookSource && source !== this.ranWith) {
      this.output.replaceChildren(...this.bookOutput);
      this.ranWith = source;
      this.say("");
    }
    this.isOld = source !== this.ranWith;
    if (this.isOld && !wasOld && !isBusy) this.say("");
    this.output.classList.toggle("old", this.isOld);
    const isEmpty = !this.output.querySelector("pre:not(:empty), img, iframe, svg");
    this.oldNote.hidden = !this.isOld || isEmpty;
  }

  /**
   * Says it after `drawOutput`, which clears the status when the code has changed.
   * @param {string} text
   */
  warn(text) {
    setTimeout(() => this.say(text));
  }

  /** @param {string} code */
  typed(code) {
    const [seen, text] = [this.code, code === this.original ? null : code];
    change(this.key, (piece) => {
      const isUnseen = (piece.text ?? this.original) !== seen;
      if (isUnseen) this.warn(OVERTAKEN);
      return isUnseen ? replaced(piece, text, "replaced") : edited(piece, text);
    });
  }

  /**
   * @param {string | null} text Null is the page's own code.
   * @param {"reset" | "replaced"} why
   */
  replace(text, why = "replaced") {
    change(this.key, (piece) => replaced(piece, text, why));
    (text === null ? this.undoer : this.resetter).focus();
  }

  /** The reader's text, if a Reset was the last thing that happened to it. */
  beforeReset() {
    const { text, versions } = read(this.key);
    const last = versions.findLast(({ why }) => why !== "checked");
    return text === null && last?.why === "reset" ? last.text : null;
  }

  /** Shows the editor. */
  async open() {
    try {
      /** @type {typeof import("./editor.js")} */
      const { Editor } = await import(`./editor.js?${failedLoads}`);
      const main = find(".primary", this.bar);
      this.editor ??= new Editor(this.code, this.bar, main, (code) => this.typed(code));
    } catch {
      failedLoads++;
      this.say(NO_EDITOR);
    }
    this.drawCode();
    return this.editor;
  }

  /** Shows the editor, and puts the cursor in it. */
  async edit() {
    (await this.open())?.focus();
  }

  /**
   * Marks the line at which the code failed, until the code changes or runs again.
   * @param {number} line
   */
  async mark(line) {
    const editor = await this.open();
    if (!this.isOld) editor?.mark(line);
  }

  /** @param {Node[]} kept */
  clear(...kept) {
    super.clear(...kept);
    this.ranWith = this.source();
    this.editor?.mark(null);
    this.drawOutput();
  }

  /** @param {import("./controls.js").Shown} answer */
  show(answer) {
    const wentWell = super.show(answer);
    this.drawOutput(); // the reader may have typed while it ran
    return wentWell;
  }
}
