// Export and import of all the reader's work. Python writes and reads the zip, with the same
// code as on the command line: train/track/archive.py.
import { download } from "./dom.js";
import { merged } from "./piece.js";
import { ask } from "./python.js";
import { change, everything, read } from "./store.js";

/** @import { Controls } from "./controls.js" */
/** @import { Piece } from "./piece.js" */

const ARCHIVE = "tinyattn.train.track.archive";

/** @param {Controls} controls */
export async function exportAll(controls) {
  controls.clear();
  const answer = await ask([`${ARCHIVE}.export_for_page`, everything()], controls);
  if (!controls.show(answer)) return;
  download(
    answer.name,
    Uint8Array.from(atob(answer.zip), (byte) => byte.charCodeAt(0)),
  );
  controls.say(`Exported as ${answer.name}.`);
}

/**
 * Nothing is lost: of two texts, the newer is used and the other becomes an earlier version.
 * @param {Controls} controls
 * @param {File[]} chosen
 */
export async function importAll(controls, chosen) {
  controls.clear();
  const files = Object.fromEntries(chosen.map((file) => [file.name, file]));
  const paths = chosen.map((file) => `/files/${file.name}`);
  const answer = await ask([`${ARCHIVE}.import_for_page`, paths], controls, { files });
  if (answer.error) {
    controls.show({ error: (answer.message ?? answer.error).replaceAll("/files/", "") });
    controls.say("Nothing was imported.");
    return;
  }
  const pieces = Object.entries(/** @type {Record<string, Piece>} */ (answer.pieces));
  for (const [key, theirs] of pieces) {
    const ours = read(key);
    change(key, (piece) => merged(piece, theirs));
    if (ours.text === null || theirs.text === null || ours.text === theirs.text) continue;
    const isKept = read(key).text === ours.text;
    const outcome = isKept ? "the code here is newer, and stays" : "the imported code is used";
    controls.print(`${key}: ${outcome}. The other is under Versions.\n`);
  }
  for (const note of answer.notes) controls.print(`${note.replaceAll("/files/", "")}\n`);
  controls.say(`Imported ${pieces.length} ${pieces.length === 1 ? "piece" : "pieces"} of work.`);
}
