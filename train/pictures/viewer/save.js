// Saving what is shown. Every panel is boxes, words, lines and small images, so one
// function can copy any of them into an SVG file, from where the browser has put them.

function copyOf(node, origin) {
  if (node.nodeType === Node.TEXT_NODE) return copyOfText(node, origin);
  const [style, box] = [getComputedStyle(node), node.getBoundingClientRect()];
  const { width, height } = box;
  const [x, y] = [box.x - origin.x, box.y - origin.y];

  if (node.tagName === "svg") {
    const marks = [...node.children].map((mark) => {
      const { stroke, strokeWidth, fill } = getComputedStyle(mark);
      return filled(mark.cloneNode(), { stroke, "stroke-width": strokeWidth, fill }, []);
    });
    return [shape("svg", { x, y, width, height, overflow: "visible" }, ...marks)];
  }
  const copies = [];
  const outline = node.matches(".read") ? colour("mark")
    : parseFloat(style.borderRightWidth) ? style.borderRightColor : "none";
  const [red, green, blue, alpha = 1] = style.backgroundColor.match(/[\d.]+/g);
  if (alpha > 0 || outline !== "none") {
    const paint = { fill: `rgb(${red},${green},${blue})`, "fill-opacity": alpha, stroke: outline };
    copies.push(shape("rect", { x, y, width, height, ...paint }));
  }
  if (node.tagName === "CANVAS") {
    const look = { preserveAspectRatio: "none", style: "image-rendering: pixelated" };
    copies.push(shape("image", { x, y, width, height, href: node.toDataURL(), ...look }));
  }
  return [...copies, ...[...node.childNodes].flatMap((child) => copyOf(child, origin))];
}

// A paragraph may be broken into lines, so it is copied word by word.
function copyOfText(node, origin) {
  const style = getComputedStyle(node.parentNode);
  const parts = node.parentNode.tagName === "P" ? /\S+/g : /.+/gsu;
  return [...node.data.matchAll(parts)].map((found) => {
    const extent = new Range();
    extent.setStart(node, found.index);
    extent.setEnd(node, found.index + found[0].length);
    const box = extent.getBoundingClientRect();
    const [x, y] = [box.x + box.width / 2 - origin.x, box.y + box.height / 2 - origin.y];
    const turn = style.writingMode.startsWith("vertical") ? -90 : 0;
    const look = {
      transform: `translate(${x} ${y}) rotate(${turn})`, dy: ".35em", fill: style.color,
      "font-size": style.fontSize, "font-weight": style.fontWeight,
      "text-decoration": node.parentNode.closest("li.dropped") ? "line-through" : "none",
    };
    return shape("text", look, found[0].replace(/\p{Cc}/gu, "�")); // XML allows none
  });
}

function asSvg() {
  const [picture, shown] = [get("picture"), get("shown")];
  const scrolled = [shown.scrollLeft, shown.scrollTop];
  picture.classList.add("saving"); // so that nothing is scrolled out of sight
  const box = picture.getBoundingClientRect();
  const copies = copyOf(picture, { x: box.x - 8, y: box.y - 8 });
  picture.classList.remove("saving");
  shown.scrollTo(...scrolled);

  const size = { width: Math.ceil(box.width) + 16, height: Math.ceil(box.height) + 16 };
  const svg = shape("svg", { ...size, "font-family": "sans-serif", "text-anchor": "middle" });
  svg.append(shape("rect", { ...size, fill: colour("paper") }));
  for (const copy of copies) svg.append(copy);
  return new XMLSerializer().serializeToString(svg);
}

function download(blob, name) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

function saveSvg() {
  download(new Blob([asSvg()], { type: "image/svg+xml" }), "attention.svg");
}

async function savePng() {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(asSvg().toWellFormed())}`;
  await image.decode();
  const scale = Math.min(2, 8000 / Math.max(image.width, image.height)); // a canvas has limits
  const canvas = element("canvas", { width: scale * image.width, height: scale * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(blob, "attention.png"));
}
