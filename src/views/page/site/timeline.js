// The waterfall's axis of time, and where each line lies on it.

import { hzPerPixel } from "./axis.js";
import { roundDuration } from "./format.js";
import { stripAt } from "./rows.js";

/**
 * @typedef {import("./protocol.js").Line} Line
 * @typedef {import("./axis.js").Axis} Axis
 * @typedef {{line: Line, from: number, to: number, isLive: boolean}} Stretch
 */

/**
 * Where a line is drawn, from the waterfall's top. Several may share a row of pixels.
 * @typedef {Stretch & {y: number, height: number, isPartial: boolean}} Place
 */

/** Between the last of the past and the first live row, some spectra may be in neither. */
const SEAM_SECONDS = 0.2;
const JITTER_SECONDS = 0.005;

/** Maps times to pixels, the newest at the top. */
export class TimeAxis {
  /**
   * @param {number} end In seconds since 1970.
   * @param {number} span
   * @param {number} height
   */
  constructor(end, span, height) {
    this.end = end;
    this.span = span;
    this.height = height;
    this.start = end - span;
    this.pixelSeconds = span / height;
    /** The seconds that are joined into one line. */
    this.grain = roundDuration(this.pixelSeconds * 1.1);
  }

  /**
   * Pixels lie on a fixed grid, so that a line keeps its height as it scrolls.
   * @param {number} time
   */
  yOf(time) {
    return Math.round(this.end / this.pixelSeconds) - Math.round(time / this.pixelSeconds);
  }

  /** @param {number} y */
  timeAt(y) {
    return (Math.round(this.end / this.pixelSeconds) - y) * this.pixelSeconds;
  }

  /** @param {Line} line */
  shows(line) {
    return line.time_s < this.end && line.end_s > this.start;
  }
}

/**
 * The width of its widest cell at the ends and the middle of the view, in pixels.
 * @param {Line} line
 * @param {Axis} axis
 */
const blurOf = (line, axis) => Math.max(...[0.02, 0.5, 0.98].map((share) => {
  const strip = stripAt(line, axis.hzAt(axis.width * share));
  return strip ? strip.width / hzPerPixel(axis.panels[0]) : 0;
}));

/**
 * Live lines are briefer than the daemon's past, but one that came under another zoom is blurred.
 * @param {Line[]} live
 * @param {Line[]} past
 * @param {Axis} axis
 */
function withoutBlurred(live, past, axis) {
  if (!past.length || !axis.window) return live;
  const sharpest = Math.min(...past.map((line) => blurOf(line, axis) || Infinity));
  const reach = Math.max(...past.map((line) => line.end_s));
  return live.filter((line) =>
    line.end_s > reach + JITTER_SECONDS || blurOf(line, axis) <= Math.max(2.5, 1.9 * sharpest));
}

/**
 * The live lines, and what the past adds to them, the oldest first.
 * @param {Line[]} live The newest first.
 * @param {Line[]} past
 * @returns {Stretch[]}
 */
function stretchesOf(live, past) {
  /** @type {{from: number, to: number}[]} */
  const covered = [];
  for (const { time_s: from, end_s: to } of live) {
    const last = covered[covered.length - 1];
    if (last && last.from - to < JITTER_SECONDS) last.from = from;
    else covered.push({ from, to });
  }
  const added = past.flatMap((line) => {
    let { time_s: from, end_s: to } = line;
    for (const part of covered) {
      if (part.from - JITTER_SECONDS <= from && from < part.to) from = part.to;
      if (part.from < to && to <= part.to + JITTER_SECONDS) to = part.from;
    }
    const least = Math.min(JITTER_SECONDS, (line.end_s - line.time_s) / 2);
    return to - from > least ? [{ line, from, to, isLive: false }] : [];
  });
  const whole = live.map((line) => ({ line, from: line.time_s, to: line.end_s, isLive: true }));
  return [...added, ...whole].sort((a, b) => a.from - b.from);
}

/**
 * A sweep stands for the time until the next one is due.
 * @param {Stretch[]} stretches
 * @param {number} revisit The seconds from one sweep to the next.
 */
function closeSeams(stretches, revisit) {
  stretches.slice(1).forEach((next, i) => {
    const one = stretches[i];
    const seam = one.isLive === next.isLive || next.line.gap ? JITTER_SECONDS : SEAM_SECONDS;
    const due = Math.max(revisit, one.isLive ? 0 : one.line.period_s);
    const slack = one.line.swept ? Math.max(1.25 * due, SEAM_SECONDS) : seam;
    if (next.from > one.to && next.from - one.to <= slack) one.to = next.from;
  });
}

/**
 * The newest first.
 * @param {{live: Line[], past: Line[]}} lines Those in view.
 * @param {TimeAxis} time
 * @param {Axis} axis
 * @param {number} revisit
 * @returns {Place[]}
 */
export function placeLines({ live, past }, time, axis, revisit) {
  const stretches = stretchesOf(withoutBlurred(live, past, axis), past);
  closeSeams(stretches, revisit);
  const shareOf = (/** @type {Stretch} */ { line, to }) =>
    line.observed_s / (Math.max(to, line.end_s) - line.time_s);
  // A sweep that pauses observes only some of the time, and that is no outage.
  const shares = stretches.filter(({ line }) => line.swept).map(shareOf).sort((a, b) => a - b);
  const leastOfSweeps = 0.6 * shares[shares.length >> 1];
  return stretches.reverse().map((stretch) => {
    const { line, from, to } = stretch;
    const y = Math.min(Math.max(time.yOf(to), 0), time.height - 1);
    const height = Math.max(Math.min(time.yOf(from), time.height) - y, 1);
    const isLong = line.end_s - line.time_s > 2 * revisit;
    const isPartial = line.swept ? isLong && shareOf(stretch) < leastOfSweeps :
      line.observed_s < 0.9 * (line.end_s - line.time_s);
    return { ...stretch, y, height, isPartial };
  });
}
