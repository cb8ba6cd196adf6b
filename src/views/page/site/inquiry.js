// Questions about the past, and their answers, which come in pieces.

import { decodeEntries, decodeShape, stripReader } from "./protocol.js";

/** @typedef {import("./settings.js").Range} Range */

/**
 * @typedef {object} Answer
 * @property {Range | null} time That was asked for.
 * @property {Range | null} band Whose power was asked for.
 * @property {import("./protocol.js").Line[]} lines
 * @property {import("./protocol.js").Entry[]} entries
 * @property {Range | null} extent Of all the spectra that the daemon keeps.
 * @property {boolean} hasMore There are older entries than these.
 * @property {boolean} cutShort
 * @property {string} problem
 */

/** During a drag, an answer is given this long to come before a newer question replaces it. */
const GRACE_MS = 600;
const SPACING_MS = 100;

let lastId = 0;

/** Asks one kind of question, whenever what is wanted changes. */
export class Inquiry {
  /** @param {() => void} retry Called when a question that had to wait may be asked. */
  constructor(retry) {
    this.retry = retry;
    this.timer = 0;
    /** Tells the wanted question from others. */
    this.wanted = "";
    this.asked = "";
    this.askedMs = -Infinity;
    /** For the daemon. */
    this.question = { id: 0 };
    /** @type {Answer | null} As much as has come. */
    this.partial = null;
    /** @type {import("./protocol.js").Shape[]} */
    this.shapes = [];
  }

  get isWaiting() {
    return this.partial !== null || this.wanted !== this.asked;
  }

  get ageMs() {
    return performance.now() - this.askedMs;
  }

  /**
   * @param {unknown[]} key The question is asked again only when this changes.
   * @param {object} fields
   * @param {Range | null} time
   * @param {Range | null} band
   */
  ask(key, fields, time, band) {
    this.wanted = JSON.stringify(key);
    clearTimeout(this.timer);
    if (this.wanted === this.asked) return;
    if (this.ageMs < (this.partial ? GRACE_MS : SPACING_MS)) {
      this.timer = setTimeout(this.retry, SPACING_MS / 2);
      return;
    }
    this.asked = this.wanted;
    this.askedMs = performance.now();
    this.question = { id: ++lastId, ...fields, ...(time ? { time: [time.low, time.high] } : {}) };
    const nothing = { extent: null, hasMore: false, cutShort: false, problem: "" };
    this.partial = { time, band, lines: [], entries: [], ...nothing };
  }

  /** What is on its way is no longer of use. */
  forget() {
    this.asked = "";
    this.askedMs = -Infinity;
    this.partial = null;
  }

  /**
   * Returns the answer once it is whole.
   * @param {import("./protocol.js").Piece} piece
   * @returns {Answer | null}
   */
  take({ header, levels }) {
    const answer = this.partial;
    if (!answer || header.id !== this.question.id) return null;
    if (header.shapes) {
      this.shapes = header.shapes.map((/** @type {any} */ one) => decodeShape(one, one.over));
    }
    const read = stripReader(levels);
    for (const [index, time_s, end_s, observed_s, peak, seconds, db] of header.lines || []) {
      const shape = this.shapes[index];
      const power = answer.band && { ...answer.band, db, seconds };
      const line = { time_s, end_s, observed_s, peak, power, gap: "", strips: read(shape) };
      answer.lines.push({ ...shape.common, ...line });
    }
    answer.entries.push(...decodeEntries(header.entries || []));
    if (!header.done) return null;
    this.partial = null;
    const { extent, has_more: hasMore, cut_short: cutShort, problem } = header;
    const kept = extent ? { low: extent[0], high: extent[1] } : null;
    return { ...answer, extent: kept, hasMore, cutShort, problem };
  }
}
