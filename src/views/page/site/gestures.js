// The mouse, fingers and the keyboard, on the plot.

import { element } from "./dom.js";
import { clamp } from "./format.js";
import { peakOf } from "./spectrum.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./plot.js").Plot} Plot
 */

/**
 * One pointer drags, and two pinch.
 * @param {Plot} plot
 * @param {Session} session
 */
export function followPointers(plot, session) {
  const { canvas } = plot;
  /** @type {Map<number, number>} The column of each pointer that is down. */
  const down = new Map();
  const column = (/** @type {MouseEvent} */ event) => event.offsetX - plot.spectrum.x;
  const point = (/** @type {MouseEvent} */ event) =>
    session.pointAt(down.size > 1 ? null : { x: event.offsetX, y: event.offsetY });
  const grip = () => {
    const [left, right] = [Math.min(...down.values()), Math.max(...down.values())];
    return { middle: (left + right) / 2, spread: Math.max(right - left, 20) };
  };

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, column(event));
    point(event);
  };
  canvas.onpointermove = (event) => {
    point(event);
    if (!down.has(event.pointerId)) return;
    const before = grip();
    down.set(event.pointerId, column(event));
    const after = grip();
    session.move(before.middle, after.middle, after.spread / before.spread);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => down.delete(event.pointerId);
  // A finger's readout stays, since the finger hid it.
  canvas.onpointerleave = (event) => event.pointerType === "mouse" && session.pointAt(null);
  canvas.ondblclick = (event) => session.move(column(event), column(event), 4);
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    // A touchpad's pinch comes as small turns of the wheel, with Ctrl.
    const turns = clamp((event.deltaY * pixels) / (event.ctrlKey ? 80 : 240), -1, 1);
    session.move(column(event), column(event) - event.deltaX * pixels, 2 ** -turns);
  }, { passive: false });
}

/**
 * @param {Plot} plot
 * @param {Session} session
 * @returns {{[key: string]: () => void}}
 */
function keyActions(plot, session) {
  const press = (/** @type {string} */ id) => () => element(id).click();
  const pan = (/** @type {number} */ share) => () => session.move(session.width * share, 0, 1);
  const zoom = (/** @type {number} */ factor) => () => {
    const x = session.cursor ? session.cursor.x - plot.spectrum.x : session.width / 2;
    session.move(x, x, factor);
  };
  const nudge = (/** @type {number} */ across, /** @type {number} */ down) => () => {
    const { spectrum: box, waterfall } = plot;
    const { x, y } = session.cursor || { x: box.x + box.width / 2, y: box.y + box.height };
    session.pointAt({
      x: clamp(x + across, box.x, box.x + box.width - 1),
      y: clamp(y + down, box.y + box.height, waterfall.y + waterfall.height - 1),
    });
  };
  const toPeak = () => {
    const scene = session.scene(0);
    const peak = scene && peakOf(scene);
    const box = plot.spectrum;
    if (peak) session.pointAt({ x: box.x + peak.x, y: box.y + box.height });
  };
  return {
    "arrowleft": pan(-0.1),
    "arrowright": pan(0.1),
    "shift arrowleft": nudge(-1, 0),
    "shift arrowright": nudge(1, 0),
    "shift arrowup": nudge(0, -2),
    "shift arrowdown": nudge(0, 2),
    "+": zoom(2),
    "=": zoom(2),
    "-": zoom(0.5),
    "0": press("zoom-all"),
    "p": toPeak,
    "h": press("hold"),
    "a": press("auto"),
    " ": press("pause"),
    "?": press("help-open"),
    "escape": () => session.pointAt(null),
  };
}

/**
 * @param {Plot} plot
 * @param {Session} session
 */
export function followKeys(plot, session) {
  const actions = keyActions(plot, session);
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.altKey || event.metaKey || !(target instanceof Element)) return;
    if (target.closest("input, select, dialog")) return;
    if (key === " " && target.closest("button")) return;
    const name = key.toLowerCase();
    const action = (event.shiftKey && actions[`shift ${name}`]) || actions[name];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
