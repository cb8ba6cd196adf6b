// The cross-hair, and the readout beside it.

import { hzIn, hzPerPixel } from "./axis.js";
import { labelsAt } from "./band_plan.js";
import { element, showText } from "./dom.js";
import {
  clamp, clockText, dateAndClock, durationText, frequencyText, levelText,
} from "./format.js";
import { columnsOf, greatestColumns } from "./rows.js";
import { excuseOf, gapsOf } from "./waterfall.js";

/**
 * @typedef {import("./plot.js").Plot} Plot
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {{x: number, y: number, isTouch?: boolean}} Point On the canvas.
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
  let top = point.y - height - 12;
  // A narrow spectrum has no room for it beside a peak, so it keeps to the waterfall.
  if ((point.isTouch || canvas.clientWidth < 600) && top < waterfall.y) {
    top = Math.max(waterfall.y + 4, point.y + 24);
  }
  readout.style.top = `${clamp(top, 0, canvas.clientHeight - height)}px`;
}

/**
 * Of the lines that share that pixel, the one that it shows.
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y From the waterfall's top.
 */
export function placeAt({ places, axis, unit }, x, y) {
  return places.filter((place) => place.y <= y && y < place.y + place.height)
    .map((place) => ({ ...place, db: columnsOf(place.line, axis)[x] }))
    .sort((a, b) =>
      Number(b.line.unit === unit) - Number(a.line.unit === unit) || Number(b.db > a.db) - 0.5)[0];
}

/** @type {(db: number, unit: string) => string} */
const reading = (db, unit) => (db === -Infinity ? "not observed" : levelText(db, unit));

/**
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 */
function readingOfWaterfall(scene, x, y) {
  const place = placeAt(scene, x, y);
  const needsDate = scene.settings.end !== null || scene.time.span > 3600;
  /** @type {(time: number, decimals: number) => string} */
  const when = (time, decimals) => `${(needsDate ? dateAndClock : clockText)(time, decimals)} UTC`;
  if (!place) {
    const gap = gapsOf(scene).find((one) => one.y <= y && y < one.end);
    return [...(gap ? [`Gap: ${gap.text}`] : []), when(scene.time.timeAt(y + 0.5), 0)];
  }
  const { line, db, isPartial } = place;
  const seconds = line.end_s - line.time_s;
  return [
    db === -Infinity ? excuseOf(line, scene) || "not observed" : levelText(db, line.unit),
    seconds < 0.5 ? when(line.time_s, 3) : `${when(line.time_s, 0)}, for ${durationText(seconds)}`,
    ...(isPartial ? [`observed for only ${durationText(line.observed_s)}`] : []),
    ...(line.gap ? [line.gap] : []),
  ];
}

/**
 * @param {Plot} plot
 * @param {Scene} scene
 * @param {Point} point
 */
function readingAt({ spectrum, waterfall }, scene, point) {
  const x = Math.floor(point.x - spectrum.x);
  const y = Math.floor(point.y - waterfall.y);
  const { axis, unit } = scene;
  const panel = axis.panelAt(x);
  if (!panel || y >= waterfall.height) return [];
  const hz = hzIn(panel, x + 0.5);
  /** @type {(lines: import("./protocol.js").Line[], name: string) => string[]} */
  const other = (lines, name) =>
    (lines.length ? [`${reading(greatestColumns(lines, axis)[x], unit)} ${name}`] : []);
  const levels = y >= 0 ? readingOfWaterfall(scene, x, y) : [
    reading(scene.columns[x], unit), ...other(scene.held, "held"), ...other(scene.stored, "stored"),
  ];
  return [frequencyText(hz, hzPerPixel(panel)), ...levels, ...labelsAt(scene.bandPlan, hz)];
}
