// Every layer and head as a small map, in their own order or by one link's weight.

function smallMap(layer, head, shade) {
  const [, , height, width] = view().weights.shape;
  const image = new ImageData(width, height);
  const [low, high] = view().limits;
  at(allWeights(), layer, head).forEach((weight, i) => {
    image.data.set(shade, 4 * i);
    image.data[4 * i + 3] = 255 * Math.sqrt((weight - low) / (high - low));
  });
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function headsPanel() {
  const [layers, heads] = view().weights.shape;
  const shade = colour("line").trim().match(/\w\w/g).map((hex) => parseInt(hex, 16));
  const tiles = range(layers * heads).map((i) => {
    const [layer, head] = [Math.floor(i / heads), i % heads];
    const [l, h] = [layer + view().first[0], head + view().first[1]];
    const number = element("div", { class: "link" });
    const button = element("button", { title: `Layer ${l}, head ${h}` });
    button.append(smallMap(layer, head, shade), element("div", {}, `L${l} H${h}`), number);
    button.onclick = () => {
      choose({ layer, head, panel: null });
      get("shown").querySelector("[tabindex='0']").focus();
    };
    return { layer, head, button, number };
  });
  const node = element("div", { id: "heads" });
  node.style.gridTemplateColumns = `repeat(${heads}, max-content)`;

  function mark() {
    const { rows, columns, row, column } = layout();
    const link = [rows[Math.max(row, 0)], [columns[column]]];
    for (const tile of tiles) {
      [tile.weight] = weightsOf(...link, tile.layer, tile.head);
      tile.number.textContent = state.sort ? fixed(tile.weight) : "";
      tile.button.classList.toggle("chosen", tile.layer === state.layer && tile.head === state.head);
    }
    const order = state.sort ? tiles.toSorted((a, b) => b.weight - a.weight) : tiles;
    node.replaceChildren(...order.map((tile) => tile.button));
    get("said").textContent = "Click a head to open it. Small weights are drawn more strongly here.";
  }
  return { node, mark };
}
