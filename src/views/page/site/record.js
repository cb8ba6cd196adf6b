import { merged, sameBands, sameCells } from "./rows.js";

/**
 * @typedef {import("./protocol.js").Row} Row
 * @typedef {import("./protocol.js").Line} Line
 */

const MOST_ROWS = 1200;
const MOST_LINES = 2400;
/** The daemon sends no more rows than this in a second. */
const MOST_ROWS_A_SECOND = 30;
const LOST_SAMPLES = "samples missing";

/** What has come of one trace. Its arrays are replaced, never changed, so copies are cheap. */
export class Record {
  constructor() {
    /** @type {Row[]} As they came, the newest first. */
    this.rows = [];
    /** @type {Line[]} Those, and older ones, joined into lines of `grain` seconds. */
    this.lines = [];
    this.grain = 0;
    /** Whether the first of the rows is still the daemon's latest. */
    this.isCurrent = false;
    /** Counts the times that rows were made but did not come. The past may have them. */
    this.misses = 0;
    /** The seconds in a row, as a rule. It changes seldom, since the time axis follows it. */
    this.pace = 0;
    /** When the latest row was made, by performance.now(). */
    this.heardMs = 0;
    /** How long the next may be expected to take. */
    this.patienceSeconds = 0;
    /** @type {Record | null} What is shown during a pause, while this goes on. */
    this.frozen = null;
    /** @type {import("./inquiry.js").Answer | null} The daemon's last picture of the past. */
    this.past = null;
    /** @type {Line[]} The max hold of earlier connections, which the daemon has forgotten. */
    this.earlierHolds = [];
    /** Tells the daemon which trace it has stored; 0 for none. */
    this.store = 0;
    /** Whether levels are wanted in dB over that. */
    this.over = false;
  }

  /** @returns {Row | null} */
  get latest() {
    return this.isCurrent ? this.rows[0] : null;
  }

  get ageSeconds() {
    return (performance.now() - this.heardMs) / 1000;
  }

  /** It goes by the pipeline's own pace, since one sweep may take a minute. */
  get isStale() {
    return this.isCurrent && this.ageSeconds > 2 * this.patienceSeconds + 3;
  }

  togglePause() {
    this.frozen = this.frozen || !this.latest ? null : Object.assign(new Record(), this);
  }

  /** @param {Row} arrival */
  add(arrival) {
    const isPausedOn = this.frozen && this.frozen.refine(arrival);
    if (this.refine(arrival) || isPausedOn) return;
    const [before] = this.rows;
    if (before && before.run === arrival.run && arrival.sequence < before.sequence) return;
    const gap = before ? gapBetween(before, arrival) : "";
    if (gap === "restarted" || gap === "not received") this.misses++;
    if (before && arrival.time_s < before.time_s) this.forgetFrom(arrival.time_s);
    const bands = before && sameBands(before, arrival) ? before.bands : arrival.bands;
    const row = { ...arrival, gap, bands };
    this.patienceSeconds = Math.max(row.period_s, this.isCurrent && !gap ? this.ageSeconds : 0);
    this.heardMs = performance.now() - row.age_s * 1000;
    this.isCurrent = true;
    this.rows = [row, ...this.rows.slice(0, MOST_ROWS - 1)];
    this.lines = this.lines.slice(0, MOST_LINES - 1);
    join(this.lines, row, this.grain);
    this.keepPace();
  }

  /**
   * Takes the latest row again, as cut for another view. False for any other row.
   * @param {Row} again
   */
  refine(again) {
    const [latest, ...older] = this.rows;
    if (!latest || latest.run !== again.run || latest.sequence !== again.sequence) return false;
    const row = { ...again, gap: latest.gap, bands: latest.bands };
    if (this.lines[0] === latest) this.lines = [row, ...this.lines.slice(1)];
    this.rows = [row, ...older];
    this.isCurrent = true;
    return true;
  }

  /**
   * The clock has stepped back, or a recording is played again.
   * @param {number} time
   */
  forgetFrom(time) {
    this.rows = this.rows.filter((row) => row.time_s < time);
    this.lines = this.lines.filter((line) => line.time_s < time);
    this.past = null;
    this.misses++;
  }

  keepPace() {
    const lengths = this.rows.slice(0, 15)
      .map((row) => Math.max(row.period_s, row.end_s - row.time_s, 1 / MOST_ROWS_A_SECOND))
      .sort((a, b) => a - b);
    const usual = lengths[(lengths.length - 1) >> 1];
    if (usual > this.pace * 1.6 || usual < this.pace / 1.6) this.pace = usual;
  }

  /** @param {number} grain */
  linesOf(grain) {
    if (grain !== this.grain) {
      this.grain = grain;
      this.lines = [];
      for (const row of [...this.rows].reverse()) join(this.lines, row, grain);
    }
    return this.lines;
  }

  /** The daemon keeps nothing for a viewer from one connection to the next. */
  reconnected() {
    const [row] = this.rows;
    if (row && row.held) this.earlierHolds = [{ ...row, strips: row.held }, ...this.earlierHolds];
    this.earlierHolds = this.earlierHolds.slice(0, 16);
    this.misses++;
  }

  /** What was given over one stored trace says nothing of another. */
  forgetDifferences() {
    const [latest, ...older] = this.rows;
    if (latest) this.rows = [latest, ...older.filter((row) => !row.over)];
    this.lines = this.lines.filter((line) => !line.over);
    this.earlierHolds = this.earlierHolds.filter((line) => !line.over);
    if (this.past) this.past = { ...this.past, lines: this.past.lines.filter(({ over }) => !over) };
    if (this.frozen) this.frozen.forgetDifferences();
  }
}

/**
 * Puts a row on top of the lines, or into the top one.
 * @param {Line[]} lines
 * @param {Row} row
 * @param {number} grain
 */
function join(lines, row, grain) {
  const [top] = lines;
  const joins = top && (!row.gap || row.gap === LOST_SAMPLES) &&
    row.end_s - row.time_s < 0.75 * grain && sameCells(top, row) &&
    Math.floor(top.time_s / grain) === Math.floor(row.time_s / grain);
  if (joins) lines[0] = merged([top, row]);
  else lines.unshift(row);
}

/**
 * @param {Row} before
 * @param {Row} row
 */
function gapBetween(before, row) {
  if (before.run !== row.run) return "restarted";
  if (before.sequence + before.spectra !== row.sequence) return "not received";
  if (!sameBands(before, row)) return "retuned";
  return row.follows_gap ? LOST_SAMPLES : "";
}
