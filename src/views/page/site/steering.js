import { clamp, rangeText } from "./format.js";
import { middleOf } from "./journal.js";
import { MOST_MARKERS, possibleSpan } from "./settings.js";
import { peakOf } from "./spectrum.js";

/**
 * @typedef {import("./settings.js").Range} Range
 * @typedef {import("./axis.js").Axis} Axis
 * @typedef {import("./protocol.js").Entry} Entry
 */

/** How near a peak must be, in pixels, for a gesture to be meant for it. */
const REACH = 3;

/** What a viewer can do to the view, whether by pointer, key or button. */
export class Steering {
  /**
   * @param {import("./scene.js").Director} director
   * @param {import("./plot.js").Plot} plot
   */
  constructor(director, plot) {
    this.director = director;
    this.session = director.session;
    this.plot = plot;
    /** What a gesture at `x` has hold of. Finding it anew at each step would magnify rounding. */
    this.anchor = { x: NaN, hz: 0, at: 0 };
    /** @type {number | null} The span to come back to from the past. */
    this.liveSpan = null;
  }

  /** The cursor's column, if it is on the plot. */
  get cursorX() {
    const { cursor, width } = this.session;
    const x = cursor ? cursor.x - this.plot.spectrum.x : NaN;
    return x >= 0 && x < width ? x : null;
  }

  /**
   * Takes what is at `x` to `toX`, and magnifies it.
   * @param {number} x
   * @param {number} toX
   * @param {number} magnification
   */
  move(x, toX, magnification) {
    const { session, director: { scene } } = this;
    const { axis } = session;
    if (!axis) return;
    const columnOn = (/** @type {Axis} */ on, /** @type {number} */ hz) =>
      (on.extentOf(hz, hz) || { x: NaN }).x;
    let { hz, at } = this.anchor;
    if (this.anchor.x !== x || !(Math.abs(columnOn(axis, hz) - at) < 1.5)) {
      const peak = magnification !== 1 && scene && scene.axis.key === axis.key && peakOf(scene);
      hz = peak && Math.abs(peak.x - x) <= REACH ? peak.hz : axis.hzAt(x);
      at = Number.isNaN(columnOn(axis, hz)) ? clamp(x, 0, axis.width) : columnOn(axis, hz);
    }
    this.anchor = { x: toX, hz, at: at + toX - x };
    session.choose({ window: axis.moved(hz, this.anchor.at, magnification) });
  }

  /** @param {number} magnification */
  zoom(magnification) {
    const x = this.cursorX === null ? this.session.width / 2 : this.cursorX;
    this.move(x, x, magnification);
  }

  /**
   * Likewise in time, where `y` counts from the waterfall's top. Reaching the present goes live.
   * @param {number} y
   * @param {number} toY
   * @param {number} magnification
   */
  travel(y, toY, magnification) {
    const { time, now, record: { past }, settings, frozen } = this.session;
    if (!time) return;
    const span = magnification === 1 ? time.span : possibleSpan(time.span / magnification);
    const end = time.end - y * time.pixelSeconds + (toY * span) / time.height;
    const oldest = past && past.extent ? Math.min(past.extent.low + span / 8, time.end) : 0;
    const staysOnTop = settings.end === null && y === toY && y < time.height / 10;
    if (!staysOnTop && (now === null || end < now)) this.lookBack(Math.max(end, oldest), span);
    else if (magnification !== 1) this.session.choose({ end: null, span });
    else if (!frozen) this.goLive();
  }

  /** @param {number} magnification */
  zoomTime(magnification) {
    const { cursor, settings: { end, moment }, time, height } = this.session;
    const pointed = cursor ? cursor.y - this.plot.waterfall.y : -1;
    const chosen = time && moment !== null ? time.yOf(moment) : -1;
    const y = [pointed, chosen, end === null ? 0 : height / 2].find((at) => at >= 0 && at < height);
    this.travel(y || 0, y || 0, magnification);
  }

  /**
   * @param {number} end
   * @param {number} span
   * @param {Partial<import("./settings.js").Settings>} more
   */
  lookBack(end, span, more = {}) {
    const { session } = this;
    if (session.settings.end === null) this.liveSpan = session.settings.span;
    session.choose({ end, span, ...more });
  }

  goLive() {
    const { session } = this;
    const span = session.settings.end === null ? session.settings.span : this.liveSpan;
    session.record.frozen = session.chosen = null;
    session.choose({ end: null, span });
  }

  togglePause() {
    const { session } = this;
    if (session.settings.end !== null) return this.goLive();
    session.record.togglePause();
    return session.follow();
  }

  /** @param {number | null} span */
  showSpan(span) {
    const { time, settings } = this.session;
    if (settings.end === null || !time) this.session.choose({ span });
    else if (span === null) this.session.choose({ span, end: null });
    else this.session.choose({ span, end: this.endAround(time.end - time.span / 2, span) });
  }

