import { Axis, unionOf } from "./axis.js";
import { Inquiry } from "./inquiry.js";
import { Journal, KINDS } from "./journal.js";
import { Link } from "./link.js";
import { Record } from "./record.js";
import { requestOf } from "./request.js";
import { onAddressChange, readAddress, writeAddress } from "./settings.js";
import { TimeAxis } from "./timeline.js";

/**
 * @typedef {import("./settings.js").Settings} Settings
 * @typedef {import("./protocol.js").Line} Line
 */

/** A pipeline is missing from the reports while a reload starts it again. */
const LONGEST_RELOAD_MS = 8000;
const NOTICE_MS = 8000;
const MOST_KEPT = 8;

/**
 * Makes it if need be, and drops the one that has been unused for longest.
 * @template T
 * @param {Map<string, T>} kept
 * @param {string} key
 * @param {new () => T} type
 */
function recall(kept, key, type) {
  const value = kept.get(key) || new type();
  kept.delete(key);
  kept.set(key, value);
  if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
  return value;
}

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
    /** @type {Map<string, Record>} */
    this.records = new Map();
    this.record = new Record();
    /** @type {Map<string, Journal>} */
    this.journals = new Map();
    this.journal = new Journal();
    /** @type {import("./journal.js").Filter} */
    this.filter = { kinds: KINDS, leastDb: null, leastSeconds: 0, inView: false, most: 150 };
    /** @type {import("./protocol.js").Entry | null} */
    this.chosen = null;
    /** @type {{start_hz: number, stop_hz: number, label: string}[]} */
    this.bandPlan = [];
    /** @type {import("./cursor.js").Point | null} */
    this.cursor = null;
    /** Whether the next drag chooses a band. */
    this.isChoosingBand = false;
    /** Tells the daemon which max hold this is. */
    this.holdId = 1;
    /** Why something was not done as asked. It shows for a while. */
    this.notice = "";
    this.noticeTimer = 0;
    /** Of the waterfall, in pixels. */
    this.width = 1024;
    this.height = 400;
    /** @type {Line | null} The last that was in view, whose axis serves a time that has none. */
    this.lastSeen = null;
    this.pastInquiry = new Inquiry(() => this.request());
    this.listInquiry = new Inquiry(() => this.request());
    /** The misses of the record and the journal that the questions so far make up for. */
    this.mended = { past: 0, list: 0 };
    this.link = new Link({
      connected: () => this.onConnection(),
      report: (report) => this.onReport(report),
      row: (row) => this.onRow(row),
      answer: (piece) => this.onAnswer(piece),
      news: (news) => {
        if (this.status && news.pipeline === this.status.pipeline) this.journal.hear(news);
        changed();
      },
    });
    onAddressChange((settings) => this.choose(settings));
  }

  get frozen() {
    return this.record.frozen;
  }

  get shown() {
    return this.record.frozen || this.record;
  }

  get isLoading() {
    return this.link.up && this.pastInquiry.isWaiting;
  }

  /** The end of the newest spectrum, by the spectra's own clock. */
  get now() {
    const { latest, rows, past } = this.record;
    if (latest) return latest.end_s;
    const ends = rows.slice(0, 1).map((row) => row.end_s);
    if (past && past.extent) ends.push(past.extent.high);
    return ends.length ? Math.max(...ends) : null;
  }

  get time() {
    const { settings: { span, end }, frozen, status } = this;
    const top = end !== null ? end : frozen ? frozen.rows[0].end_s : this.now;
    if (top === null || !status) return null;
    const pace = this.shown.pace || Math.max(status.period_s, 1 / 30);
    const pixelSeconds = status.swept ? Math.max(pace, status.period_s) / 4 : pace / 2;
    return new TimeAxis(top, span || pixelSeconds * this.height, this.height);
  }

  /** Those in view. Of the live ones, only those that are given as is now wanted. */
  get lines() {
    const { time, record: { past, over } } = this;
    if (!time) return { live: [], past: [] };
    return {
      live: this.shown.linesOf(time.grain).filter((line) => line.over === over && time.shows(line)),
      past: past ? past.lines.filter((line) => (over || !line.over) && time.shows(line)) : [],
    };
  }

  /** The line whose unit the picture has: the live one, the chosen one, or the newest in view. */
  get lead() {
    const { settings: { end, moment }, shown: { latest } } = this;
    if (end === null && latest) return (this.lastSeen = latest);
    const { live, past } = this.lines;
    const all = [...live, ...past]
      .sort((a, b) => Number(b.over) - Number(a.over) || b.end_s - a.end_s);
    const chosen = moment !== null && all.find((one) => one.time_s <= moment && moment < one.end_s);
    return (this.lastSeen = chosen || all[0] || this.lastSeen || latest);
  }

  /** Live it has the present tuning, and in the past whatever was recorded then. */
  get axis() {
    const { lead, settings: { window, end } } = this;
    if (!lead) return null;
    const tunings = new Set([lead.bands]);
    if (end !== null) {
      for (const { unit, bands } of Object.values(this.lines).flat()) {
        if (unit === lead.unit) tunings.add(bands);
      }
    }
    return new Axis(unionOf([...tunings]), window, this.width);
  }

  /** @param {Partial<Settings>} choices */
  choose(choices) {
    if (choices.hold && !this.settings.hold) {
      this.holdId++;
      for (const record of this.records.values()) record.earlierHolds = [];
    }
    Object.assign(this.settings, choices);
    if (this.settings.end === null) this.settings.moment = null;
    else this.record.frozen = null;
    writeAddress(this.settings);
    this.follow();
  }

  /** @param {import("./cursor.js").Point | null} point */
  pointAt(point) {
    this.cursor = point;
    this.changed();
  }

  /** @param {string} notice */
  tell(notice) {
    this.notice = notice;
    clearTimeout(this.noticeTimer);
    if (notice) this.noticeTimer = setTimeout(() => this.tell(""), NOTICE_MS);
    this.changed();
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    if (width === this.width && height === this.height) return;
    Object.assign(this, { width, height });
    this.request();
  }

  /** @param {boolean} keeps Whether to store what is shown, or to forget what was stored. */
  store(keeps) {
    const { record } = this;
    record.store = keeps ? Date.now() : 0;
    record.over = record.over && keeps;
    record.forgetDifferences();
    this.pastInquiry.forget();
    this.follow();
  }

  async onConnection() {
    for (const record of this.records.values()) record.reconnected();
    const hadStored = [...this.records.values()].filter((record) => record.store);
    for (const record of hadStored) Object.assign(record, { store: 0, over: false });
    if (hadStored.length) this.tell("The stored trace was lost with the connection.");
    this.pastInquiry.forget();
    this.listInquiry.forget();
    try {
      const response = await fetch("labels");
      if (response.ok) this.bandPlan = await response.json();
    } catch (error) {
      // The daemon has gone again, and the next connection will ask.
      if (!(error instanceof TypeError)) throw error;
    }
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
    const { status, record } = this;
    if (!status || row.pipeline !== status.pipeline || row.trace !== this.trace) return;
    record.add(row);
    if (row.store === record.store && row.stored_as === "lost") {
      this.tell("The daemon could not store that trace.");
      this.store(false);
    } else if (row.store === record.store && row.stored_as === "unlike" && record.over) {
      this.tell("The stored trace has other bins, or another unit or window: store a new one.");
      record.over = false;
    }
    this.request();
    if (this.settings.end === null) this.changed();
  }

  /** @param {import("./protocol.js").Piece} piece */
  onAnswer(piece) {
    const past = this.pastInquiry.take(piece);
    const list = this.listInquiry.take(piece);
    if (past) {
      this.record.past = past;
      this.journal.learn({ drawn: past.entries });
    }
    if (list) {
      this.journal.hasMore = list.hasMore;
      this.journal.learn({ listed: list.entries });
    }
    if (past || list) this.follow();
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
      this.turnTo(status, status.traces.includes(trace) ? trace : status.traces[0]);
      this.settings.pipeline = pipeline || status.pipeline;
    }
    this.request();
    this.changed();
  }

  /**
   * @param {import("./protocol.js").Status} status
   * @param {string} trace
   */
  turnTo(status, trace) {
    const record = recall(this.records, `${trace} ${status.pipeline}`, Record);
    const journal = recall(this.journals, status.pipeline, Journal);
    if (record !== this.record) {
      this.record.isCurrent = false;
      this.lastSeen = null;
      this.pastInquiry.forget();
    }
    if (journal !== this.journal) {
      this.chosen = null;
      this.listInquiry.forget();
    }
    Object.assign(this, { status, trace, record, journal });
  }

  request() {
    if (this.status) this.link.request(requestOf(this, this.status));
  }
}
