// The beam search as a tree, with a column for each step.

const GAP = 26; // pixels between two steps
const PITCH = 30; // and from one branch down to the next

// The branches that lead to this one, from the first step on.
function pathTo(step, branch) {
  const path = [branch];
  for (let t = step; t > 0; t--) path.unshift(DATA.tree.steps[t - 1][path[0].parent]);
  return path;
}

// The finished translations, the best first. They are ranked by log p per token.
function finished() {
  const ends = DATA.tree.steps.flatMap((branches, step) =>
    branches
      .filter((branch) => branch.fate === "ended")
      .map((end) => ({ path: pathTo(step, end), logP: end.log_p, score: end.log_p / (step + 1) })),
  );
  return ends.sort((a, b) => b.score - a.score);
}

function verdict(ends) {
  const likeliest = Math.max(...ends.map((end) => end.logP));
  if (ends.length === 1) return "Only one translation was finished.";
  const rule = "The first wins because it has the highest log p per token. ";
  return rule + (ends[0].logP === likeliest
    ? "It is also the likeliest as a whole."
    : "A shorter one is likelier as a whole, but every added token lowers log p, so that is no fair test.");
}

function beamPanel() {
  const { steps, beam } = DATA.tree;
  const ends = finished();
  const won = new Set(ends[0].path);
  const widths = steps.map((step) => 58 + 8 * Math.max(...step.map((b) => b.token.length)));
  const lefts = widths.map((_, t) => sum(widths.slice(0, t)) + GAP * t);
  const size = { width: lefts.at(-1) + widths.at(-1), height: PITCH * Math.max(...steps.map((s) => s.length)) };
  const edges = shape("svg", { ...size, "aria-hidden": true });
  const tree = element("div", { id: "tree" }, edges);
  tree.style.cssText = `width: ${size.width}px; height: ${size.height}px`;

  steps.forEach((branches, t) => {
    const items = branches.map((branch, i) => {
      const kind = `${branch.fate} ${won.has(branch) ? "won" : ""}`;
      if (t > 0) {
        const from = { x1: lefts[t] - GAP, y1: PITCH * branch.parent + 12 };
        edges.append(shape("line", { class: kind, ...from, x2: lefts[t], y2: PITCH * i + 12 }));
      }
      const title = `${branch.fate}: ${pathTo(t, branch).map((b) => b.token).join(" ")}`;
      const item = element("li", { class: kind, title }, element("bdi", {}, branch.token));
      item.append(element("span", { class: "number" }, fixed(branch.log_p)));
      item.style.cssText = `left: ${lefts[t]}px; top: ${PITCH * i}px; width: ${widths[t]}px`;
      return item;
    });
    tree.append(element("ol", { "aria-label": `Step ${t + 1}` }, ...items));
  });

  const rows = ends.map(({ path, logP, score }) => [
    element("bdi", {}, path.map((branch) => branch.token).join(" ")),
    logP, String(path.length), score,
  ]);
  const ranking = table(["finished translation", "log p", "tokens", "log p per token"], rows);
  const node = element("div", {}, tree, element("p", {}, verdict(ends)), ranking);
  const mark = () => (get("said").textContent =
    `The beam has ${beam} places, and a finished translation keeps its place. ` +
    "At each step, the likeliest candidates fill the others.");
  return { node, mark };
}
