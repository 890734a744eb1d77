// The page's side of the worker: one request at a time, which Stop can end.

let worker = null;
let finish = null; // ends the request that is running

// The blocks that this Python has run, each with the code that it had then.
export const done = new Map();

export function stop(why = "Stopped.") {
  worker?.terminate();
  worker = null;
  done.clear();
  finish?.({ error: why });
}

// `request` names a function of runner.py, and then its arguments.
export function ask(request, panel) {
  if (!worker) panel.say("Loading Python. The first time, that is about 18 MB...");
  worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve) => {
    finish = resolve;
    worker.onerror = () => stop("Python did not load. Check your connection, and try again.");
    worker.onmessage = ({ data }) => {
      if (data.ready) panel.say("Running...");
      if (data.printed) panel.print(data.printed);
      if (data.answer?.broken) stop(data.answer.error);
      else if (data.answer) resolve(data.answer);
    };
    worker.postMessage(request);
  });
}
