// Python runs in this worker, so that the page stays alive and can stop it.
import { loadPyodide } from "../python/pyodide.mjs";

const here = (name) => new URL(name, import.meta.url);

async function fetched(name) {
  const response = await fetch(here(name));
  if (!response.ok) throw new Error(`Cannot load ${name} (${response.status}).`);
  return response;
}

async function start() {
  const packages = ["numpy", "tinyattn"].map((name) => fetched(`../python/${name}.zip`));
  const python = await loadPyodide({ indexURL: here("../python/").href });
  for (const response of await Promise.all(packages)) {
    python.unpackArchive(await response.arrayBuffer(), "wheel");
  }
  for (const name of ["freeing.py", "runner.py"]) {
    python.FS.writeFile(name, await (await fetched(name)).text());
  }
  python.pyimport("freeing");
  return python.pyimport("runner").answer;
}

const started = start();
started.catch(() => {}); // the first request reports it

onmessage = async ({ data }) => {
  try {
    const answer = await started;
    postMessage({ ready: true });
    const show = (printed) => postMessage({ printed });
    postMessage({ answer: JSON.parse(answer(JSON.stringify(data), show)) });
  } catch (error) {
    const why = error instanceof RangeError ? "Calls or objects are nested too deeply." : error.message;
    postMessage({ answer: { error: `Python had to stop. ${why}`, broken: true } });
  }
};
