// The band plan: a ribbon of labels above the spectrum.

import { theme, write } from "./theme.js";

/**
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {Scene["bandPlan"]} BandPlan
 */

const LANE_HEIGHT = 17;
const MOST_LANES = 3;
const HUES = [205, 150, 35, 280, 345, 180];

/** @type {WeakMap<BandPlan, BandPlan[]>} */
const laidOut = new WeakMap();

/**
 * A band that lies within another goes below it.
 * @param {BandPlan} plan
 */
function lanesOf(plan) {
  const lanes = laidOut.get(plan) || [];
  if (laidOut.has(plan)) return lanes;
  for (const band of [...plan].sort((a, b) => a.start_hz - b.start_hz || b.stop_hz - a.stop_hz)) {
    const free = lanes.find((lane) => lane[lane.length - 1].stop_hz <= band.start_hz);
    if (free || lanes.length === MOST_LANES) (free || lanes[MOST_LANES - 1]).push(band);
    else lanes.push([band]);
  }
  laidOut.set(plan, lanes);
  return lanes;
}

/** @param {BandPlan} plan */
export const bandPlanHeight = (plan) => lanesOf(plan).length * LANE_HEIGHT;

/** @type {(plan: BandPlan, hz: number) => string[]} */
export const labelsAt = (plan, hz) => lanesOf(plan).flat()
  .filter((band) => band.start_hz <= hz && hz <= band.stop_hz)
  .map((band) => band.label);

/**
 * As much as fits, or nothing if that is too little to read.
 * @param {import("./theme.js").Pen} pen
 * @param {string} text
 * @param {number} room
 */
function shortened(pen, text, room) {
  if (room < 20) return "";
  if (pen.measureText(text).width <= room) return text;
  const letters = [...text].slice(0, Math.floor(room / 4));
  while (letters.length && pen.measureText(`${letters.join("")}…`).width > room) letters.pop();
  return letters.length < 3 ? "" : `${letters.join("")}…`;
}

/**
 * @param {import("./theme.js").Pen} pen
 * @param {import("./theme.js").Box} box Of the spectrum.
 * @param {Scene} scene
 */
export function drawBandPlan(pen, box, { bandPlan, axis }) {
  lanesOf(bandPlan).forEach((lane, depth) => lane.forEach((band, i) => {
    const extent = axis.extentOf(band.start_hz, band.stop_hz);
    if (!extent) return;
    const [x, y] = [box.x + extent.x, 6 + depth * LANE_HEIGHT];
    pen.fillStyle = `hsla(${HUES[(i + 2 * depth) % HUES.length]}, 70%, 52%, 0.3)`;
    pen.fillRect(x, y, Math.max(extent.width - 1, 1), LANE_HEIGHT - 2);
    const text = shortened(pen, band.label, extent.width - 6);
    if (text) write(pen, text, x + extent.width / 2, y + LANE_HEIGHT / 2, "center", theme.text);
  }));
}
