// How the chosen word's weights and context were computed, step by step.

const coloured = (role, ...text) => element("span", { class: role }, ...text);

// A stripe for each number, darker as it is larger, and the first numbers themselves.
function vector(numbers, role, largest = largestOf([numbers])) {
  const canvas = element("canvas", { width: numbers.length, height: 1 });
  const pen = canvas.getContext("2d");
  const [positive, negative] = [colour(role), colour("faint")];
  numbers.forEach((x, i) => {
    pen.fillStyle = x < 0 ? negative : positive;
    pen.globalAlpha = Math.sqrt(Math.abs(x) / (largest || 1));
    pen.fillRect(i, 0, 1, 1);
  });
  const first = [...numbers.slice(0, 2)].map(fixed).join(" ") + (numbers.length > 2 ? " …" : "");
  const title = [...numbers].map(fixed).join(" ");
  return element("span", { class: `vector ${role}`, title }, canvas, element("span", {}, first));
}

const largestOf = (lists) => Math.max(...lists.map((list) => Math.max(...list.map(Math.abs))));

// On one scale, so that the rows can be compared.
function vectors(lists, role, largest = largestOf(lists)) {
  return lists.map((list) => vector(list, role, largest));
}

// What the score adds up, for one key. Other scores are shown by their result alone.
const TERMS = {
  product: { name: "qᵢ kᵢ", total: "qᵀ k", of: (q, k) => k.map((x, i) => q[i] * x) },
  additive: {
    name: "vᵢ tanh(W q + U h)ᵢ",
    of: (q, k, v) => k.map((x, i) => at(v)[i] * Math.tanh(q[i] + x)),
  },
};

function obstacle() {
  if (!view().computations.length) {
    const others = DATA.views.filter((v) => v.computations.length).map((v) => v.name);
    return others.length ? `It is shown for these maps: ${others.join(", ")}.` : DATA.missing;
  }
  if (!isLatest()) return "It is shown for the saved model. Move the slider to its end.";
  if (state.head === MEAN) return "Choose one head to see it.";
  return state.row === NONE ? "Click a word to see how its weights are computed." : null;
}

function drawComputation() {
  const [section, reason] = [get("computation"), obstacle()];
  section.hidden = reason === "" || !["lines", "grid"].includes(state.panel);
  if (section.hidden) return;
  if (reason) {
    return section.replaceChildren(element("h2", {}, "The computation"), element("p", {}, reason));
  }

  const { layer, head, row } = state;
  const layerData = view().computations[layer];
  const each = (array) => view().columns.map((_, j) => [...at(array, head, j)]);
  const query = [...at(layerData.queries, head, row)];
  const [keys, values] = [each(layerData.keys), each(layerData.values)];
  const mask = [...at(layerData.mask, head, row)];
  const weights = [...at(view().weights, layer, head, row)];
  const shares = values.map((value, j) => value.map((x) => weights[j] * x));
  const context = values[0].map((_, i) => sum(shares.map((share) => share[i])));
  const isHard = view().windows && !view().centres;
  const isAdditive = layerData.terms === "additive";

  const columns = [["word", view().columns.map((_, j) => label(view().columns, [j]))]];
  if (layerData.formula !== "e = W q") {
    columns.push([coloured("key", isAdditive ? "key U h" : "key k"), vectors(keys, "key")]);
  }
  const kind = TERMS[layerData.terms];
  if (kind) {
    const terms = keys.map((key) => kind.of(query, key, layerData.v));
    columns.push([kind.name, vectors(terms, "line")]);
    if (kind.total) columns.push([kind.total, terms.map(sum)]);
  }
  columns.push(
    ["score e", [...at(layerData.scores, head, row)]],
    ["mask", mask.map((kept) => (kept ? "keep" : "hide"))],
    ["weight a", weights],
    [coloured("value", "value"), vectors(values, "value")],
    [coloured("value", "a × value"), vectors(shares, "value", largestOf(values))],
  );
  const rows = weights.map((_, j) => columns.map(([, cells]) => cells[j]));
  const work = table(columns.map(([heading]) => heading), rows);
  const place = columns.findIndex(([heading]) => heading === "weight a");
  weights.forEach((w, j) => (work.rows[j + 1].cells[place].style.background = background(w)));

  const step = (...parts) => element("li", {}, ...parts);
  section.replaceChildren(
    element("h2", {}, "The computation for the token “", label(view().rows, [row]), "”"),
    element(
      "ol",
      {},
      step("Its ", coloured("query", isAdditive ? "query, as W q," : "query q"),
           ` has ${query.length} numbers: `, vector(query, "query")),
      step("Each word's ", coloured("key", "key"), ` gets a score: ${layerData.formula}.`),
      step(mask.every(Boolean) ? "The mask hides no word." : "The mask hides some words, which get the weight 0."),
      step(layerData.is_softmax
        ? "The softmax turns the scores into weights: a = exp(e) / Σ exp(e)."
        : "The weights a come from a softmax of the scores and a further term, such as local-p's Gaussian."),
      step("The ", coloured("value", "context"), " is the sum of a × value: ",
           vector(context, "value", largestOf(values)),
           isHard ? ". But hard attention goes on with the outlined word's value alone." : ""),
    ),
    element("div", { class: "scrolling", tabindex: 0, role: "group", "aria-label": "Each word's numbers" }, work),
    element("p", { class: "faint" }, "A stripe is one number: coloured if it is positive, and grey if it is negative."),
  );
}
