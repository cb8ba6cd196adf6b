// The trace, the max hold, the stored trace and the peak's marker.

import { hzPerPixel } from "./axis.js";
import { clamp, frequencyText, levelText } from "./format.js";
import { greatestAt, greatestColumns, stripAt } from "./rows.js";
import { withColourMap, yOf } from "./scales.js";
import { tag, theme, within, write } from "./theme.js";

/**
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./theme.js").Box} Box
 */

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
export function drawSpectrum(pen, box, scene) {
  const { columns, axis } = scene;
  within(pen, box, () => {
    pen.lineJoin = "round";
    pen.globalAlpha = scene.stale ? 0.35 : 1;
    pen.save();
    pen.globalAlpha *= 0.75;
    pen.fillStyle = withColourMap(pen.createLinearGradient(0, box.y + box.height, 0, box.y));
    pen.fill(outline(box, scene, columns, true));
    pen.restore();
    for (const name of /** @type {("stored" | "held")[]} */ (["stored", "held"])) {
      if (!scene[name].length) continue;
      pen.strokeStyle = name === "held" ? theme.hold : theme.stored;
      pen.stroke(outline(box, scene, greatestColumns(scene[name], axis), false));
    }
    pen.strokeStyle = theme.trace;
    pen.stroke(outline(box, scene, columns, false));
  });
  if (scene.title) write(pen, scene.title, box.x, box.y - 11, "left", theme.text);
  drawPeak(pen, box, scene);
}

/**
 * It breaks where nothing was observed.
 * @param {Box} box
 * @param {Scene} scene
 * @param {Float32Array} columns
 * @param {boolean} closed Whether it goes down to the bottom at each break.
 */
function outline(box, { levels }, columns, closed) {
  const path = new Path2D();
  const below = box.y + box.height + 2;
  const has = (/** @type {number} */ x) => columns[x] > -Infinity;
  columns.forEach((db, x) => {
    if (!has(x)) return;
    const y = clamp(yOf(box, levels, db), box.y - 2, below);
    if (!has(x - 1)) path.moveTo(box.x + x, closed ? below : y);
    path.lineTo(box.x + x + 0.5, y);
    if (closed && !has(x + 1)) path.lineTo(box.x + x + 1, below);
  });
  return path;
}

/**
 * The strongest of those columns, and its frequency as nearly as that is known.
 * @param {Scene} scene
 */
export function peakOf({ rows, columns, axis, unit }, from = 0, to = columns.length) {
  const part = columns.subarray(Math.max(from, 0), Math.max(to, 0));
  const db = part.reduce((most, level) => Math.max(most, level), -Infinity);
  if (db === -Infinity) return null;
  const tops = [...part.keys()].filter((i) => part[i] === db).map((i) => i + Math.max(from, 0));
  /** @param {number} hz The column of the top that is nearest, and how far off that is. */
  const topAt = (hz) => {
    const { x } = axis.extentOf(hz, hz) || { x: Infinity };
    return tops.map((top) => ({ x: top, off: Math.abs(top + 0.5 - x) }))
      .reduce((best, one) => (one.off < best.off ? one : best));
  };
  const panel = axis.panelAt(tops[0]) || axis.panels[0];
  const found = (/** @type {number} */ hz, /** @type {number} */ resolution) =>
    ({ x: topAt(hz).x, hz, db, text: `${frequencyText(hz, resolution)}   ${levelText(db, unit)}` });
  for (const { peak } of rows) {
    const isIt = peak && Math.abs(peak.db - db) < 0.011 && topAt(peak.hz).off < 2;
    if (peak && isIt) return found(peak.hz, axis.bands[0].step);
  }
  // The daemon has named no bin there, so it is the middle of the strongest cell.
  const cells = [-0.5, 0, 0.25, 0.5, 0.75, 1, 1.5].flatMap((share) => rows.flatMap((row) => {
    const hz = axis.hzAt(tops[0] + share);
    const strip = stripAt(row, hz);
    if (!strip) return [];
    const middle = strip.low + (Math.floor((hz - strip.low) / strip.width) + 0.5) * strip.width;
    return Math.abs(greatestAt([row], hz) - db) < 0.001 ? [{ middle, width: strip.width }] : [];
  }));
  const { middle, width } = cells[0] || { middle: axis.hzAt(tops[0] + 0.5), width: 0 };
  return found(middle, width || hzPerPixel(panel));
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
function drawPeak(pen, box, scene) {
  const peak = peakOf(scene);
  if (!peak) return;
  const x = box.x + peak.x + 0.5;
  const y = clamp(yOf(box, scene.levels, peak.db), box.y + 17, box.y + box.height) - 4;
  pen.fillStyle = theme.bright;
  pen.fill(new Path2D(`M${x} ${y} l-4.5 -8 h9 z`));
  const width = pen.measureText(peak.text).width + 10;
  const fitsRight = x + 8 + width <= box.x + box.width;
  const fitsLeft = x - 8 - width >= box.x;
  // On a phone it may fit on neither side, and then goes above.
  const left = fitsRight ? x + 8 : fitsLeft ? x - 8 - width : x - width / 2;
  const above = fitsRight || fitsLeft ? 5 : 17;
  tag(pen, peak.text, clamp(left, box.x, box.x + box.width - width), y - above);
}
