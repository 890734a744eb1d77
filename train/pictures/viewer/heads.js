// Every layer and head as a small map, in their own order or by one link's weight.
import { at } from "./data.js";
import { choose, state, view } from "./state.js";
import { colour, element, fixed, focusChoice, get, penOf, range } from "./tools.js";
import { allWeights, hint, weightsOf } from "./weights.js";
import { label, layout } from "./words.js";

/** @param {number} layer @param {number} head */
function smallMap(layer, head) {
  const [, , height, width] = view().weights.shape;
  const image = new ImageData(width, height);
  const [low, high] = view().limits;
  at(allWeights(), layer, head).forEach((weight, i) => {
    image.data[4 * i + 3] = 255 * Math.sqrt((weight - low) / (high - low));
  });
  const pen = penOf(element("canvas", { width, height }));
  pen.putImageData(image, 0, 0);
  pen.globalCompositeOperation = "source-in"; // colours it, and keeps each pixel's strength
  pen.fillStyle = colour("line");
  pen.fillRect(0, 0, width, height);
  return pen.canvas;
}

/** @param {string} panel The one in which a head opens. */
export function headsPanel(panel) {
  const [layers, heads] = view().weights.shape;
  const tiles = range(layers * heads).map((i) => {
    const [layer, head] = [Math.floor(i / heads), i % heads];
    const [l, h] = [layer + view().first[0], head + view().first[1]];
    const number = element("div", { class: "link" });
    const button = element("button", { title: `Layer ${l}, head ${h}` });
    button.append(smallMap(layer, head), element("div", {}, `L${l} H${h}`), number);
    button.onclick = () => {
      choose({ layer, head, panel });
      focusChoice();
    };
    return { layer, head, button, number, weight: 0 };
  });
  const node = element("div", { id: "heads" });
  node.style.gridTemplateColumns = `repeat(${heads}, max-content)`;

  function mark() {
    const { rows, columns, row, column } = layout();
    const [from, to] = [rows[Math.max(row, 0)], columns[column]];
    for (const tile of tiles) {
      const isChosen = tile.layer === state.layer && tile.head === state.head;
      [tile.weight] = weightsOf(from, [to], tile.layer, tile.head);
      tile.number.textContent = state.sort ? fixed(tile.weight) : "";
      tile.button.classList.toggle("chosen", isChosen);
    }
    const order = state.sort ? tiles.toSorted((a, b) => b.weight - a.weight) : tiles;
    node.replaceChildren(...order.map((tile) => tile.button));
    const link = ["“", label(view().rows, from), "” to “", label(view().columns, to), "”"];
    get("said").replaceChildren(
      ...(state.sort ? [`Sorted by the ${view().unit} from `, ...link, ". "] : []),
      "Small weights are drawn more strongly here. ",
      hint("Click a head to open it."),
    );
  }
  return { node, mark };
}
