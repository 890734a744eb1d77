// The list of a panel's earlier versions. Each can be read, and brought back.
import { make } from "./dom.js";
import { LONG_AGO } from "./piece.js";
import { read } from "./store.js";

/** @import { Panel } from "./panel.js" */
/** @import { Version } from "./piece.js" */

const REASONS = {
  checked: "when you pressed Check",
  edited: "while you were typing",
  reset: "before a Reset",
  replaced: "before other text replaced it",
};

export class Versions {
  /**
   * @param {Panel} panel
   * @param {Element} buttons
   */
  constructor(panel, buttons) {
    this.panel = panel;
    this.list = make("div", null, { className: "version-list", hidden: true });
    this.opener = panel.button("Versions", () => this.toggle(), buttons);
    panel.bar.after(this.list);
    this.listed = ""; // so that a version which is being read is not closed for nothing
  }

  toggle() {
    this.list.hidden = !this.list.hidden;
    this.draw();
  }

  draw() {
    const { key, code } = this.panel;
    const earlier = read(key).versions.filter(({ text }) => text !== code);
    this.opener.hidden = !earlier.length;
    if (!earlier.length) this.list.hidden = true;
    this.opener.ariaExpanded = String(!this.list.hidden);
    if (this.list.hidden || this.listed === JSON.stringify(earlier)) return;
    this.listed = JSON.stringify(earlier);
    this.list.replaceChildren(...earlier.reverse().map((version) => this.entry(version)));
  }

  /** @param {Version} version */
  entry({ text, time, why, result }) {
    const date = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const when = time > LONG_AGO ? date : "Some time ago";
    const marks = result ? `: ${result.marks} of ${result.out_of} marks` : "";
    const entry = make("details", null);
    make("summary", entry, { textContent: `${when}, ${REASONS[why]}${marks}` });
    const restore = () => {
      this.toggle();
      this.panel.replace(text);
    };
    this.panel.button("Restore this version", restore, entry);
    make("pre", entry, { textContent: text, tabIndex: 0 });
    return entry;
  }
}
