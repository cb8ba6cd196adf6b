import { clamp } from "./format.js";

/**
 * @typedef {import("./protocol.js").Band} Band
 * @typedef {import("./settings.js").Range} Range
 */

/**
 * The part of one band that is in view, and the pixels that it takes.
 * @typedef {{low: number, high: number, x: number, width: number}} Panel
 */

const GUTTER = 14;
const FEWEST_BINS = 16;
const MOST_JOINED_BANDS = 8;

/**
 * Maps frequencies to pixels. Each band has a panel of its own, with a gutter between them, so that
 * ranges far apart share a screen and are never taken for neighbours.
 *
 * A "place" runs from 0 to 1 over all the bands, and skips what lies between them.
 */
export class Axis {
  /**
   * @param {Band[]} bands
   * @param {Range | null} window
   * @param {number} width In pixels.
   */
  constructor(bands, window, width) {
    this.bands = bands;
    this.width = width;
    const spans = bands.map((band) => band.high - band.low);
    // A narrow range beside a wide one would otherwise be thinner than a pixel.
    const weights = spans.map((span) => Math.max(span, sum(spans) / bands.length / 3));
    this.shares = weights.map((weight) => weight / sum(weights));
    this.narrowest = Math.min(
      ...bands.map((band, i) => (this.shares[i] * FEWEST_BINS * band.step) / spans[i]),
    );

    this.from = window ? this.placeOf(window.low) : 0;
    this.to = window ? this.placeOf(window.high) : 1;
    // A retune, or an old address, can leave the window where there is nothing.
    this.missesWindow = this.to - this.from < this.narrowest / 100;
    if (this.missesWindow) [this.from, this.to] = [0, 1];
    this.panels = this.layOut();
    this.key = JSON.stringify(this.panels);
  }

  /** The frequencies in view; null if that is all of them. */
  get window() {
    return this.windowAt(this.from, this.to - this.from);
  }

  /** @returns {Panel[]} */
  layOut() {
    const [low, high] = [this.hzAtPlace(this.from), this.hzAtPlace(this.to)];
    const parts = this.bands
      .map((band) => ({ low: Math.max(band.low, low), high: Math.min(band.high, high) }))
      .filter((part) => part.low < part.high);
    const gutter = Math.min(GUTTER, Math.ceil(this.width / parts.length / 8));
    const scale = (this.width - gutter * (parts.length - 1)) / (this.to - this.from);
    return parts.map((part, i) => {
      const [x, end] = [part.low, part.high].map(
        (hz) => Math.round((this.placeOf(hz) - this.from) * scale) + i * gutter,
      );
      return { ...part, x, width: end - x };
    }).filter((panel) => panel.width > 0);
  }

  /** @param {number} hz */
  placeOf(hz) {
    return sum(this.bands.map(
      ({ low, high }, i) => this.shares[i] * clamp((hz - low) / (high - low), 0, 1),
    ));
  }

  /** @param {number} place */
  hzAtPlace(place) {
    let rest = place;
    for (const [i, { low, high }] of this.bands.entries()) {
      if (rest < this.shares[i]) return low + (high - low) * (rest / this.shares[i]);
      rest -= this.shares[i];
    }
    return this.bands[this.bands.length - 1].high;
  }

  /**
   * Undefined in a gutter.
   * @param {number} x
   */
  panelAt(x) {
    return this.panels.find((panel) => x >= panel.x && x < panel.x + panel.width);
  }

  /**
   * The pixels between two frequencies, or null if none is in view.
   * @param {number} low
   * @param {number} high
   */
  extentOf(low, high) {
    const touched = this.panels.filter((panel) => low <= panel.high && high >= panel.low);
    if (!touched.length) return null;
    const [first, last] = [touched[0], touched[touched.length - 1]];
    const x = xIn(first, Math.max(low, first.low));
    return { x, width: xIn(last, Math.min(high, last.high)) - x };
  }

  /**
   * In a gutter or beyond the ends, the nearest that is shown.
   * @param {number} x
   */
  hzAt(x) {
    const away = (/** @type {Panel} */ { x: left, width }) => Math.max(left - x, x - left - width);
    const panel = this.panels.reduce((best, one) => (away(one) < away(best) ? one : best));
    return hzIn(panel, clamp(x, panel.x, panel.x + panel.width));
  }

  /**
   * The window after a gesture that takes that frequency to `toX`, and magnifies.
   * @param {number} hz
   * @param {number} toX
   * @param {number} magnification
   */
  moved(hz, toX, magnification) {
    const before = this.to - this.from;
    const span = clamp(before / magnification, Math.min(this.narrowest, before), 1);
    const place = this.placeOf(hz);
    let from = place - (span * toX) / this.width;
    // Gutters take pixels too, and which of them are in view depends on the answer.
    for (let i = 0; i < 3; i++) {
      const extent = new Axis(this.bands, this.windowAt(from, span), this.width).extentOf(hz, hz);
      if (extent) from = clamp(from, 0, 1 - span) + (span * (extent.x - toX)) / this.width;
    }
    return this.windowAt(from, span);
  }

  /**
   * @param {number} from
   * @param {number} span
   * @returns {Range | null}
   */
  windowAt(from, span) {
    if (span > 1 - 1e-6) return null;
    const start = clamp(from, 0, 1 - span);
    return { low: this.hzAtPlace(start), high: this.hzAtPlace(start + span) };
  }
}

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {Panel} panel */
export const hzPerPixel = (panel) => (panel.high - panel.low) / panel.width;

/** @type {(panel: Panel, hz: number) => number} */
export const xIn = (panel, hz) => panel.x + (hz - panel.low) / hzPerPixel(panel);

/** @type {(panel: Panel, x: number) => number} */
export const hzIn = (panel, x) => panel.low + (x - panel.x) * hzPerPixel(panel);

/**
 * Bands that hold all the frequencies of several tunings.
 * @param {Band[][]} tunings
 */
export function unionOf(tunings) {
  if (tunings.length === 1) return tunings[0];
  const all = tunings.flat().sort((a, b) => a.low - b.low);
  /** @param {number} slack Bands that are no further apart become one. */
  const joined = (slack) => all.reduce((/** @type {Band[]} */ bands, band) => {
    const last = bands[bands.length - 1];
    if (!last || band.low - last.high > slack) return [...bands, { ...band }];
    last.high = Math.max(last.high, band.high);
    last.step = Math.min(last.step, band.step);
    return bands;
  }, []);
  const apart = joined(0);
  const most = Math.max(MOST_JOINED_BANDS, ...tunings.map((bands) => bands.length));
  const gaps = apart.slice(1).map((band, i) => band.low - apart[i].high).sort((a, b) => b - a);
  return apart.length <= most ? apart : joined(gaps[most - 1]);
}
