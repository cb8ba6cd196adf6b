import { extremesOf } from "./levels.js";
import { merged, sameBands, sameCells, withoutDetail } from "./rows.js";

/**
 * @typedef {import("./protocol.js").Row} Row
 * @typedef {import("./protocol.js").Signal} Signal
 */

/**
 * A line of the waterfall. `gap` says what lies between it and the one before, if anything does.
 * @typedef {{row: Row, gap: string, extremes: import("./settings.js").Range}} Line
 */

const MOST_LINES = 1000;
const MOST_ENDED_SIGNALS = 300;

/** What has come of one trace. Its arrays are replaced, never changed, so copies are cheap. */
export class Record {
  constructor() {
    /** @type {Line[]} The newest first. */
    this.lines = [];
    /** @type {Row | null} */
    this.latest = null;
    /** @type {Row[]} The max hold is the greatest of these. The first has the present cells. */
    this.held = [];
    /** @type {Signal[]} Open ones first, and then the newest. */
    this.signals = [];
    this.signalsRun = "";
    /** When the latest row was made, by performance.now(). */
    this.heardMs = 0;
    /** How long the next may be expected to take. */
    this.paceSeconds = 0;
  }

  copy() {
    return Object.assign(new Record(), this);
  }

  /** None, if they are from another run than the latest row. */
  get signalsOfRun() {
    return this.latest && this.latest.run === this.signalsRun ? this.signals : [];
  }

  get ageSeconds() {
    return (performance.now() - this.heardMs) / 1000;
  }

  /** It goes by the pipeline's own pace, since one sweep may take a minute. */
  get isStale() {
    return this.latest !== null && this.ageSeconds > 2 * this.paceSeconds + 3;
  }

  /**
   * @param {Row} row
   * @param {number} lineSeconds
   */
  add(row, lineSeconds) {
    const before = this.latest;
    if (before && before.run === row.run && row.sequence <= before.sequence) {
      this.refine(row);
      return;
    }
    if (before && before.unit !== row.unit) this.lines = this.held = [];
    if (before && !sameBands(before, row)) this.held = [];
    const gap = before ? gapBetween(before, row) : "";
    this.paceSeconds = Math.max(row.period_s, before && !gap ? this.ageSeconds : 0);
    this.heardMs = performance.now() - row.age_s * 1000;
    this.latest = row;
    this.addLine(row, gap, lineSeconds);
    this.hold(row);
  }

  /**
   * Takes the latest row again, as cut for another view. Any other row is ignored.
   * @param {Row} row
   */
  refine(row) {
    const { latest } = this;
    if (!latest || latest.run !== row.run || latest.sequence !== row.sequence) return;
    const [top, ...rest] = this.lines;
    if (top.row === latest) this.lines = [lineOf(row, top.gap), ...rest];
    this.latest = row;
    this.hold(row);
  }

  /**
   * @param {Row} row
   * @param {string} gap
   * @param {number} seconds
   */
  addLine(row, gap, seconds) {
    const [top, ...rest] = this.lines;
    const joins = top && !gap && seconds > 0 && sameCells(top.row, row) &&
      Math.floor(top.row.time_s / seconds) === Math.floor(row.time_s / seconds);
    this.lines = joins
      ? [lineOf(merged(top.row, row), top.gap), ...rest]
      : [lineOf(row, gap), ...this.lines.slice(0, MOST_LINES - 1)];
  }

  /**
   * What was held under an earlier zoom stays, at the resolution of the whole band.
   * @param {Row} row
   */
  hold(row) {
    const [present, ...earlier] = this.held;
    if (!present || sameCells(present, row)) {
      this.held = [present ? merged(present, row) : row, ...earlier];
      return;
    }
    const coarse = withoutDetail(present);
    const twin = earlier.find((other) => sameCells(other, coarse));
    const others = earlier.filter((other) => other !== twin);
    this.held = [row, twin ? merged(twin, coarse) : coarse, ...others];
  }

  restartHold() {
    this.held = this.latest ? [this.latest] : [];
  }

  /**
   * The daemon sends all that are open, but only the last that ended.
   * @param {import("./protocol.js").SignalList} list
   */
  noteSignals({ run, signals }) {
    const ids = new Set(signals.map((signal) => signal.id));
    const older = run === this.signalsRun ? this.signals : [];
    const ended = [...signals, ...older.filter((signal) => !ids.has(signal.id))]
      .filter((signal) => !signal.open)
      .sort((a, b) => b.start + b.duration - (a.start + a.duration));
    const open = signals.filter((signal) => signal.open).sort((a, b) => a.hz - b.hz);
    this.signals = [...open, ...ended.slice(0, MOST_ENDED_SIGNALS)];
    this.signalsRun = run;
  }

  /**
   * The recent noise floor, and the strongest of what is likely to be on the screen.
   * @param {boolean} withHold
   */
  extremes(withHold) {
    const recent = this.lines.slice(0, 200).map((line) => line.extremes);
    const peaks = [...recent, ...(withHold ? this.held.map(extremesOf) : [])];
    return {
      low: Math.min(...recent.slice(0, 10).map((range) => range.low)),
      high: Math.max(...peaks.map((range) => range.high)),
    };
  }
}

/** @type {(row: Row, gap: string) => Line} */
const lineOf = (row, gap) => ({ row, gap, extremes: extremesOf(row) });

/**
 * @param {Row} before
 * @param {Row} row
 */
function gapBetween(before, row) {
  if (before.run !== row.run) return "restarted";
  if (!sameBands(before, row)) return "retuned";
  if (before.sequence + before.spectra !== row.sequence) return "not received";
  return row.follows_gap ? "samples missing" : "";
}
