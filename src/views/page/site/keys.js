// The keyboard.

import { element } from "./dom.js";
import { clamp } from "./format.js";
import { peakOf } from "./spectrum.js";

/** @typedef {import("./steering.js").Steering} Steering */

/**
 * @param {Steering} steering
 * @returns {{[key: string]: () => void}}
 */
function keyActions(steering) {
  const { session, plot, director } = steering;
  const press = (/** @type {string} */ id) => () => element(id).click();
  const pan = (/** @type {number} */ share) => () =>
    steering.move(session.width / 2, session.width * (0.5 - share), 1);
  const back = (/** @type {number} */ share) => () => steering.travel(session.height * share, 0, 1);
  const nudge = (/** @type {number} */ across, /** @type {number} */ down) => () => {
    const { spectrum: box, waterfall } = plot;
    const { x, y } = session.cursor || { x: box.x + box.width / 2, y: box.y + box.height };
    session.pointAt({
      x: clamp(x + across, box.x, box.x + box.width - 1),
      y: clamp(y + down, box.y + box.height, waterfall.y + waterfall.height - 1),
    });
  };
  const toPeak = () => {
    const peak = director.scene && peakOf(director.scene);
    const box = plot.spectrum;
    if (peak) session.pointAt({ x: box.x + peak.x + 0.5, y: box.y + box.height });
  };
  return {
    "arrowleft": pan(-0.1),
    "arrowright": pan(0.1),
    "arrowdown": back(0.1),
    "arrowup": back(-0.1),
    "pagedown": back(0.8),
    "pageup": back(-0.8),
    "shift arrowleft": nudge(-1, 0),
    "shift arrowright": nudge(1, 0),
    "shift arrowup": nudge(0, -2),
    "shift arrowdown": nudge(0, 2),
    "+": press("zoom-in"),
    "=": press("zoom-in"),
    "-": press("zoom-out"),
    "0": press("zoom-all"),
    "]": press("time-in"),
    "[": press("time-out"),
    "l": press("live"),
    "home": press("live"),
    "p": toPeak,
    "h": press("hold"),
    "a": press("auto"),
    "m": press("add-marker"),
    "b": press("choose-band"),
    "s": press("store"),
    "d": press("over"),
    " ": () => steering.togglePause(),
    "?": press("help-open"),
    "delete": () => session.choose({ markers: [], band: null }),
    "escape": () => {
      session.isChoosingBand = false;
      session.choose({ moment: null });
      session.pointAt(null);
    },
  };
}

/** A control that was worked by a pointer gives the keys back to the picture. */
function returnFocus() {
  let isTyping = false;
  addEventListener("keydown", () => (isTyping = true), true);
  addEventListener("keyup", () => (isTyping = false), true);
  addEventListener("pointerdown", () => (isTyping = false), true);
  addEventListener("click", ({ detail }) => {
    const control = document.activeElement;
    const isButton = control instanceof HTMLElement && control.matches("button, [type=checkbox]");
    if (detail > 0 && control instanceof HTMLElement && isButton) control.blur();
  });
  addEventListener("change", ({ target }) => {
    if (!isTyping && target instanceof HTMLSelectElement) target.blur();
  });
}

/** @param {Steering} steering */
export function followKeys(steering) {
  const actions = keyActions(steering);
  returnFocus();
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    // Many keyboards need AltGr for the brackets.
    const isShortcut = (event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isShortcut || event.metaKey || event.defaultPrevented) return;
    if (!(target instanceof Element) || target.closest("input, select, dialog")) return;
    if (key === " " && target.closest("button")) return;
    if (/^(ArrowUp|ArrowDown|Page|Home)/.test(key) && target.closest("aside")) return;
    const name = key.toLowerCase();
    const action = (event.shiftKey && actions[`shift ${name}`]) || actions[name];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
