// Fetches Python's files, with progress. Every way of failing becomes a plain message.

const FOLDER = new URL("../python/", import.meta.url);
const STALLED = 20_000; // milliseconds without a byte, after which we give up

// We set the types ourselves, because many servers know no type for these endings.
/** @type {Record<string, string>} */
const TYPES = { mjs: "text/javascript", wasm: "application/wasm" };

/**
 * @param {(arrived: number, total: number) => void} onProgress is told numbers of bytes
 * @returns {Promise<Record<string, Blob>>} the files by name
 */
export async function downloadPython(onProgress) {
  const list = await download("files.json", "", () => {});
  /** @type {[string, {size: number, checksum: number}][]} */
  const files = Object.entries(await new Response(list).json());
  const total = files.reduce((sum, [, { size }]) => sum + size, 0);
  let arrived = 0;

  const downloads = files.map(async ([name, { size, checksum }]) => {
    // The checksum is in the address, so that no cache gives an older release's file.
    const blob = await download(name, `?v=${checksum}`, (bytes) => {
      arrived += bytes;
      onProgress(arrived, total);
    });
    if (blob.size !== size)
      throw new Error(`The server sent ${blob.size} bytes for ${name}, and not ${size}.`);
    return [name, blob];
  });
  return Object.fromEntries(await Promise.all(downloads));
}

// One timer for all the files, since a server may send them one after another.
const stall = new AbortController();
let timer = 0;

/**
 * @param {string} name
 * @param {string} version
 * @param {(bytes: number) => void} onBytes
 */
async function download(name, version, onBytes) {
  const restartTimer = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stall.abort(), STALLED);
  };
  const failure = (/** @type {string} */ cause) => {
    throw new Error(
      stall.signal.aborted ? `Nothing arrived for ${STALLED / 1000} seconds.` : cause,
    );
  };

  restartTimer();
  const address = new URL(name + version, FOLDER);
  const response = await fetch(address, { signal: stall.signal, cache: "no-cache" }).catch(() =>
    failure("The server could not be reached."),
  );
  if (!response.ok || !response.body)
    throw new Error(`The server answered ${response.status} for ${name}.`);

  const [reader, parts] = [response.body.getReader(), /** @type {BlobPart[]} */ ([])];
  while (true) {
    const { value } = await reader
      .read()
      .catch(() => failure(`The connection was cut during ${name}.`));
    if (!value) return new Blob(parts, { type: TYPES[name.replace(/.*\./, "")] });
    parts.push(value);
    onBytes(value.length);
    restartTimer();
  }
}
