// Saving the picture, and the numbers in it.

import { decimalsFor, isoTime } from "./format.js";
import { cellsIn, greatestAt, stripAt } from "./rows.js";

/** @typedef {import("./scene.js").Scene} Scene */

/**
 * @param {Blob} blob
 * @param {Scene} scene
 * @param {string} extension
 */
function download(blob, { pipeline, shownTime }, extension) {
  const link = document.createElement("a");
  const time = isoTime(shownTime).replace(/[-:]|\.\d+/g, "");
  link.download = `spectrad-${pipeline}-${time}.${extension}`;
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
 * @param {import("./protocol.js").Line} row
 * @param {import("./axis.js").Axis} axis
 */
function cellsInView(row, axis) {
  return axis.panels.flatMap((panel) => row.bands.flatMap((band) => {
    if (band.low >= panel.high || band.high <= panel.low) return [];
    const [from, to] = [Math.max(band.low, panel.low), Math.min(band.high, panel.high)];
    const covering = row.strips.filter(
      (strip) => strip.low <= from + strip.width && strip.high >= to - strip.width,
    );
    const strip = covering.pop() || stripAt(row, (from + to) / 2);
    if (!strip) return [];
    const [first, end] = cellsIn(strip, panel);
    return Array.from({ length: end - first }, (_, i) => {
      const low = strip.low + (first + i) * strip.width;
      const width = Math.min(strip.width, strip.high - low);
      return { hz: low + width / 2, width };
    });
  }));
}

/**
 * Of the past, several tunings may be in view. Each frequency then has the finest of their cells.
 * @param {Scene} scene
 */
function cellsOfTrace({ rows, axis }) {
  const parts = rows.map((row) => ({ row, cells: cellsInView(row, axis) }))
    .filter(({ cells }) => cells.length)
    .sort((a, b) => a.cells[0].width - b.cells[0].width);
  return parts
    .flatMap(({ cells }, i) =>
      cells.filter(({ hz }) => !parts.slice(0, i).some(({ row }) => stripAt(row, hz))))
    .sort((a, b) => a.hz - b.hz);
}

/** @param {Scene} scene */
export function saveCsv(scene) {
  const { rows, held, node, pipeline, trace, axis } = scene;
  const decimals = Math.max(decimalsFor(axis.bands[0].step / 1000), 3);
  const about = [scene.unit, isoTime(scene.shownTime), node, pipeline, trace].map(textField);
  const heading = ["frequency_hz", "width_hz", "level", ...(held.length ? ["max_hold"] : [])];
  const lines = cellsOfTrace(scene).map(({ hz, width }) => {
    const traces = held.length ? [rows, [...rows, ...held]] : [rows];
    const levels = traces.map((parts) => greatestAt(parts, hz).toFixed(2));
    return [hz.toFixed(decimals), width.toFixed(decimals), ...levels, ...about];
  });
  const table = [[...heading, "unit", "time", "node", "pipeline", "trace"], ...lines];
  const text = table.map((fields) => `${fields.join()}\r\n`).join("");
  download(new Blob([text], { type: "text/csv" }), scene, "csv");
}
