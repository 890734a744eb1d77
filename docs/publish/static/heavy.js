// Asking Python to run a published model, which takes most of the memory that a tab can have.
import { isBusy } from "./controls.js";
import { ask, restart } from "./python.js";

const ADVICE = "Close other tabs and programs, or use a larger computer. Your work is safe.";
const NO_MEMORY = `There was not enough memory. A model needs over 1 GB. ${ADVICE}`;
const RUNNING = `tinyattn model running in ${location.pathname}`;

const otherTabs = new BroadcastChannel("tinyattn memory");
let holdsModel = false;

// A phone ends a page that takes too much memory, and the page cannot say so. This note
// outlives it, and is removed in every other case.
function note(/** @type {boolean} */ isRunning) {
  try {
    const was = RUNNING in sessionStorage;
    if (isRunning) sessionStorage.setItem(RUNNING, "");
    else sessionStorage.removeItem(RUNNING);
    return was;
  } catch {
    return false; // the browser refuses all storage
  }
}

/** What to tell the reader about the last visit, if anything. */
export const lastVisit = note(false)
  ? `This page ended while a model was running, probably for lack of memory. ${ADVICE}`
  : "";

/** Python never gives memory back, so we end it. */
function release() {
  if (holdsModel) restart();
  holdsModel = false;
  note(false);
}

otherTabs.onmessage = () => isBusy || release();
addEventListener("pagehide", release); // a browser keeps the page alive for Back

/** @import { Answer, Listener } from "./python.js" */

/** @type {{done: Promise<Answer>, say: Listener["say"]} | null} */
let starting = null;
let hasAsked = false;

/** Lets Python start while the reader types. That is half of the wait for a first answer. */
export function startPython() {
  if (hasAsked || isBusy) return;
  hasAsked = true;
  const done = ask(["talking.start"], { say: (status) => starting?.say(status), print() {} });
  starting = { done, say() {} };
  done.then(() => {
    starting = null;
  });
}

/** @type {typeof ask} */
export async function askWithModel(request, listener, options) {
  hasAsked = true;
  if (starting) {
    starting.say = listener.say;
    listener.say("Starting Python...");
    const answer = await starting.done;
    if (answer.stopped) return answer;
  }
  otherTabs.postMessage("I need the memory.");
  holdsModel = true;
  note(true);
  const answer = await ask(request, listener, options);
  note(false);
  if (!/MemoryError|out of memory|allocation failed|not allocate/i.test(answer.error ?? "")) {
    return answer;
  }
  release();
  return { ...answer, error: `${NO_MEMORY}\n\n${answer.error}` };
}
