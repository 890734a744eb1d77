// Reading DATA, which page.py puts above this: its arrays, and its words.

const BLOCKS = document.querySelectorAll("script.array");
const TYPES = { f4: Float32Array, f8: Float64Array, i4: Int32Array, u1: Uint8Array };

// The numbers at array[i][j]..., in one flat list. An array is decoded at its first use.
function at(array, ...index) {
  if (!array.numbers) {
    const text = atob(BLOCKS[array.block].textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    array.numbers = new TYPES[array.type](bytes.buffer);
  }
  let [start, size] = [0, array.numbers.length];
  index.forEach((i, axis) => {
    size /= array.shape[axis];
    start += i * size;
  });
  return array.numbers.subarray(start, start + size);
}

const hasPieces = (view) => [...view.rows, ...view.columns].some((x) => x.includes("▁"));

// A piece goes on with the word before it, unless it has "▁" or is punctuation.
function goesOn(before, piece) {
  const letter = /[\p{L}\p{M}\p{N}'’]/u;
  return letter.test(piece[0] ?? "") && (before === "▁" || letter.test(before.at(-1) ?? ""));
}

// What a picture has a row or a column for: each token, or each word's tokens.
function groupsOf(tokens) {
  const groups = [];
  tokens.forEach((token, i) => {
    if (state.join && i > 0 && goesOn(tokens[i - 1], token)) groups.at(-1).push(i);
    else groups.push([i]);
  });
  return groups;
}

function label(tokens, group) {
  const parts = group.map((i) => tokens[i]);
  const text = state.join ? parts.join("").replace(/^▁(?=.)/u, "") : parts[0];
  if (!parts.some((part) => view().unknown.includes(part))) return element("bdi", {}, text);
  return element("bdi", { class: "unknown" }, `${text} (?)`);
}

// The weights of the chosen moment of training, (layers, heads, rows, columns).
const allWeights = () => view().earlier[state.moment]?.[1] ?? view().weights;

// The chosen layer's weights, by groups. A word gets what its pieces get together, and
// gives the mean of what they give.
function weightsOf(rows, columns, layer = state.layer, head = state.head) {
  const all = allWeights();
  const heads = head === MEAN ? range(all.shape[1]) : [head];
  const lists = heads.flatMap((h) => rows.map((row) => at(all, layer, h, row)));
  const total = (group) => sum(lists.map((list) => sum(group.map((j) => list[j]))));
  return columns.map((group) => total(group) / lists.length);
}

// From 0 to 1, on the view's colour scale.
function shadeOf(weight) {
  const [low, high] = view().limits;
  return clamp((weight - low) / (high - low), 0, 1);
}

const background = (weight) => `rgb(var(--shade) / ${shadeOf(weight)})`;
const isLatest = () => state.moment === view().earlier.length;
const hasCentre = () => view().centres && isLatest() && !state.join; // local attention's p

// Whether local or hard attention read that column for that row.
function isRead(rows, columns) {
  if (!view().windows || !isLatest()) return false;
  return rows.some((row) => {
    const [first, last] = at(view().windows, row);
    return columns.some((column) => first <= column && column <= last);
  });
}
