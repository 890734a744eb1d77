// What blocks and exercises share: an editor whose text is kept, buttons, and output.
import { make } from "./dom.js";
import { stop } from "./python.js";

const site = new URL("..", import.meta.url).pathname; // one host may serve several books

const KEYS = "Shift+Enter runs. Tab indents. Escape leaves the editor.";
const PATIENCE = 60_000; // milliseconds, after which the reader gets a hint

export function saved(key) {
  try {
    return localStorage.getItem(site + key);
  } catch {
    return null;
  }
}

// As if the reader had typed it, so that Undo works.
const type = (text) => document.execCommand("insertText", false, text);

export class Panel {
  // `shown` is the highlighted code. The editor takes its place.
  constructor(shown, key) {
    this.shown = shown;
    this.key = key;
    this.original = shown.querySelector("pre").textContent;
    this.element = make("div", null, { className: "panel" });
    shown.replaceWith(this.element);
    this.element.append(shown);
    this.editor = make("textarea", this.element, { hidden: true, spellcheck: false, wrap: "off" });
    this.editor.setAttribute("autocapitalize", "off");
    this.editor.ariaLabel = `Python code. ${KEYS}`;
    this.editor.value = saved(key) ?? this.original;
    this.editor.oninput = () => this.save();
    this.editor.onkeydown = (event) => this.press(event);
    this.editor.onkeyup = this.editor.onclick = this.editor.onfocus = () => this.showLine();
    this.hint = make("div", this.element, { className: "keys" });
    this.bar = make("div", this.element, { className: "bar" });
    this.status = make("span", this.bar, { role: "status" });
    this.output = make("div", this.element, { className: "output" });
    this.bookOutput = [];
    this.resetter = this.button("Reset", () => this.reset());
    this.stopper = this.button("Stop", () => stop());
    this.stopper.hidden = true;
    this.resetter.hidden = true;
    if (this.code !== this.original) this.changed();
    addEventListener("storage", (event) => {
      if (event.key !== site + key) return; // another tab has changed this text
      this.editor.value = event.newValue ?? this.original;
      this.changed();
    });
  }

  get code() {
    return this.editor.value;
  }

  button(label, onclick) {
    const className = label.split(" ")[0].toLowerCase();
    const button = make("button", null, { textContent: label, className, onclick });
    (this.resetter ?? this.status).before(button);
    return button;
  }

  // A button that asks Python. Only one of them works at a time.
  action(label, work) {
    const button = this.button(label, async () => {
      const hadFocus = document.activeElement === button;
      const actions = document.querySelectorAll(".panel .action");
      for (const other of actions) other.disabled = true;
      this.stopper.hidden = false;
      if (hadFocus) this.stopper.focus();
      const slow = () => this.say("Still running. If this is not a training, look for an endless loop.");
      const timer = setTimeout(slow, PATIENCE);
      try {
        await work();
      } finally {
        clearTimeout(timer);
        for (const other of actions) other.disabled = false;
        if (document.activeElement === this.stopper) button.focus({ preventScroll: true });
        this.stopper.hidden = true;
      }
    });
    button.classList.add("action");
    this.main ??= button;
    this.main.classList.add("primary");
  }

  /** Shows the editor, and puts the cursor in it. */
  async edit() {
    this.open();
    this.editor.focus();
  }

  /** All the code that the output depends on. A block adds the blocks above it. */
  source = () => this.code;

  /**
   * Marks the line at which the code failed, until the code changes.
   * @param {number} line
   */
  mark(line) {
    this.hint.textContent = `It stopped at line ${line}.`;
  }

  open() {
    this.shown.hidden = true;
    this.editor.hidden = false;
    this.editor.rows = this.code.split("\n").length;
  }

  // The output below is from other code now, so it is dimmed.
  changed() {
    this.open();
    this.resetter.hidden = this.code === this.original;
    this.output.classList.add("old");
    this.say("");
  }

  showLine() {
    const line = this.code.slice(0, this.editor.selectionStart).split("\n").length;
    this.hint.textContent = `Line ${line}. ${KEYS}`;
  }

  save() {
    this.changed();
    try {
      if (this.resetter.hidden) localStorage.removeItem(site + this.key);
      else localStorage.setItem(site + this.key, this.code);
    } catch {
      this.say("This browser does not keep your work. Copy it before you leave.");
    }
  }

  reset() {
    if (!confirm("Delete your changes to this code?")) return;
    this.editor.value = this.original;
    this.save();
    this.output.replaceChildren(...this.bookOutput);
    this.output.classList.remove("old");
    this.editor.focus();
  }

  press(event) {
    const { selectionStart: start, selectionEnd: end } = this.editor;
    const line = this.code.slice(0, start).split("\n").pop();
    if (event.key === "Escape") this.bar.querySelector("button:enabled:not([hidden])").focus();
    else if (event.key === "Tab" && start === end && !event.shiftKey) type("    ");
    else if (event.key === "Tab") this.indent(start - line.length, end, event.shiftKey);
    else if (event.key !== "Enter") return;
    else if (event.shiftKey || event.ctrlKey || event.metaKey) this.main.click();
    else type(`\n${line.match(/^ */)[0]}${line.endsWith(":") ? "    " : ""}`);
    event.preventDefault();
  }

  indent(start, end, leftwards) {
    const lines = this.code.slice(start, end);
    const moved = leftwards ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^(?=.)/gm, "    ");
    this.editor.setSelectionRange(start, end);
    if (moved !== lines) type(moved);
    this.editor.setSelectionRange(start, start + moved.length);
  }

  say(text) {
    this.status.textContent = text;
  }

  clear(...kept) {
    this.output.replaceChildren(...kept);
    this.output.classList.remove("old");
    this.printed = make("pre", this.output, { tabIndex: 0 });
  }

  print(text) {
    this.printed.append(text);
  }

  // Returns whether all went well.
  show({ error, pictures = [] }) {
    if (error) make("pre", this.output, { className: "error", textContent: error, tabIndex: 0 });
    for (const svg of pictures) {
      const src = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
      make("img", this.output, { src, alt: "The picture that this code drew" });
    }
    this.say(error ? "Did not finish." : "Done.");
    return !error;
  }
}
