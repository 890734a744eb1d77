// Python runs in this worker, so that the page stays alive. python.js is the other side.
import { downloadPython } from "./download.js";
import { restore, snapshot } from "./memory.js";

const SIGINT = 2;
const SIGUSR1 = 10;
const LOOK_EVERY = 200; // milliseconds between two looks at the running line and at Stop

/** @type {import("./memory.js").Snapshot[]} a fresh Python, and then one after each block */
const states = [];
/** @type {string | undefined} that of the last request */
let lastSession;

// Python asks for a signal very often while it runs. We answer from time to time with
// SIGUSR1, at which runner.py reports its line, and after Stop always with SIGINT.
const watch = { lifeline: "", stopping: false, nextLook: Infinity };
const signals = {
  get 0() {
    if (watch.stopping) return SIGINT;
    if (Date.now() < watch.nextLook) return 0;
    watch.nextLook = Date.now() + LOOK_EVERY;
    return SIGUSR1;
  },
  set 0(_) {},
};

// runner.py writes its messages to the file /dev/page. Each write is one message, in JSON.
const device = {
  /** @type {(stream: unknown, memory: Int8Array, start: number, length: number) => number} */
  write(_, memory, start, length) {
    const message = JSON.parse(new TextDecoder().decode(memory.slice(start, start + length)));
    if (message.finished) Object.assign(watch, { stopping: false, nextLook: Infinity });
    else postMessage(message);
    if (message.looking) watch.stopping = isRevoked(watch.lifeline);
    return length;
  },
};

// A busy worker gets no messages, and shared memory needs headers that a static host does
// not send. So the page says Stop by revoking the address of a blob, which we can test.
function isRevoked(/** @type {string} */ address) {
  const request = new XMLHttpRequest();
  try {
    request.open("GET", address, false);
    request.send();
    return request.status !== 200;
  } catch {
    return true;
  }
}

async function start() {
  const files = await downloadPython((arrived, total) =>
    postMessage({ download: { arrived, total } }),
  );
  const load = (/** @type {string} */ name) => import(URL.createObjectURL(files[name]));
  const [{ loadPyodide }, machine] = await Promise.all([
    load("pyodide.mjs"),
    load("pyodide.asm.mjs"),
  ]);

  self.fetch = async (address) => new Response(files[String(address).replace(/.*\//, "")]); // for Pyodide
  const python = await loadPyodide({
    indexURL: new URL("../python/", import.meta.url).href,
    createPyodideModule: machine.default,
    env: { PYTHONHASHSEED: "0", PYTHONBREAKPOINT: "0" }, // as the command line's grader has
  });
  for (const name of ["numpy.zip", "tinyattn.zip"]) {
    python.unpackArchive(await files[name].arrayBuffer(), "wheel");
  }
  python.FS.mkdir("/files");
  python.FS.registerDevice(python.FS.makedev(99, 0), device);
  python.FS.mkdev("/dev/page", python.FS.makedev(99, 0));
  python.setInterruptBuffer(signals);

  // A restore does not change JavaScript's side, so the two languages must not hold each
  // other's objects. We keep this one function for ever, and only text passes between them.
  python.runPython("import freeing, runner; runner.prepare()");
  const answer = python.runPython("runner.answer");
  states[0] = snapshot(python._module);
  return { python, answer };
}

const started = start();
started.catch(() => {}); // the first request reports it

/** @param {{request: unknown[], lifeline: string} & import("./python.js").Options} job */
async function perform({ request, lifeline, after = 0, keep, session, files = {} }) {
  const { python, answer } = await started;
  postMessage({ ready: true });
  if (!session || session !== lastSession) restore(python._module, states[after]);
  lastSession = session;

  const blobs = Object.entries(files).map(([name, data]) => ({ name, data }));
  python.FS.mount(python.FS.filesystems.WORKERFS, { blobs }, "/files");
  Object.assign(watch, { lifeline, nextLook: Date.now() });
  const result = JSON.parse(answer(JSON.stringify(request)));
  python.FS.unmount("/files");

  if (keep && !result.error) states[after + 1] = snapshot(python._module, states[after]);
  return result;
}

self.onmessage = async ({ data }) => {
  try {
    postMessage({ answer: await perform(data) });
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    const why = error instanceof RangeError ? "Calls or objects are nested too deeply." : message;
    postMessage({ broken: why });
  }
};
