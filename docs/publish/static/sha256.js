// The site's builder bundles this file with the library. The browser's own SHA-256 takes only
// a whole file at once, and a model's file is too large for that.
export { sha256 } from "@noble/hashes/sha2.js";
export { bytesToHex } from "@noble/hashes/utils.js";
