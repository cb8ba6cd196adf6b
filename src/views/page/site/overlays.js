// What the viewer has put on the plot: markers, a band, and a moment of the past.

import { clamp } from "./format.js";
import { greatestAt } from "./rows.js";
import { yOf } from "./scales.js";
import { theme, within, write } from "./theme.js";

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
export function drawMarkers(pen, box, { settings, axis, rows, levels }) {
  settings.markers.forEach((hz, i) => {
    const extent = axis.extentOf(hz, hz);
    if (!extent) return;
    const [x, bottom] = [box.x + extent.x, box.y + box.height];
    const y = clamp(yOf(box, levels, greatestAt(rows, hz)), box.y, bottom);
    pen.fillStyle = `${theme.marker}70`;
    pen.fillRect(Math.floor(x), box.y, 1, box.height);
    pen.fillStyle = theme.marker;
    pen.fill(new Path2D(`M${x} ${y - 5} l5 5 l-5 5 l-5 -5 z`));
    pen.fillRect(Math.floor(x) - 10, bottom - 19, 21, 14);
    write(pen, `M${i + 1}`, Math.floor(x) + 0.5, bottom - 11, "center", theme.plot);
  });
}

/**
 * @param {Pen} pen
 * @param {Box} spectrum
 * @param {Box} waterfall
 * @param {Scene} scene
 */
export function drawBand(pen, spectrum, waterfall, { settings: { band }, axis }) {
  const extent = band && axis.extentOf(band.low, band.high);
  if (!extent) return;
  const x = spectrum.x + extent.x;
  pen.fillStyle = `${theme.marker}22`;
  pen.fillRect(x, spectrum.y, extent.width, spectrum.height);
  for (const edge of [x, x + extent.width].map(Math.floor)) {
    pen.fillStyle = `${theme.marker}a0`;
    for (const box of [spectrum, waterfall]) pen.fillRect(edge, box.y, 1, box.height);
    pen.fillStyle = theme.marker;
    pen.fillRect(edge - 2, spectrum.y + spectrum.height / 2 - 11, 5, 22);
  }
}

/**
 * @param {Pen} pen
 * @param {Box} box Of the waterfall.
 * @param {Scene} scene
 */
export function drawMoment(pen, box, { settings: { moment }, time }) {
  if (moment === null) return;
  const y = box.y + time.yOf(moment);
  within(pen, box, () => {
    pen.fillStyle = theme.marker;
    for (let x = 0; x < box.width; x += 12) pen.fillRect(box.x + x, y, 3, 1);
    pen.fill(new Path2D(`M${box.x} ${y - 5} l8 5.5 l-8 5.5 z`));
  });
}
