// CodeMirror, set up for Python. The site's build bundles this file with what it imports.
import * as commands from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import * as language from "@codemirror/language";
import { openSearchPanel, searchKeymap } from "@codemirror/search";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { make } from "./dom.js";
import { difference } from "./piece.js";

const KEYS = "Tab indents. Ctrl+F searches. Escape leaves the editor.";

// A phone's keyboard has none of these keys.
const TOUCH_KEYS = {
  Indent: commands.indentMore,
  Outdent: commands.indentLess,
  Undo: commands.undo,
  Redo: commands.redo,
  Find: openSearchPanel,
};

const FROM_STORE = "store"; // marks a change that the reader did not type here

/** @type {import("@codemirror/state").StateEffectType<number | null>} Where the line begins. */
const failure = StateEffect.define();

const failingLine = StateField.define({
  create: () => Decoration.none,
  update(marked, { effects, docChanged }) {
    const start = effects.find((effect) => effect.is(failure))?.value;
    if (start === null || docChanged) return Decoration.none;
    if (start === undefined) return marked;
    return Decoration.set(Decoration.line({ class: "failing" }).range(start));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  /**
   * @param {string} text
   * @param {Element} below The editor is put above this element.
   * @param {HTMLElement} main The button that Shift+Enter presses, and that Escape goes to.
   * @param {(text: string) => void} typed
   */
  constructor(text, below, main, typed) {
    const help = `Shift+Enter presses ${main.textContent}. ${KEYS}`;
    const keys = [
      ...["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run: handled(() => main.click()) })),
      ...searchKeymap, // if the search is open, Escape closes that first
      { key: "Escape", run: handled(() => main.focus()) },
      commands.indentWithTab,
      ...commands.defaultKeymap,
      ...commands.historyKeymap,
    ];
    const listener = EditorView.updateListener.of(({ transactions, state }) => {
      const isTyped = transactions.some((t) => t.docChanged && !t.isUserEvent(FROM_STORE));
      if (isTyped) typed(state.doc.toString());
    });
    const extensions = [
      python(),
      language.indentUnit.of("    "),
      language.indentOnInput(),
      language.bracketMatching(),
      language.syntaxHighlighting(classHighlighter), // book.css has the colours
      lineNumbers(),
      commands.history(),
      keymap.of(keys),
      failingLine,
      listener,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": `Python code. ${help}`, tabindex: "0" }),
    ];
    this.view = new EditorView({ doc: text, extensions });
    const hint = make("div", null, { className: "keys", textContent: help });
    below.before(this.view.dom, hint, this.touchKeys());
  }

  touchKeys() {
    const row = make("div", null, { className: "touch-keys buttons" });
    for (const [textContent, command] of Object.entries(TOUCH_KEYS)) {
      const button = make("button", row, { textContent, onclick: () => command(this.view) });
      button.onmousedown = (event) => event.preventDefault(); // the phone's keyboard stays open
    }
    return row;
  }

  /**
   * Only the part that differs is replaced, so that the cursor stays. Undo takes it back.
   * @param {string} text
   */
  setText(text) {
    const before = this.view.state.doc.toString();
    if (text === before) return;
    const annotations = commands.isolateHistory.of("full");
    this.view.dispatch({ changes: difference(before, text), userEvent: FROM_STORE, annotations });
  }

  focus() {
    this.view.focus();
  }

  /** @param {number | null} line */
  mark(line) {
    const { doc } = this.view.state;
    const start = line && line <= doc.lines ? doc.line(line).from : null;
    this.view.dispatch({ effects: failure.of(start) });
    if (start === null) return;
    const { scrollDOM } = this.view; // only the editor scrolls, so that the result stays in view
    scrollDOM.scrollTop = this.view.lineBlockAt(start).top - scrollDOM.clientHeight / 2;
  }
}

/**
 * A key's command must say that it has dealt with the key.
 * @param {() => void} f
 */
function handled(f) {
  return () => {
    f();
    return true;
  };
}
