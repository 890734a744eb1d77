// The files of a published model: fetching them, checking them, and keeping them in the browser.
// A file streams through the check into the store, so half a file or a wrong one is never kept.
import { bytesToHex, sha256 } from "./sha256.js";

/**
 * @typedef {{name: string, size: number, sha256: string, url: string}} Published One file.
 *
 * @typedef {object} Model As docs/publish/weights.py describes it.
 * @property {string} repository
 * @property {string} title
 * @property {Published[]} files
 * @property {string[]} stages Those that compute its answer.
 * @property {string[]} languages Those that it translates into. An assistant has none.
 *
 * @typedef {object} Transfer
 * @property {AbortSignal} signal Cancel.
 * @property {(bytes: number) => void} advance
 */

const STALLED = 30_000; // milliseconds without a byte, after which we give up
const SPARE = 10e6; // bytes that we leave in the store for the reader's work

/** The browser will not keep a file. */
export class StoreError extends Error {}

/** @type {Map<string, Blob>} By its hash, a file from disk that the browser would not keep. */
const borrowed = new Map();

/**
 * @param {string} name
 * @returns {Promise<Model>}
 */
export async function describe(name) {
  const response = await fetch(new URL("models.json", import.meta.url), { cache: "no-cache" });
  return (await response.json())[name];
}

const cacheOf = (/** @type {Model} */ model) => `tinyattn/${model.repository}`;
const keyOf = (/** @type {Published} */ file) => `/${file.sha256}`;

/**
 * Those of the model's files that are here, by name. They stay on the disk until they are read.
 * @param {Model} model
 */
export async function kept(model) {
  /** @type {Record<string, Blob>} */
  const found = {};
  for (const file of model.files) {
    const blob = borrowed.get(file.sha256) ?? (await stored(model, file).catch(() => null));
    if (blob?.size === file.size) found[file.name] = blob;
  }
  return found;
}

/**
 * @param {Model} model
 * @param {Published} file
 */
async function stored(model, file) {
  return (await caches.match(keyOf(file), { cacheName: cacheOf(model) }))?.blob();
}

export const isBorrowed = (/** @type {Published} */ file) => borrowed.has(file.sha256);

/** @param {Model} model */
export async function remove(model) {
  for (const file of model.files) borrowed.delete(file.sha256);
  await self.caches?.delete(cacheOf(model)).catch(() => {}); // a refused store holds nothing
}

/**
 * @param {Model} model
 * @param {Published} file
 * @param {Transfer} transfer
 */
export async function download(model, file, { signal, advance }) {
  const cache = await openWithRoom(model, file);
  const { host } = new URL(file.url);
  const stall = new AbortController();
  let timer = 0;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stall.abort(), STALLED);
  };
  const because = (/** @type {string} */ cause) =>
    stall.signal.aborted ? `Nothing arrived from ${host} for ${STALLED / 1000} seconds.` : cause;

  try {
    wait();
    const response = await fetch(file.url, {
      signal: AbortSignal.any([signal, stall.signal]),
      referrerPolicy: "no-referrer",
      credentials: "omit",
      cache: "no-store", // or the browser would keep a second copy
    }).catch(() => {
      throw new Error(because(`${host} could not be reached.`));
    });
    if (!response.ok || !response.body) {
      throw new Error(`${host} answered ${response.status} for ${file.name}.`);
    }
    await pour(response.body, file, cache, {
      signal,
      advance: (bytes) => {
        wait();
        advance(bytes);
      },
      cut: () => because(`The connection was cut during ${file.name}.`),
      wrong: `What arrived as ${file.name} is not the published file, so it was not kept.`,
    });
  } finally {
    clearTimeout(timer);
    stall.abort(); // ends a download that the store has refused
  }
}

/**
 * Takes a file from the reader's disk. If it cannot be kept, it is used from where it is.
 * @param {Model} model
 * @param {Published} file
 * @param {File} chosen
 * @param {Transfer} transfer
 */
export async function adopt(model, file, chosen, transfer) {
  const cut = () => `${chosen.name} could not be read.`;
  const how = { ...transfer, cut, wrong: `${chosen.name} differs from the published file.` };
  try {
    await pour(chosen.stream(), file, await openWithRoom(model, file), how);
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    await pour(chosen.stream(), file, null, how);
    borrowed.set(file.sha256, chosen);
  }
}

/**
 * @param {Model} model
 * @param {Published} file
 */
async function openWithRoom(model, file) {
  if (!isSecureContext) throw new StoreError("A page without HTTPS cannot keep large files.");
  const opening = Promise.all([caches.open(cacheOf(model)), navigator.storage.estimate()]);
  const [cache, { quota = Infinity, usage = 0 }] = await opening.catch(refused);
  if (usage + file.size + SPARE > quota) refused(new DOMException("", "QuotaExceededError"));
  return cache;
}

/**
 * @param {Error} error
 * @returns {never}
 */
function refused(error) {
  throw new StoreError(
    error.name === "QuotaExceededError"
      ? "This browser has no room for the files. Free some space on your disk."
      : "This browser refuses to keep the files. A private window may do that.",
  );
}

/**
 * Checks the file, and puts it into the cache if there is one.
 * @param {ReadableStream<Uint8Array>} source
 * @param {Published} file
 * @param {Cache | null} cache
 * @param {Transfer & {cut: () => string, wrong: string}} how With the messages for two failures.
 */
async function pour(source, file, cache, { signal, advance, cut, wrong }) {
  const [reader, hash] = [source.getReader(), sha256.create()];
  let size = 0;
  /** @type {unknown} The cache would report only that the stream has failed. */
  let failure;

  async function next() {
    const { value } = await reader.read().catch(() => Promise.reject(new Error(cut())));
    signal.throwIfAborted();
    if (!value && size < file.size) throw new Error(`${wrong} It is too short.`);
    size += value?.length ?? 0;
    if (size > file.size) throw new Error(wrong);
    if (value) hash.update(value);
    else if (bytesToHex(hash.digest()) !== file.sha256) throw new Error(wrong);
    advance(size);
    return value;
  }
  const checked = new ReadableStream({
    async pull(controller) {
      try {
        const value = await next();
        if (value) controller.enqueue(value);
        else controller.close();
      } catch (error) {
        failure = error;
        controller.error(error);
      }
    },
  });
  const poured = cache?.put(keyOf(file), new Response(checked));
  await (poured ?? checked.pipeTo(new WritableStream())).catch((error) =>
    failure ? Promise.reject(failure) : refused(error),
  );
}
