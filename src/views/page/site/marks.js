// Signals, alarms and named channels, on the spectrum and the waterfall.

import { theme, within, write } from "./theme.js";

/**
 * @typedef {import("./scene.js").Scene} Scene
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
export function drawChannels(pen, box, { channels, axis, title }) {
  let free = box.x + (title ? pen.measureText(title).width + 12 : 0);
  for (const channel of [...channels].sort((a, b) => a.low_hz - b.low_hz)) {
    const extent = axis.extentOf(channel.low_hz, channel.high_hz);
    if (!extent) continue;
    const [x, width] = [box.x + extent.x, Math.max(extent.width, 1)];
    pen.fillStyle = `${theme.channel}1c`;
    pen.fillRect(x, box.y, width, box.height);
    pen.fillStyle = theme.accent;
    pen.fillRect(x, box.y - 2, width, 2);
    const half = pen.measureText(channel.name).width / 2;
    const middle = Math.min(Math.max(x + width / 2, box.x + half), box.x + box.width - half);
    if (middle - half < free) continue;
    write(pen, channel.name, middle, box.y - 11, "center", theme.accent);
    free = middle + half + 8;
  }
}

/**
 * An entry's pixels, with a margin so that its mark does not hide it.
 * @param {import("./protocol.js").Entry} entry
 * @param {import("./axis.js").Axis} axis
 */
function surround({ band }, axis) {
  const extent = band ? axis.extentOf(band.low, band.high) : { x: 0, width: axis.width };
  return extent && { x: Math.round(extent.x) - 3, width: Math.round(extent.width) + 6 };
}

/**
 * Underlines what is on the air now, where it was announced. The mark is faint if the signal has
 * since drifted or faded from there.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
export function markOpenSignals(pen, box, { entries, axis, columns, settings }) {
  if (settings.end !== null) return;
  within(pen, box, () => {
    for (const signal of entries) {
      const extent = signal.current && signal.kind === "signal" && surround(signal, axis);
      if (!extent) continue;
      const levels = columns.subarray(Math.max(extent.x, 0), extent.x + extent.width);
      const isThere = levels.some((db) => db > (signal.db || 0) - FADED_DB);
      pen.fillStyle = isThere ? theme.signal : `${theme.signal}48`;
      pen.fillRect(box.x + extent.x, box.y + box.height - 4, extent.width, 4);
    }
  });
}

/**
 * Frames each signal that has ended, and the chosen entry. Alarms and clips are bars at the right.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
export function markEntries(pen, box, { entries, chosen, axis, time }) {
  for (const entry of entries) {
    const top = Math.max(entry.current ? 0 : time.yOf(entry.end), -4);
    const height = Math.max(Math.min(time.yOf(entry.start), box.height + 4) - top, 1);
    const isChosen = chosen !== null && chosen.key === entry.key;
    if (entry.kind === "alarm" || entry.kind === "clip") {
      const isAlarm = entry.kind === "alarm";
      const y = Math.max(top, 0);
      pen.fillStyle = isAlarm ? theme.alarm : theme.accent;
      const x = box.x + box.width + (isAlarm ? 2 : 6);
      pen.fillRect(x, box.y + y, 3, Math.max(Math.min(top + height, box.height) - y, 2));
    }
    // Zoomed out, frames would bury the specks that they frame.
    const isLegible = entry.kind === "signal" && !entry.current &&
      (entry.end - entry.start) * 4 > time.pixelSeconds;
    const extent = (isChosen || isLegible) && surround(entry, axis);
    if (!extent) continue;
    within(pen, box, () => {
      pen.strokeStyle = isChosen ? theme.trace : `${theme.signal}c0`;
      pen.strokeRect(box.x + extent.x - 0.5, box.y + top - 2.5, extent.width + 1, height + 5);
    });
  }
}
