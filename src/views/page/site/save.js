// Saving the picture, and the numbers in it.

import { decimalsFor, isoTime } from "./format.js";
import { cellsIn, levelAt, stripAt } from "./rows.js";

/** @typedef {import("./plot.js").Scene} Scene */

/**
 * @param {Blob} blob
 * @param {Scene} scene
 * @param {string} extension
 */
function download(blob, { row }, extension) {
  const link = document.createElement("a");
  const time = isoTime(row.time_s).replace(/[-:]|\.\d+/g, "");
  link.download = `spectrad-${row.pipeline}-${time}.${extension}`;
  link.href = URL.createObjectURL(blob);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function savePng(canvas, scene) {
  canvas.toBlob((blob) => blob && download(blob, scene, "png"));
}

/**
 * A spreadsheet would take some names for formulas, even in quotes.
 * @param {string} text
 */
function textField(text) {
  const inert = /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
  return /^[\w.:'/-]*$/.test(inert) ? inert : `"${inert.replace(/"/g, '""')}"`;
}

/**
 * The centre and width of each cell in view, as finely as the daemon sent them.
 * @param {Scene} scene
 */
function cellsInView({ row, axis }) {
  return axis.panels.flatMap((panel) => {
    const covering = row.strips.filter(
      (strip) => strip.low <= panel.low + strip.width && strip.high >= panel.high - strip.width,
    );
    const strip = covering.pop() || stripAt(row, (panel.low + panel.high) / 2);
    if (!strip) return [];
    const [first, end] = cellsIn(strip, panel);
    return Array.from(strip.centibels.subarray(first, end), (centibels, i) => {
      const low = strip.low + (first + i) * strip.width;
      const width = Math.min(strip.width, strip.high - low);
      return { hz: low + width / 2, width, db: centibels / 100 };
    });
  });
}

/** @param {Scene} scene */
export function saveCsv(scene) {
  const { row, held, node } = scene;
  const decimals = Math.max(decimalsFor(row.bands[0].step / 1000), 3);
  const about = [row.unit, isoTime(row.time_s), node, row.pipeline, row.trace].map(textField);
  const heading = ["frequency_hz", "width_hz", "level", ...(held.length ? ["max_hold"] : [])];
  const lines = cellsInView(scene).map(({ hz, width, db }) => {
    const most = held.length ? [Math.max(db, ...held.map((part) => levelAt(part, hz)))] : [];
    const levels = [db, ...most].map((level) => level.toFixed(2));
    return [hz.toFixed(decimals), width.toFixed(decimals), ...levels, ...about];
  });
  const table = [[...heading, "unit", "time", "node", "pipeline", "trace"], ...lines];
  const text = table.map((fields) => `${fields.join()}\r\n`).join("");
  download(new Blob([text], { type: "text/csv" }), scene, "csv");
}
