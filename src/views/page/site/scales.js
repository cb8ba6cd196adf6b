// The frequency and level axes, and the colours' legend.

import { hzPerPixel, xIn } from "./axis.js";
import { colours } from "./colours.js";
import { clamp, decimalsFor, fixed, multiplesOf, roundStep, unitFor } from "./format.js";
import { theme, write } from "./theme.js";

/**
 * @typedef {import("./settings.js").Range} Range
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./theme.js").Box} Box
 */

/** @type {(box: Box, levels: Range, db: number) => number} */
export const yOf = (box, { low, high }, db) => box.y + (box.height * (high - db)) / (high - low);

/**
 * @param {CanvasGradient} gradient From the lowest level to the highest.
 */
export function withColourMap(gradient) {
  for (let i = 0; i < 256; i += 15) gradient.addColorStop(i / 255, `rgb(${colours[i].join()})`);
  return gradient;
}

/**
 * Grid lines in the box, and labels to its left.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Range} levels
 */
export function drawLevelScale(pen, box, levels) {
  const spacing = clamp(box.height / 7, 14, 24);
  const step = roundStep(((levels.high - levels.low) * spacing) / box.height);
  for (const db of multiplesOf(step, levels.low, levels.high)) {
    const y = yOf(box, levels, db);
    write(pen, fixed(db, decimalsFor(step)), box.x - 7, y, "right");
    pen.fillStyle = theme.grid;
    pen.fillRect(box.x, Math.floor(y), box.width, 1);
  }
}

/**
 * Grid lines in the box, and labels below it.
 * @param {Pen} pen
 * @param {Box} box
 * @param {import("./axis.js").Axis} axis
 */
export function drawFrequencyScale(pen, box, { panels }) {
  const unit = unitFor(Math.max(...panels.flatMap(({ low, high }) => [-low, high])));
  const bottom = box.y + box.height;
  write(pen, unit.name, 8, bottom + 15, "left", theme.text);
  let free = -Infinity;
  for (const panel of panels) {
    const step = stepFor(pen, panel, unit.size);
    const start = box.x + panel.x;
    const room = { low: start, high: start + panel.width, slack: panels.length > 1 ? 4 : 13 };
    for (const hz of multiplesOf(step, panel.low, panel.high)) {
      const x = box.x + xIn(panel, hz);
      pen.fillStyle = theme.grid;
      pen.fillRect(Math.floor(x), box.y, 1, box.height);
      pen.fillStyle = theme.line;
      pen.fillRect(Math.floor(x), bottom, 1, 5);
      const text = fixed(hz / unit.size, decimalsFor(step / unit.size));
      const { align, left, right } = setInside(x, pen.measureText(text).width, room);
      if (left < free || right > room.high + room.slack) continue;
      write(pen, text, x, bottom + 15, align, theme.text);
      free = right + 6;
    }
  }
}

/**
 * Centres a label on its tick, or sets it to one side if it would then seem to be another range's.
 * @param {number} x
 * @param {number} width
 * @param {{low: number, high: number, slack: number}} room
 * @returns {{align: CanvasTextAlign, left: number, right: number}}
 */
function setInside(x, width, { low, high, slack }) {
  if (x - width / 2 < low - slack) return { align: "left", left: x, right: x + width };
  if (x + width / 2 > high + slack) return { align: "right", left: x - width, right: x };
  return { align: "center", left: x - width / 2, right: x + width / 2 };
}

/**
 * Leaves room for the labels, but gives even a narrow panel a tick.
 * @param {Pen} pen
 * @param {import("./axis.js").Panel} panel
 * @param {number} unitHz
 */
function stepFor(pen, panel, unitHz) {
  const widest = Math.max(-panel.low, panel.high) / unitHz;
  const [least, between] = panel.width < 400 ? [40, 12] : [56, 26];
  const roomFor = (/** @type {number} */ step) =>
    pen.measureText(fixed(widest, decimalsFor(step / unitHz))).width + between;
  let step = roundStep(hzPerPixel(panel) * least);
  while (step / hzPerPixel(panel) < roomFor(step)) step = roundStep(step * 1.5);
  return Math.min(step, roundStep((panel.high - panel.low) / 2.5));
}

/**
 * A bar that fills the box, with its labels below and its unit to the right.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Range} levels
 * @param {string} unit
 */
export function drawLegend(pen, box, { low, high }, unit) {
  const width = box.width - pen.measureText(unit).width - 10;
  pen.fillStyle = withColourMap(pen.createLinearGradient(box.x, 0, box.x + width, 0));
  pen.fillRect(box.x, box.y, width, box.height);
  write(pen, unit, box.x + box.width, box.y + box.height / 2, "right");
  const spacing = ((high - low) * 30) / width;
  const inner = multiplesOf(roundStep(spacing), low + spacing, high - spacing);
  for (const db of [low, ...inner, high]) {
    const x = box.x + (width * (db - low)) / (high - low);
    write(pen, fixed(db, Number.isInteger(db) ? 0 : 1), x, box.y + box.height + 10, "center");
    pen.fillRect(Math.min(Math.floor(x), box.x + width - 1), box.y + box.height, 1, 3);
  }
}
