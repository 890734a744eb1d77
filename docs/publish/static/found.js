// Opens a search result at the place that was found. Sphinx itself only marks the words.
import { find, findAll } from "./dom.js";

// Sphinx passes the words on in the browser's storage, where only the first result that is
// opened finds them. In a result's address, they are there for every result.
const results = find("#search-results");
if (results) {
  // The glossary comes first, because it explains a term and links to the term's chapter.
  Reflect.get(window, "Scorer").score = (/** @type {any[]} */ [page, , , , score]) =>
    score + (page === "book/glossary" ? 20 : 0);
  new MutationObserver(() => {
    for (const link of results.querySelectorAll("a")) {
      const address = new URL(link.href);
      address.searchParams.set("highlight", new URLSearchParams(location.search).get("q") ?? "");
      link.href = address.href;
    }
  }).observe(results, { childList: true, subtree: true });
}

// Sphinx marks the words a moment after the page has loaded.
const observer = new MutationObserver(showBestPassage);
if (!results && !location.hash) {
  observer.observe(find("article"), { childList: true, subtree: true });
  showBestPassage();
}

function showBestPassage() {
  const marks = findAll("article .highlighted");
  if (!marks.length) return;
  observer.disconnect();
  const passages = marks.map((mark) => mark.closest("p, td, h1, h2, h3, .line") ?? mark);
  const best = passages.reduce((a, b) => (relevance(b) > relevance(a) ? b : a));
  best.scrollIntoView({ block: "center", behavior: "instant" });
}

/**
 * The number of different words found. A term's definition, which is in italics, wins a tie.
 * @param {Element} passage
 */
function relevance(passage) {
  const words = findAll(".highlighted", passage).map((mark) => mark.textContent?.toLowerCase());
  const defines = find("em .highlighted, .nf .highlighted, .nc .highlighted", passage);
  return new Set(words).size + (defines ? 0.5 : 0);
}
