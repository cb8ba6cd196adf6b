// Merging rows, and fitting them to pixels. Both go by maximum, as the daemon does.

import { xIn } from "./axis.js";
import { clamp } from "./format.js";

/**
 * @typedef {import("./protocol.js").Row} Row
 * @typedef {import("./protocol.js").Strip} Strip
 */

/** @type {(a: Row, b: Row) => boolean} */
export const sameBands = (a, b) => JSON.stringify(a.bands) === JSON.stringify(b.bands);

/** @type {(a: Row, b: Row) => boolean} */
export const sameCells = (a, b) =>
  a.strips.length === b.strips.length &&
  a.strips.every(({ low, high, width }, i) =>
    low === b.strips[i].low && high === b.strips[i].high && width === b.strips[i].width);

/**
 * Of two rows that have the same cells. It has the time of the first.
 * @type {(first: Row, second: Row) => Row}
 */
export const merged = (first, second) => ({
  ...first,
  spectra: first.spectra + second.spectra,
  strips: first.strips.map((strip, i) => ({
    ...strip,
    centibels: strip.centibels.map((level, j) => Math.max(level, second.strips[i].centibels[j])),
  })),
});

/** @type {(row: Row) => Row} */
export const withoutDetail = (row) => ({ ...row, strips: row.strips.slice(0, row.bands.length) });

/**
 * The finest strip that has that frequency.
 * @param {Row} row
 * @param {number} hz
 */
export const stripAt = (row, hz) =>
  row.strips.filter((strip) => strip.low <= hz && hz < strip.high).pop();

/**
 * In dB, or -Infinity outside the row's bands.
 * @param {Row} row
 * @param {number} hz
 */
export function levelAt(row, hz) {
  const strip = stripAt(row, hz);
  return strip ? strip.centibels[Math.floor((hz - strip.low) / strip.width)] / 100 : -Infinity;
}

/**
 * The indices of the first cell that a panel shows, and of the one after its last.
 * @param {Strip} strip
 * @param {import("./axis.js").Panel} panel
 */
export function cellsIn(strip, panel) {
  const index = (/** @type {number} */ hz) =>
    clamp((hz - strip.low) / strip.width, 0, strip.centibels.length);
  return [Math.floor(index(panel.low) + 1e-6), Math.ceil(index(panel.high) - 1e-6)];
}

/**
 * The level in dB of each column of pixels, or -Infinity where the row has none.
 * @param {Row} row
 * @param {import("./axis.js").Axis} axis
 */
export function columnsOf(row, axis) {
  const columns = new Float32Array(axis.width).fill(-Infinity);
  for (const panel of axis.panels) {
    for (const strip of row.strips) {
      if (strip.low < panel.high && strip.high > panel.low) spread(strip, panel, columns);
    }
  }
  return columns;
}

/**
 * Takes the place of any coarser strip. Every cell gets at least one column.
 * @param {Strip} strip
 * @param {import("./axis.js").Panel} panel
 * @param {Float32Array} columns
 */
function spread(strip, panel, columns) {
  const inPanel = (/** @type {number} */ x) => clamp(x, panel.x, panel.x + panel.width);
  const [origin, limit] = [xIn(panel, strip.low), xIn(panel, strip.high)];
  const pitch = xIn(panel, strip.low + strip.width) - origin;
  columns.fill(-Infinity, Math.round(inPanel(origin)), Math.round(inPanel(limit)));
  const [firstCell, endCell] = cellsIn(strip, panel);
  for (let cell = firstCell; cell < endCell; cell++) {
    const left = inPanel(origin + cell * pitch);
    const right = inPanel(Math.min(origin + (cell + 1) * pitch, limit));
    let [x, end] = [Math.round(left), Math.round(right)];
    if (x >= end) {
      x = Math.min(Math.floor((left + right) / 2), panel.x + panel.width - 1);
      end = x + 1;
    }
    const db = strip.centibels[cell] / 100;
    for (; x < end; x++) if (db > columns[x]) columns[x] = db;
  }
}
