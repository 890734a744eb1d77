// Runs child.py in Pyodide. sandbox.py explains what this process may and may not do.
import { loadPyodide } from "../pyodide.mjs";

const [task, library] = Deno.args;
const options = {
  indexURL: Deno.cwd(),
  jsglobals: {}, // so `import js` gives Python nothing of Deno's
  env: { PYTHONHASHSEED: "0", PYTHONBREAKPOINT: "0" },
};

if (task === "snapshot") {
  // Starting Python takes seconds, but restoring a copy of its memory does not.
  const python = await loadPyodide({ ...options, _makeSnapshot: true });
  python.runPython(`
import argparse, concurrent.futures.thread, csv, dataclasses, difflib, fractions, gzip
import html, importlib.resources, json, logging, pickle, platform, runpy, secrets, shlex
import subprocess, sysconfig, tarfile, tempfile, urllib.request, xml.etree.ElementTree`);
  Deno.writeFileSync(`${library}/snapshot`, python.makeMemorySnapshot());
  Deno.exit();
}

const snapshot = Deno.readFileSync(`${library}/snapshot`);
const python = await loadPyodide({ ...options, _loadSnapshot: snapshot });
python.mountNodeFS("/numpy", `${Deno.cwd()}/numpy`);
python.mountNodeFS("/library", `${Deno.cwd()}/${library}`);
python.runPython(`
import os, sys
os.system = lambda command: 1  # it fails, as Deno's refusal would end Python
sys.path += ["/numpy", "/library"]
sys.dont_write_bytecode = ${task === "grade" ? "True" : "False"}
import freeing, numpy.random, tinyattn.train.track.comparing`);

// Python looks at this buffer often, and takes a 2 in it for the signal SIGINT.
let deadline = Infinity;
python.setInterruptBuffer({
  get 0() { return Date.now() > deadline ? ((deadline = Infinity), 2) : 0; },
  set 0(_) {},
});
python.setStdin({ read: (bytes) => Deno.stdin.readSync(bytes) ?? 0 });
python.setStdout({ write: (bytes) => Deno.stdout.writeSync(bytes) });

// These are all that Deno can store without a permission.
for (const name of ["caches", "localStorage"]) delete globalThis[name];

if (task === "grade") {
  const { serve } = python.pyimport("tinyattn.train.exercises.child");
  try {
    serve((seconds) => { deadline = Date.now() + 1000 * seconds; });
  } catch (error) {
    console.log(error.message);
  }
}
Deno.exit();
