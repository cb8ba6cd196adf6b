// The cross-hair, and the readout beside it.

import { hzIn, hzPerPixel } from "./axis.js";
import { element, showText } from "./dom.js";
import { clamp, clockText, frequencyText, levelText } from "./format.js";
import { columnsOf } from "./rows.js";
import { heldColumns } from "./spectrum.js";
import { gapText } from "./waterfall.js";

/**
 * @typedef {import("./plot.js").Plot} Plot
 * @typedef {import("./plot.js").Scene} Scene
 * @typedef {{x: number, y: number}} Point On the canvas.
 */

/**
 * @param {Plot} plot
 * @param {Scene | null} scene
 * @param {Point | null} point
 */
export function drawCursor(plot, scene, point) {
  const readout = element("readout");
  const lines = scene && point ? readingAt(plot, scene, point) : [];
  showText(readout, lines.join("\n"));
  if (!point || !lines.length) return;

  const { pen, spectrum, waterfall, canvas } = plot;
  pen.fillStyle = "#ffffff70";
  for (const box of [spectrum, waterfall]) pen.fillRect(Math.floor(point.x), box.y, 1, box.height);
  if (point.y >= waterfall.y) pen.fillRect(waterfall.x, Math.floor(point.y), waterfall.width, 1);

  const { offsetWidth: width, offsetHeight: height } = readout;
  const fitsRight = point.x + 14 + width < canvas.clientWidth;
  readout.style.left = `${Math.max(fitsRight ? point.x + 14 : point.x - 14 - width, 0)}px`;
  readout.style.top = `${clamp(point.y - height - 12, 0, canvas.clientHeight - height)}px`;
}

/**
 * @param {Plot} plot
 * @param {Scene} scene
 * @param {Point} point
 */
function readingAt({ spectrum, waterfall }, scene, point) {
  const x = Math.floor(point.x - spectrum.x);
  const y = point.y - waterfall.y;
  const panel = scene.axis.panelAt(x);
  if (!panel || y >= waterfall.height) return [];
  const frequency = frequencyText(hzIn(panel, x + 0.5), hzPerPixel(panel));
  const level = (/** @type {Float32Array} */ columns) =>
    columns[x] === -Infinity ? "not observed" : levelText(columns[x], scene.row.unit);
  if (y < 0) {
    const held = scene.held.length ? [`${level(heldColumns(scene))} held`] : [];
    return [frequency, level(columnsOf(scene.row, scene.axis)), ...held];
  }
  const place = scene.places.find((one) => y < one.y + one.height + one.gapHeight);
  if (!place) return [frequency];
  if (y >= place.y + place.height) return [frequency, `Gap: ${gapText(place)}`];
  const { row } = place.line;
  return [frequency, level(columnsOf(row, scene.axis)), `${clockText(row.time_s, 3)} UTC`];
}
