// Replaces each still picture diagrams/drag-NAME.svg with one that follows a mouse, a finger
// and the arrow keys.
import { SCENES } from "./scenes.js";
import { fixed, placeOf, WIDTH } from "./shapes.js";

/** @import { Figure, Handle } from "./shapes.js" */

const STEPS = 10; // in a unit, so that the value is exactly the one that is printed

/** @param {string} tag @param {Record<string, string>} attributes */
function made(tag, attributes) {
  const element = document.createElement(tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

/** @param {Handle} handle @param {number[]} wanted */
function set(handle, wanted) {
  handle.value = handle.limits.map(([low, high], i) => {
    return Math.min(Math.max(Math.round(wanted[i] * STEPS) / STEPS, low), high);
  });
}

/**
 * Where a key takes a handle, if anywhere.
 * @param {KeyboardEvent} event @param {Handle} handle
 */
function afterKey(event, { value, limits }) {
  const [x, y] = value;
  const step = event.shiftKey ? 1 : 1 / STEPS;
  const isLine = value.length === 1;
  return {
    ArrowLeft: [x - step, y],
    ArrowRight: [x + step, y],
    ArrowDown: isLine ? [x - step] : [x, y - step],
    ArrowUp: isLine ? [x + step] : [x, y + step],
    Home: [limits[0][0], y],
    End: [limits[0][1], y],
  }[event.key];
}

/**
 * An invisible area over the handle's box, and in it a grip over the drawn knob.
 * @param {Figure} figure @param {Handle} handle @param {() => void} redraw
 */
function control(figure, handle, redraw) {
  const [left, top, width, height] = handle.box;
  /** @param {number} part @param {number} whole */
  const percent = (part, whole) => `${(100 * part) / whole}%`;
  const area = made("div", { class: "area" });
  Object.assign(area.style, {
    left: percent(left, WIDTH),
    top: percent(top, figure.height),
    width: percent(width, WIDTH),
    height: percent(height, figure.height),
  });
  const grip = made("div", { role: "slider", tabindex: "0", "aria-label": handle.name });
  [grip.ariaValueMin, grip.ariaValueMax] = handle.limits[0].map(String);
  if (handle.value.length > 1) grip.ariaRoleDescription = "slider for all four arrow keys";
  area.append(grip);

  /** @param {MouseEvent} event */
  function follow({ clientX, clientY }) {
    const box = area.getBoundingClientRect();
    const shares = [(clientX - box.left) / box.width, (box.bottom - clientY) / box.height];
    const wanted = handle.limits.map(([low, high], i) => low + shares[i] * (high - low));
    set(handle, wanted);
    redraw();
  }
  // A finger drags only the grip. Elsewhere it scrolls the page, or taps a new place.
  area.onpointerdown = (event) => {
    if (event.button !== 0 || (event.pointerType === "touch" && event.target !== grip)) return;
    area.setPointerCapture(event.pointerId);
    grip.focus({ preventScroll: true });
    event.preventDefault(); // or the focus would move on, and text would be selected
  };
  area.onpointermove = (event) => area.hasPointerCapture(event.pointerId) && follow(event);
  area.onclick = (event) => event.detail > 0 && follow(event); // 0: there was no pointer
  grip.onkeydown = (event) => {
    const wanted = afterKey(event, handle);
    if (!wanted || event.altKey || event.metaKey) return; // Alt-Left is Back
    event.preventDefault();
    set(handle, wanted);
    redraw();
  };

  function update() {
    const [x, y] = placeOf(handle);
    Object.assign(grip.style, { left: percent(x - left, width), top: percent(y - top, height) });
    grip.ariaValueNow = String(handle.value[0]);
    grip.ariaValueText = `${handle.value.map((x) => fixed(x, 1)).join(", ")}. ${figure.describe()}`;
  }
  return { area, update };
}

/** @param {Figure} figure */
function live(figure) {
  const holder = made("div", { class: "drag-figure" });
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${figure.height}`);
  svg.role = "img";
  const controls = figure.handles.map((handle) => control(figure, handle, redraw));

  function redraw() {
    svg.innerHTML = figure.draw(); // which holds no text of the reader's
    svg.ariaLabel = figure.describe();
    for (const { update } of controls) update();
  }
  redraw();
  holder.append(svg, ...controls.map(({ area }) => area));
  return holder;
}

for (const still of document.querySelectorAll("img")) {
  const scene = SCENES[still.src.match(/\/drag-(\w+)\.svg$/)?.[1] ?? ""];
  if (!scene) continue;
  const figures = made("div", { class: "figures" });
  const reset = made("button", { type: "button" });
  const start = () => figures.replaceChildren(...scene().map(live));
  reset.textContent = "Reset the picture";
  reset.onclick = start;
  start();
  const whole = made("div", { class: "drag", role: "group", "aria-label": still.alt });
  whole.append(figures, reset);
  (still.closest("p") ?? still).replaceWith(whole);
}
