// The page of progress, and the state beside each task in the lists of stages and exercises.
import { exportAll, importAll } from "./archive.js";
import { Controls } from "./controls.js";
import { find, findAll, make } from "./dom.js";
import { resultOf, UNTOUCHED } from "./piece.js";
import { change, everything, progress, read, watch } from "./store.js";

const cells = findAll("[data-state-of]");
const tasks = cells.map((cell) => cell.dataset.stateOf ?? "");

function drawStates() {
  for (const [i, cell] of cells.entries()) {
    const { state, marks } = progress(tasks[i]);
    cell.dataset.state = state;
    cell.textContent = [state, marks, caveat(tasks[i])].filter(Boolean).join(", ");
  }
  for (const summary of findAll("[data-summary-of]")) {
    drawSummary(summary, summary.dataset.summaryOf ?? "");
  }
}

/**
 * A stage's check also ran the stages before it.
 * @param {string} key
 */
function caveat(key) {
  if (!key.startsWith("stage/") || progress(key).state !== "passed") return "";
  const checkedAt = resultOf(read(key))?.time ?? 0;
  const earlier = tasks.slice(0, tasks.indexOf(key)).filter((other) => other.startsWith("stage/"));
  const changed = earlier.find((other) => read(other).time > checkedAt && !read(other).skipped);
  return changed ? `before you changed ${changed.split("/")[1]}` : "";
}

/**
 * Next is the unfinished task that the reader changed last, or else the first one.
 * @param {HTMLElement} summary
 * @param {string} kind
 */
function drawSummary(summary, kind) {
  const keys = tasks.filter((key) => key.startsWith(`${kind}/`));
  const passed = keys.filter((key) => progress(key).state === "passed");
  const unfinished = keys.filter((key) => !progress(key).isDone);
  const changedAt = (/** @type {string} */ key) => (read(key).text === null ? 0 : read(key).time);
  const [next] = unfinished.sort((a, b) => changedAt(b) - changedAt(a));
  find("span", summary).textContent =
    `You have passed ${passed.length} of ${keys.length} ${kind}s.`;
  const link = /** @type {HTMLAnchorElement} */ (find("a", summary));
  link.hidden = !next;
  if (!next) return;
  const name = next.split("/")[1];
  link.href = new URL(`../${kind}s/${name}.html`, import.meta.url).href;
  link.textContent = `Next: ${name}`;
}

let listed = "";

/**
 * Edited blocks and imported files. A block that the book no longer has is still here.
 * @param {HTMLElement} list
 */
function drawOthers(list) {
  const others = Object.entries(everything())
    .filter(([key, { text }]) => text !== null && !tasks.includes(key))
    .map(([key, { text }]) => [key, text ?? ""]);
  if (listed === JSON.stringify(others)) return; // so that an open entry stays open
  listed = JSON.stringify(others);
  list.replaceChildren();
  if (!others.length) make("p", list, { textContent: "You have not changed any." });
  for (const [key, textContent] of others) {
    const [kind, name] = key.split("/");
    const entry = make("details", list);
    const title =
      kind === "block" ? `A block of chapter ${Number.parseInt(name, 10)}` : `${name}.py`;
    make("summary", entry, { textContent: title });
    make("pre", entry, { textContent, tabIndex: 0 });
    const onclick = () => confirm("Delete this code for good?") && change(key, () => UNTOUCHED);
    make("button", entry, { textContent: "Delete", onclick });
  }
}

/** An edit belongs to the block as the book had it. If that is gone, the chapter says so. */
function noteRewrittenBlocks() {
  const blocks = findAll("[data-block]").map((holder) => `block/${holder.dataset.block}`);
  const chapter = blocks[0]?.replace(/\w+$/, "");
  const isLeft = Object.entries(everything()).some(
    ([key, { text }]) => chapter && key.startsWith(chapter) && text && !blocks.includes(key),
  );
  if (!isLeft) return;
  const textContent = "You changed a block of this chapter that has since been rewritten. ";
  const note = make("p", null, { className: "admonition", textContent });
  const href = "../progress.html#blocks-that-you-have-changed";
  make("a", note, { href, textContent: "Your code is kept here." });
  find("article h1").after(note);
}

/** @param {HTMLElement} holder */
function addTransfer(holder) {
  const controls = new Controls(holder);
  const accept = ".zip,.py";
  const chooser = make("input", holder, { type: "file", accept, multiple: true, hidden: true });
  chooser.onchange = async () => {
    const files = [...(chooser.files ?? [])];
    if (files.length) await controls.busyWith(() => importAll(controls, files));
    chooser.value = ""; // or choosing the same file again would do nothing
  };
  controls.action("Export everything", () => exportAll(controls));
  controls.action("Import", async () => chooser.click());
}

/** @param {HTMLElement} paragraph */
async function drawPersistence(paragraph) {
  paragraph.textContent = (await navigator.storage?.persisted())
    ? "This browser has promised to keep it until you clear the site's data."
    : "This browser has not promised to keep it. It may delete it when the disk is full, and " +
      "Safari does so after a week of use without a visit here. Export it now and then.";
}

function draw() {
  drawStates();
  findAll("[data-other-work]").forEach(drawOthers);
  findAll("[data-persistence]").forEach(drawPersistence);
}

findAll("[data-transfer]").forEach(addTransfer);
noteRewrittenBlocks();
watch(draw);
draw();
