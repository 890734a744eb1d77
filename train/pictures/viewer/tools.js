// page.py joins these files into one script, in the order that it lists them.
// A user's words only ever enter the page as text nodes, never as markup.

const get = (id) => document.getElementById(id);
const range = (count) => [...Array(count).keys()];
const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function filled(node, attributes, children) {
  for (const name in attributes) node.setAttribute(name, attributes[name]);
  node.append(...children);
  return node;
}

function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return filled(node, attributes, children);
}

// Two decimals. An exact tie, such as 0.125, goes to the even digit, as in NumPy.
function fixed(x) {
  const isTie = Number.isInteger(8 * x) && !Number.isInteger(4 * x);
  return (isTie ? Math.round(50 * x) / 50 : x).toFixed(2);
}

// A table whose first cell in each row is that row's heading. Numbers go to the right.
function table(headings, rows) {
  const kinds = rows[0].map((cell) => (typeof cell === "number" ? "number" : ""));
  const cell = (x, i) =>
    element(i ? "td" : "th", { class: kinds[i] }, typeof x === "number" ? fixed(x) : x);
  const top = headings.map((x, i) => element("th", { class: kinds[i] }, x));
  return element(
    "table",
    { class: "table" },
    element("thead", {}, element("tr", {}, ...top)),
    element("tbody", {}, ...rows.map((row) => element("tr", {}, ...row.map(cell)))),
  );
}
