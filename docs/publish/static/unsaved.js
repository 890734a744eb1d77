// While some work is not saved, every page says so, and the browser asks before it leaves.
import { exportAll } from "./archive.js";
import { Controls } from "./controls.js";
import { make } from "./dom.js";
import { trouble } from "./storage.js";
import { change, everything, watch } from "./store.js";

const REASONS = {
  "": "",
  full: "This browser's storage is full.",
  refused: "This browser does not let the site store anything. Allow it in the site's settings.",
  outdated: "The site has been updated. Copy your code, and then reload this page.",
};

const notice = make("aside", document.body, { className: "unsaved", ariaLabel: "Unsaved work" });
const message = make("p", notice, { role: "alert" });

/** @type {HTMLButtonElement | undefined} */
let tidy;

function addButtons() {
  const controls = new Controls(notice);
  controls.action("Export everything", () => exportAll(controls));
  return controls.button("Delete earlier versions", deleteVersions);
}

function deleteVersions() {
  if (!confirm("Delete the earlier versions of all your work? The present code stays.")) return;
  for (const key of Object.keys(everything())) {
    change(key, (piece) => ({
      ...piece,
      versions: piece.versions.filter(({ text }) => text === piece.text), // it has the marks
    }));
  }
}

/** @param {BeforeUnloadEvent} event */
function askFirst(event) {
  event.preventDefault();
}

function draw() {
  const text = `Your latest work is not saved, and is lost if you leave this page. ${REASONS[trouble]}`;
  notice.hidden = !trouble;
  removeEventListener("beforeunload", askFirst);
  if (!trouble) return;
  addEventListener("beforeunload", askFirst);
  if (message.textContent !== text) message.textContent = text; // a screen reader says it once
  tidy ??= addButtons();
  tidy.hidden = trouble !== "full";
}

watch(draw);
draw();
