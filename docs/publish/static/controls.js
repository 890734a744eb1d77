// A row of buttons, a status line, and the output of Python.
import { findAll, make } from "./dom.js";
import { showPicture } from "./picture.js";
import { stop } from "./python.js";

/** @typedef {{error?: string, pictures?: string[]}} Shown The part of an answer that is shown. */

export let isBusy = false; // one action at a time, on the whole page

export class Controls {
  /** @param {Element} parent */
  constructor(parent) {
    this.element = make("div", parent, { className: "panel" });
    this.bar = make("div", this.element, { className: "bar" });
    this.buttons = make("div", this.bar, { className: "buttons" });
    this.status = make("span", this.bar, { role: "status" });
    this.output = make("div", this.element, { className: "output" });
    this.printed = make("pre", null);
    this.stopper = this.button("Stop", () => stop(), this.bar);
    this.stopper.hidden = true;
    this.status.before(this.stopper);
  }

  /**
   * @param {string} label Its first word is its class.
   * @param {() => unknown} press
   * @param {Element} parent
   */
  button(label, press, parent = this.buttons) {
    const className = label.split(" ")[0].toLowerCase();
    const button = make("button", parent, { textContent: label, className, type: "button" });
    // The second click of a double click may land on a button that the first has put there.
    button.onclick = (event) => event.detail > 1 || press();
    return button;
  }

  /**
   * A button that asks Python. The first one is the main one.
   * @param {string} label
   * @param {() => Promise<unknown>} work
   */
  action(label, work) {
    const button = this.button(label, () => this.busyWith(work));
    button.classList.add("action");
    button.classList.toggle("primary", !this.bar.querySelector(".primary"));
    return button;
  }

  /**
   * Shows Stop while the work lasts. Does nothing if other work is going on.
   * @param {() => Promise<unknown>} work
   */
  async busyWith(work) {
    if (isBusy) return;
    const before = document.activeElement;
    this.setBusy(true);
    try {
      await work();
    } finally {
      if (document.activeElement === this.stopper && before instanceof HTMLElement) {
        before.focus({ preventScroll: true });
      }
      this.setBusy(false);
      this.bringIntoView();
    }
  }

  /** @param {boolean} value */
  setBusy(value) {
    isBusy = value;
    this.stopper.hidden = !value;
    // A button that is really disabled would lose the keyboard's focus.
    for (const action of findAll(".panel .action")) action.ariaDisabled = String(value);
  }

  /** Scrolls to the result, unless the reader has gone on to another part of the page. */
  bringIntoView() {
    const { top, bottom } = this.element.getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) return;
    for (const part of [this.output, this.bar]) {
      part.scrollIntoView({ block: "nearest", behavior: "instant" });
    }
  }

  /** @param {string} text */
  say(text) {
    this.status.textContent = text;
  }

  /**
   * Begins a new output.
   * @param {Node[]} kept
   */
  clear(...kept) {
    this.printed = make("pre", null, { tabIndex: 0 });
    this.output.replaceChildren(this.printed, ...kept);
  }

  /** @param {string} text */
  print(text) {
    this.printed.append(text);
  }

  /**
   * Returns whether all went well.
   * @param {Shown} answer
   */
  show({ error, pictures = [] }) {
    if (error) make("pre", this.output, { className: "error", textContent: error, tabIndex: 0 });
    for (const svg of pictures) showPicture(this.output, svg);
    this.say(error ? "Did not finish." : "Done.");
    return !error;
  }
}
