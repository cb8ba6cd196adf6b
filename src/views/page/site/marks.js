// Detected signals and named channels, on the spectrum and the waterfall.

import { columnsOf } from "./rows.js";
import { theme, within, write } from "./theme.js";

/**
 * @typedef {import("./plot.js").Scene} Scene
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./theme.js").Box} Box
 */

const FADED_DB = 15;

/**
 * Shades each channel in the box, and names it above where there is room.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
export function drawChannels(pen, box, { channels, axis }) {
  let free = box.x;
  for (const channel of [...channels].sort((a, b) => a.low_hz - b.low_hz)) {
    const extent = axis.extentOf(channel.low_hz, channel.high_hz);
    if (!extent) continue;
    const [x, width] = [box.x + extent.x, Math.max(extent.width, 1)];
    pen.fillStyle = `${theme.channel}1c`;
    pen.fillRect(x, box.y, width, box.height);
    pen.fillStyle = theme.channel;
    pen.fillRect(x, box.y - 2, width, 2);
    const half = pen.measureText(channel.name).width / 2;
    const middle = Math.min(Math.max(x + width / 2, box.x + half), box.x + box.width - half);
    if (middle - half < free) continue;
    write(pen, channel.name, middle, box.y - 11, "center", theme.channel);
    free = middle + half + 8;
  }
}

/**
 * A signal's pixels, with a margin so that its mark does not hide it.
 * @param {import("./protocol.js").Signal} signal
 * @param {import("./axis.js").Axis} axis
 */
function surround({ hz, width }, axis) {
  const extent = axis.extentOf(hz - width / 2, hz + width / 2);
  return extent && { x: Math.round(extent.x) - 3, width: Math.round(extent.width) + 6 };
}

/**
 * Underlines what is on the air now, where it was announced. The mark is faint if the signal has
 * since drifted or faded from there.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
export function markOpenSignals(pen, box, { signals, axis, row }) {
  if (!signals.length) return;
  const columns = columnsOf(row, axis);
  within(pen, box, () => {
    for (const signal of signals) {
      const extent = signal.open && surround(signal, axis);
      if (!extent) continue;
      const levels = columns.subarray(Math.max(extent.x, 0), extent.x + extent.width);
      const isThere = levels.some((db) => db > signal.db - FADED_DB);
      pen.fillStyle = isThere ? theme.signal : `${theme.signal}48`;
      pen.fillRect(box.x + extent.x, box.y + box.height - 4, extent.width, 4);
    }
  });
}

/**
 * Frames each signal that has ended, where it lies in the waterfall.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
export function frameEndedSignals(pen, box, { signals, axis, places, row }) {
  const ofRun = places.filter((place) => place.line.row.run === row.run);
  const placeAt = (/** @type {number} */ time) =>
    ofRun.find((place) => place.line.row.time_s <= time);
  within(pen, box, () => {
    pen.strokeStyle = `${theme.signal}c0`;
    for (const signal of signals) {
      const extent = !signal.open && surround(signal, axis);
      // The margins keep rounding from taking in a neighbouring line.
      const margin = Math.min(signal.duration, row.period_s) / 2;
      const newest = extent && placeAt(signal.start + signal.duration - margin);
      if (!extent || !newest) continue;
      const oldest = placeAt(signal.start + margin) || ofRun[ofRun.length - 1];
      const height = oldest.y + oldest.height - newest.y;
      pen.strokeRect(box.x + extent.x - 0.5, box.y + newest.y - 1.5, extent.width + 1, height + 3);
    }
  });
}
