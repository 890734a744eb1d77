// The page's side of Python: one request at a time, which Stop can end.
// Nothing is loaded before the first request.

/**
 * @typedef {{file: string, line: number, code?: string}} Place a line of the reader's code
 *
 * @typedef {object} Listener
 * @property {(status: string) => void} say
 * @property {(text: string) => void} print
 * @property {(told: any) => void} [hear] What Python sends with `tell_page(told=...)`.
 *
 * @typedef {object} Options Without these, a request starts from a fresh Python.
 * @property {number} [after] Start from the state that was kept after so many blocks.
 * @property {boolean} [keep] If it succeeds, keep its state as that after one more block.
 * @property {string} [session] Go on from the last request's state, if that had the same text.
 * @property {Record<string, Blob>} [files] Python can read these in the folder /files.
 *
 * @typedef {{error?: string, stopped?: boolean, where?: Place, pictures?: string[]} & Record<string, any>} Answer
 */

const SLOW = 10_000; // milliseconds, after which the status names the running line
const UNRESPONSIVE = 2_000; // milliseconds after Stop, after which we end Python itself
const FORCED = "Stopped. Python did not answer, so it will start again.";
const RETRY = "Check your connection, and press the button again.";

/** @type {Worker | null} */
let worker = null;
let isLoaded = false;
/** @type {{stop: () => void, end: () => void} | null} the request that is running */
let current = null;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @type {{code: string, result: string}[]} the blocks after which this Python has kept its state */
export const kept = [];

export function stop() {
  current?.stop();
}

export function restart() {
  current?.end();
  discard();
}

function discard() {
  worker?.terminate();
  worker = null;
  isLoaded = false;
  kept.length = 0;
}

/**
 * @param {unknown[]} request a function of runner.py, or any function's full name, and then its arguments
 * @param {Listener} listener
 * @param {Options} options
 * @returns {Promise<Answer>}
 */
export function ask(request, listener, options = {}) {
  const answer = queue.then(
    () => new Promise((resolve) => send(request, listener, options, resolve)),
  );
  queue = Promise.allSettled([answer]);
  return answer;
}

/**
 * @param {unknown[]} request
 * @param {Listener} listener
 * @param {Options} options
 * @param {(answer: Answer) => void} resolve
 */
function send(request, listener, options, resolve) {
  const lifeline = URL.createObjectURL(new Blob(["go on"])); // worker.js explains it
  let nextNote = 0; // the time at which the status next names the running line
  let timer = 0;
  let stopped = false;
  /** @type {Place | undefined} */
  let where;
  let said = "";

  /** A screen reader would read the same status again each time. */
  function say(/** @type {string} */ status) {
    if (status !== said) listener.say(status);
    said = status;
  }

  function finish(/** @type {Answer} */ answer) {
    clearTimeout(timer);
    URL.revokeObjectURL(lifeline);
    current = null;
    const error = where ? `Stopped in ${quoted(where)}` : "Stopped.";
    // A request that ended just before Stop keeps its result.
    resolve(stopped && answer.error ? { error, stopped, where } : { stopped, ...answer });
  }

  /** Ends Python, in whatever state it is. */
  function end(/** @type {Answer} */ answer) {
    const seen = where ? `\nIt was last seen in ${quoted(where)}` : "";
    discard();
    stopped = false;
    finish({ ...answer, error: answer.error + seen, where });
  }

  function fail(/** @type {string} */ why) {
    end({
      error: isLoaded ? `Python had to stop. ${why}` : `Python did not load. ${why} ${RETRY}`,
    });
  }

  const force = () => end({ error: isLoaded ? FORCED : "Stopped.", stopped: true });
  current = {
    end: () => end({ error: "Stopped.", stopped: true }),
    stop() {
      stopped = true;
      URL.revokeObjectURL(lifeline);
      timer ||= setTimeout(force, isLoaded ? UNRESPONSIVE : 0);
    },
  };

  if (!worker) say("Downloading Python...");
  worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.onerror = (event) => fail(event.message ?? "Its script could not be fetched.");
  worker.onmessage = ({ data }) => {
    if (data.download) say(progress(data.download));
    else if (data.ready) {
      [isLoaded, nextNote] = [true, Date.now() + SLOW];
      say("Running...");
    } else if ("where" in data) {
      where = data.where ?? where;
      if (where && Date.now() > nextNote) {
        nextNote = Date.now() + SLOW;
        say(`Still running, now in line ${where.line} of ${where.file}...`);
      }
    } else if ("printed" in data) listener.print(data.printed);
    else if (data.told) listener.hear?.(data.told);
    else if (data.answer) finish(data.answer);
    else fail(data.broken);
  };
  worker.postMessage({ request, lifeline, ...options });
}

/** @param {Place} where */
function quoted({ file, line, code }) {
  return `line ${line} of ${file}:\n    ${code}`;
}

/** @param {{arrived: number, total: number}} bytes */
function progress({ arrived, total }) {
  if (arrived === total) return "Starting Python...";
  return `Downloading Python: ${Math.floor(arrived / 1e6)} of ${Math.ceil(total / 1e6)} MB...`;
}