  /**
   * @param {number} middle
   * @param {number} span
   */
  endAround(middle, span) {
    const { now } = this.session;
    const end = middle + span / 2;
    return now === null || middle > now ? end : Math.min(end, now);
  }

  /** @param {number} time */
  goTo(time) {
    const { settings } = this.session;
    const span = settings.span || 600;
    this.lookBack(this.endAround(time, span), span, { moment: null });
  }

  /**
   * A window that has the band in its middle, with room on either side.
   * @param {Range | null} band
   */
  windowAround(band) {
    const { axis } = this.session;
    if (!band) return null;
    const half = Math.max(2.5 * (band.high - band.low), axis ? 64 * axis.bands[0].step : 1);
    return { low: middleOf(band) - half, high: middleOf(band) + half };
  }

  /**
   * Zooms to it, or says that it is not there.
   * @param {string} name
   * @param {Range | null} band
   */
  showBand(name, band) {
    const { session } = this;
    const { axis } = session;
    if (!axis) return;
    const isThere = !band || axis.bands.some(({ low, high }) => low < band.high && band.low < high);
    const shown = { low: axis.bands[0].low, high: axis.bands[axis.bands.length - 1].high };
    session.tell(!band || isThere ? "" :
      `${name} is at ${rangeText(band)}, outside the band of ${rangeText(shown)}.`);
    if (isThere) session.choose({ window: this.windowAround(band) });
  }

  /** @param {Entry} entry */
  visit(entry) {
    const { session } = this;
    const { status, record: { pace } } = session;
    if (entry.current && entry.kind === "signal") {
      this.goLive();
      this.showBand("That signal", entry.band);
    } else {
      const seconds = entry.current ? 0 : entry.end - entry.start;
      const period = Math.max(pace, status ? status.period_s : 0);
      const span = possibleSpan(Math.max(4 * seconds, 40 * period, 10));
      const end = this.endAround(entry.start + seconds / 2, span);
      session.tell("");
      this.lookBack(end, span, { window: this.windowAround(entry.band), moment: null });
    }
    session.chosen = entry;
    this.liftFinger();
  }

  /**
   * Shows the spectrum of one line of the past.
   * @param {import("./timeline.js").Place} place
   */
  pick({ from, to }) {
    const { time } = this.session;
    if (time) this.lookBack(time.end, time.span, { moment: (from + to) / 2 });
  }

  /**
   * The frequency that a marker takes there: that of a peak, if one is near.
   * @param {number} x
   */
  snapped(x) {
    const { scene } = this.director;
    if (!scene) return NaN;
    const { cursor } = this.session;
    const [column, reach] = [Math.floor(x), cursor && cursor.isTouch ? 8 : 4];
    const near = peakOf(scene, column - reach, column + reach + 1);
    const here = peakOf(scene, column, column + 1);
    const best = near && here && near.db < here.db + 1 ? here : near;
    return best ? best.hz : scene.axis.hzAt(x);
  }

  /** At the cursor, or else on the strongest peak that has none yet. */
  addMarker() {
    const { session, director: { scene }, cursorX } = this;
    const { markers } = session.settings;
    if (!scene) return;
    let hz = cursorX === null ? NaN : this.snapped(cursorX);
    if (Number.isNaN(hz) || markers.includes(hz)) {
      const columns = scene.columns.slice();
      for (const taken of markers) {
        const extent = scene.axis.extentOf(taken, taken);
        if (extent) eraseHill(columns, clamp(Math.floor(extent.x), 0, columns.length - 1));
      }
      const peak = peakOf({ ...scene, columns });
      hz = peak ? peak.hz : scene.axis.hzAt(session.width / 2);
    }
    // The last makes way, so that the one which the others are measured from stays.
    session.choose({ markers: [...markers.slice(0, MOST_MARKERS - 1), hz] });
    this.liftFinger();
  }

  /** The readout of a tap has served its turn. */
  liftFinger() {
    if (this.session.cursor && this.session.cursor.isTouch) this.session.pointAt(null);
  }
}

/**
 * Takes away the columns on either side, as far as where they rise again.
 * @param {Float32Array} columns
 * @param {number} top
 */
function eraseHill(columns, top) {
  const [left, right] = [-1, 1].map((step) => {
    let [x, lowest] = [top, Infinity];
    for (; x + step >= 0 && x + step < columns.length; x += step) {
      const isPast = Math.abs(x - top) > REACH;
      if (isPast && columns[x + step] > lowest + 3) break;
      if (isPast) lowest = Math.min(lowest, columns[x]);
    }
    return x;
  });
  columns.fill(-Infinity, left, right + 1);
}
