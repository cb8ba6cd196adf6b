// The trace, the max hold and the peak's marker.

import { clamp, frequencyText, levelText } from "./format.js";
import { columnsOf } from "./rows.js";
import { withColourMap, yOf } from "./scales.js";
import { theme, within, write } from "./theme.js";

/**
 * @typedef {import("./plot.js").Scene} Scene
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./theme.js").Box} Box
 */

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
export function drawSpectrum(pen, box, scene) {
  within(pen, box, () => {
    pen.lineJoin = "round";
    pen.globalAlpha = scene.stale ? 0.35 : 1;
    if (scene.held.length) {
      pen.strokeStyle = theme.hold;
      pen.stroke(outline(box, scene, heldColumns(scene), false));
    }
    const columns = columnsOf(scene.row, scene.axis);
    pen.save();
    pen.globalAlpha *= 0.75;
    pen.fillStyle = withColourMap(pen.createLinearGradient(0, box.y + box.height, 0, box.y));
    pen.fill(outline(box, scene, columns, true));
    pen.restore();
    pen.strokeStyle = theme.trace;
    pen.stroke(outline(box, scene, columns, false));
  });
  drawPeak(pen, box, scene);
}

/** @param {Scene} scene */
export const heldColumns = ({ held, axis }) =>
  held.map((row) => columnsOf(row, axis))
    .reduce((most, columns) => most.map((db, x) => Math.max(db, columns[x])));

/**
 * @param {Box} box
 * @param {Scene} scene
 * @param {Float32Array} columns
 * @param {boolean} closed Whether it goes down to the bottom at the ends of each panel.
 */
function outline(box, { axis, levels }, columns, closed) {
  const path = new Path2D();
  const below = box.y + box.height + 2;
  const y = (/** @type {number} */ x) => clamp(yOf(box, levels, columns[x]), box.y - 2, below);
  for (const panel of axis.panels) {
    const end = panel.x + panel.width;
    path.moveTo(box.x + panel.x, closed ? below : y(panel.x));
    for (let x = panel.x; x < end; x++) path.lineTo(box.x + x + 0.5, y(x));
    if (closed) path.lineTo(box.x + end, below);
  }
  return path;
}

/**
 * The peak and its column, unless the view has moved off it since the daemon found it.
 * @param {Scene} scene
 */
export function peakOf({ row: { peak, bands, unit }, axis }) {
  const extent = peak && axis.extentOf(peak.hz, peak.hz);
  if (!peak || !extent) return null;
  const text = `${frequencyText(peak.hz, bands[0].step)}   ${levelText(peak.db, unit)}`;
  return { x: extent.x, db: peak.db, text };
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
function drawPeak(pen, box, scene) {
  const peak = peakOf(scene);
  if (!peak) return;
  const x = box.x + peak.x;
  const y = clamp(yOf(box, scene.levels, peak.db), box.y + 8, box.y + box.height) - 4;
  pen.fillStyle = theme.text;
  pen.fill(new Path2D(`M${x} ${y} l-4.5 -8 h9 z`));
  const width = pen.measureText(peak.text).width + 10;
  const fitsRight = x + 8 + width <= box.x + box.width;
  const left = Math.max(fitsRight ? x + 8 : x - 8 - width, box.x);
  pen.fillStyle = `${theme.plot}d0`;
  pen.fillRect(left, y - 13, width, 16);
  write(pen, peak.text, left + 5, y - 4, "left", theme.text);
}
