import { Axis } from "./axis.js";
import { fittedLevels } from "./levels.js";
import { Link } from "./link.js";
import { Record } from "./record.js";
import { onAddressChange, readAddress, writeAddress } from "./settings.js";
import { placeLines } from "./waterfall.js";

/** @typedef {import("./settings.js").Settings} Settings */

/** A pipeline is missing from the reports while a reload starts it again. */
const LONGEST_RELOAD_MS = 8000;

/** What the page knows and what its viewer has chosen. It touches no element. */
export class Session {
  /** @param {() => void} changed Called whenever there is something new to show. */
  constructor(changed) {
    this.changed = changed;
    this.settings = readAddress();
    /** @type {import("./protocol.js").Report | null} */
    this.report = null;
    /** @type {import("./protocol.js").Status | null} Of the pipeline that is shown. */
    this.status = null;
    /** When that was last in a report. */
    this.reportedMs = 0;
    this.trace = "";
    this.record = new Record();
    /** @type {Record | null} What is shown during a pause, while `record` goes on. */
    this.frozen = null;
    /** @type {import("./settings.js").Range | null} */
    this.automaticLevels = null;
    /** @type {import("./cursor.js").Point | null} */
    this.cursor = null;
    /** Of the spectrum, in pixels. */
    this.width = 1024;
    this.link = new Link({
      report: (report) => this.onReport(report),
      row: (row) => this.onRow(row),
      signals: (list) => {
        if (this.status && list.pipeline === this.status.pipeline) this.record.noteSignals(list);
        changed();
      },
    });
    onAddressChange((settings) => this.choose(settings));
  }

  get shown() {
    return this.frozen || this.record;
  }

  get axis() {
    const row = this.shown.latest;
    return row && new Axis(row.bands, this.settings.window, this.width);
  }

  /** @param {Partial<Settings>} choices */
  choose(choices) {
    if (choices.hold && !this.settings.hold) {
      for (const record of [this.record, this.shown]) record.restartHold();
    }
    Object.assign(this.settings, choices);
    writeAddress(this.settings);
    this.follow();
  }

  /** @param {import("./cursor.js").Point | null} point */
  pointAt(point) {
    this.cursor = point;
    this.changed();
  }

  /**
   * See Axis.moved().
   * @param {number} x
   * @param {number} toX
   * @param {number} magnification
   */
  move(x, toX, magnification) {
    const axis = this.axis;
    if (axis) this.choose({ window: axis.moved(x, toX, magnification) });
  }

  togglePause() {
    this.frozen = this.frozen || !this.record.latest ? null : this.record.copy();
    this.follow();
  }

  toggleAutomaticLevels() {
    this.choose({ levels: this.settings.levels ? null : this.automaticLevels });
  }

  /** @param {number} width */
  resize(width) {
    if (width === this.width) return;
    this.width = width;
    this.request();
  }

  /** @param {import("./protocol.js").Report} report */
  onReport(report) {
    // The daemon has been upgraded, and this page may not understand it.
    if (this.report && this.report.edition !== report.edition) location.reload();
    this.report = report;
    this.follow();
  }

  /** @param {import("./protocol.js").Row} row */
  onRow(row) {
    if (!this.status || row.pipeline !== this.status.pipeline || row.trace !== this.trace) return;
    this.record.add(row, this.settings.rowSeconds);
    if (this.frozen) this.frozen.refine(row);
    this.request();
    this.changed();
  }

  /** Shows the chosen pipeline and trace, or the first if the daemon has no such. */
  follow() {
    const { pipeline, trace } = this.settings;
    const all = this.report ? this.report.pipelines : [];
    const keeps = this.status && this.status.pipeline === pipeline &&
      performance.now() - this.reportedMs < LONGEST_RELOAD_MS;
    const status = all.find((one) => one.pipeline === pipeline) || (keeps ? null : all[0]);
    if (status) {
      this.reportedMs = performance.now();
      const shownTrace = status.traces.includes(trace) ? trace : status.traces[0];
      if (!this.status || this.status.pipeline !== status.pipeline || this.trace !== shownTrace) {
        this.record = new Record();
        this.frozen = this.automaticLevels = null;
      }
      this.status = status;
      this.trace = shownTrace;
      this.settings.pipeline = pipeline || status.pipeline;
    }
    this.request();
    this.changed();
  }

  request() {
    if (!this.status) return;
    const axis = this.axis;
    const window = axis ? axis.window : this.settings.window;
    this.link.request({
      pipeline: this.status.pipeline,
      trace: this.trace,
      // In steps, so that most changes of size leave the cells as they are.
      columns: Math.ceil(this.width / 128) * 128,
      ...(window ? { from_hz: window.low, to_hz: window.high } : {}),
      ...(this.frozen && this.frozen.latest ? { paused_on: this.frozen.latest.sequence } : {}),
    });
  }

  /**
   * @param {number} waterfallHeight
   * @returns {import("./plot.js").Scene | null}
   */
  scene(waterfallHeight) {
    const { shown, axis, settings, report, status } = this;
    if (!shown.latest || !axis || !report || !status) return null;
    this.automaticLevels = fittedLevels(shown.extremes(settings.hold), this.automaticLevels);
    return {
      node: report.node,
      row: shown.latest,
      held: settings.hold ? shown.held : [],
      places: placeLines(shown.lines, waterfallHeight, settings.rowSeconds),
      axis,
      levels: settings.levels || this.automaticLevels,
      signals: shown.signalsOfRun,
      channels: status.channels || [],
      stale: !this.frozen && (!this.link.up || shown.isStale),
    };
  }
}
