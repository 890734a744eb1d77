// On the page of a stage whose demo reads a published model: its files, and Run with them.
import { addConsent } from "./consent.js";
import { find } from "./dom.js";
import { askWithModel, lastVisit } from "./heavy.js";
import { ask } from "./python.js";
import { kept } from "./weights.js";

const NEEDS_FILES = "This demo needs the files below. Get them, and press Run again.";

const holder = find("[data-demo-of]");
const adding = holder && addConsent(holder, holder.dataset.demoOf ?? "", holder.dataset.only);
if (lastVisit) adding?.then((consent) => consent?.controls.show({ error: lastVisit }));

/**
 * As `ask`, but a demo can read the files that are kept. It runs without them too, up to
 * the line that needs them.
 * @param {unknown[]} request
 * @param {import("./python.js").Listener} listener
 * @returns {Promise<import("./python.js").Answer>}
 */
export async function askWithFiles(request, listener) {
  const [name, ...stageAndWork] = request;
  if (name !== "run_stage" || !holder) return ask(request, listener);
  const consent = await adding;
  if (!consent) return { error: holder.textContent };

  const demo = ["talking.run_demo", ...stageAndWork, consent.model.repository];
  const answer = await askWithModel(demo, listener, { files: await kept(consent.model) });
  if (!answer.needs_files) return answer;
  consent.lead();
  return { error: NEEDS_FILES };
}
