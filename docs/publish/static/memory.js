// Saves and restores Python's whole state, which is one array of bytes in WebAssembly.
// So nothing that code has done can outlast a restore: no variable, no change to a module,
// and no step of a random generator.

const PAGE = 16_384; // numbers of four bytes
const ZEROS = new Int32Array(PAGE);

/**
 * @typedef {Int32Array[]} Snapshot the memory, cut into pages
 * @typedef {{HEAP32: Int32Array, _sbrk: (growth: number) => number}} Machine Emscripten's module
 */

/**
 * A page that has not changed since `earlier` is shared with it, which saves most of the room.
 * @param {Machine} machine
 * @param {Snapshot} earlier
 * @returns {Snapshot}
 */
export function snapshot(machine, earlier = []) {
  const used = (machine._sbrk(0) >>> 0) / 4;
  return Array.from({ length: Math.ceil(used / PAGE) }, (_, i) => {
    const page = machine.HEAP32.subarray(i * PAGE, (i + 1) * PAGE);
    return [earlier[i], ZEROS].find((other) => other && isEqual(page, other)) ?? page.slice();
  });
}

/**
 * @param {Machine} machine
 * @param {Snapshot} pages
 */
export function restore(machine, pages) {
  for (const [i, page] of pages.entries()) machine.HEAP32.set(page, i * PAGE);
}

/**
 * @param {Int32Array} a
 * @param {Int32Array} b
 */
function isEqual(a, b) {
  for (let i = 0; i < PAGE; i++) {
    if (a[i] !== b[i]) return false;
  }
  return true;
}
