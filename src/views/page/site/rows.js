// Merging rows, and fitting them to pixels. Both go by maximum, as the daemon does.

import { xIn } from "./axis.js";
import { clamp } from "./format.js";

/**
 * @typedef {import("./protocol.js").Line} Line
 * @typedef {import("./protocol.js").Strip} Strip
 */

/** @type {(a: Line, b: Line) => boolean} */
export const sameBands = (a, b) =>
  a.bands === b.bands || JSON.stringify(a.bands) === JSON.stringify(b.bands);

/** @type {(a: Line, b: Line) => boolean} */
export const sameCells = (a, b) =>
  a.unit === b.unit && a.strips.length === b.strips.length &&
  a.strips.every(({ low, high, width }, i) =>
    low === b.strips[i].low && high === b.strips[i].high && width === b.strips[i].width);

/**
 * Of lines that have the same cells, in any order.
 * @param {Line[]} lines
 * @returns {Line}
 */
export function merged([first, ...rest]) {
  if (!rest.length) return first;
  const strips = first.strips.map((strip) => ({ ...strip, centibels: strip.centibels.slice() }));
  const sum = { ...first, strips, power: null };
  for (const line of rest) {
    sum.time_s = Math.min(sum.time_s, line.time_s);
    sum.end_s = Math.max(sum.end_s, line.end_s);
    sum.observed_s += line.observed_s;
    sum.gap = sum.gap || line.gap;
    if (line.peak && (!sum.peak || line.peak.db > sum.peak.db)) sum.peak = line.peak;
    strips.forEach(({ centibels }, i) => {
      const other = line.strips[i].centibels;
      for (let j = 0; j < other.length; j++) if (other[j] > centibels[j]) centibels[j] = other[j];
    });
  }
  return sum;
}

/**
 * One line for each set of cells among them.
 * @param {Line[]} lines
 */
export function greatestOf(lines) {
  /** @type {Line[][]} */
  const groups = [];
  for (const line of lines) {
    const group = groups.find(([other]) => sameCells(other, line));
    if (group) group.unshift(line);
    else groups.unshift([line]);
  }
  return groups.map(merged);
}

/**
 * The finest strip that has that frequency.
 * @param {Line} row
 * @param {number} hz
 */
export const stripAt = (row, hz) =>
  row.strips.filter((strip) => strip.low <= hz && hz < strip.high).pop();

/**
 * In dB, or -Infinity outside the row's bands.
 * @param {Line} row
 * @param {number} hz
 */
export function levelAt(row, hz) {
  const strip = stripAt(row, hz);
  return strip ? strip.centibels[Math.floor((hz - strip.low) / strip.width)] / 100 : -Infinity;
}

/** @type {(lines: Line[], hz: number) => number} */
export const greatestAt = (lines, hz) => Math.max(...lines.map((line) => levelAt(line, hz)));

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
 * @param {Line} row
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
 * @param {Line[]} lines
 * @param {import("./axis.js").Axis} axis
 */
export const greatestColumns = (lines, axis) =>
  lines.map((line) => columnsOf(line, axis)).reduce(
    (most, columns) => most.map((db, x) => Math.max(db, columns[x])),
    new Float32Array(axis.width).fill(-Infinity),
  );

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
