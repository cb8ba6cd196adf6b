// What the viewer has chosen, which the page's address keeps.

import { clamp, isoTime } from "./format.js";

/** @typedef {{low: number, high: number}} Range */

/**
 * @typedef {object} Settings
 * @property {string} pipeline Empty for the first.
 * @property {string} trace Likewise.
 * @property {Range | null} window In Hz; null for every frequency.
 * @property {Range | null} levels In dB; null for automatic.
 * @property {number | null} span The seconds in the waterfall; null for a row as each comes.
 * @property {number | null} end The time at its top, in seconds since 1970; null for live.
 * @property {number | null} moment Whose spectrum is shown of the past; null for the greatest.
 * @property {boolean} hold
 * @property {number[]} markers In Hz.
 * @property {Range | null} band Whose power is measured.
 */

export const MOST_MARKERS = 4;
/** In a waterfall of the usual height. */
const ROWS = 200;

/** @param {number} seconds */
export const possibleSpan = (seconds) => clamp(seconds, 1, 366 * 86400);

/** An address turns the plus of a zone into a space. */
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*)(?: ?Z| ?UTC| ?([-+ ])(\d\d):?(\d\d))?)?$/;

/**
 * Null unless the daemon can have recorded at that time, which is UTC unless it says otherwise.
 * @param {string} text
 */
export function timeFrom(text) {
  const [, day, clock, sign, hours, minutes] = TIME.exec(text.trim().toUpperCase()) || [""];
  const zone = sign ? `${sign.trim() || "+"}${hours}:${minutes}` : "Z";
  const seconds = day ? Date.parse(`${day}T${clock || "00:00"}${zone}`) / 1000 : NaN;
  return seconds >= 0 && seconds < 9e9 ? seconds : null;
}

/** @type {(low: number, high: number) => Range | null} */
const rangeOf = (low, high) => (Number.isFinite(high - low) && low < high ? { low, high } : null);

/**
 * Null unless they make a range that can be drawn.
 * @param {number} low
 * @param {number} high
 * @returns {Range | null}
 */
export const levelRange = (low, high) =>
  low >= -320 && high <= 320 && high - low >= 1 ? { low, high } : null;

/**
 * What makes no sense is left at its default.
 * @returns {Settings}
 */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const number = (/** @type {string} */ name) => Number(fields.get(name) || NaN);
  const numbers = (/** @type {string} */ name) =>
    (fields.get(name) || "").split(",").filter(Boolean).map(Number).filter(Number.isFinite);
  const span = number("span") || number("row") * ROWS;
  const end = timeFrom(fields.get("end") || "");
  const [low, high] = numbers("band");
  return {
    pipeline: fields.get("pipeline") || "",
    trace: fields.get("trace") || "",
    window: rangeOf(number("from"), number("to")),
    levels: levelRange(number("min"), number("max")),
    span: span > 0 ? possibleSpan(span) : null,
    end,
    moment: end === null ? null : timeFrom(fields.get("at") || ""),
    hold: number("hold") === 1,
    markers: numbers("markers").slice(0, MOST_MARKERS),
    band: rangeOf(low, high),
  };
}

let pendingWrite = 0;

/** @param {Settings} settings */
export function writeAddress(settings) {
  const { pipeline, trace, window, levels, span, end, moment, hold, markers, band } = settings;
  const brief = (/** @type {number} */ value) => String(Number(value.toFixed(3)));
  const fields = new URLSearchParams({
    ...(pipeline ? { pipeline } : {}),
    ...(trace ? { trace } : {}),
    ...(window ? { from: brief(window.low), to: brief(window.high) } : {}),
    ...(levels ? { min: String(levels.low), max: String(levels.high) } : {}),
    ...(span ? { span: brief(span) } : {}),
    ...(end === null ? {} : { end: isoTime(end) }),
    ...(moment === null ? {} : { at: isoTime(moment) }),
    ...(hold ? { hold: "1" } : {}),
    ...(markers.length ? { markers: markers.map(brief).join() } : {}),
    ...(band ? { band: [band.low, band.high].map(brief).join() } : {}),
  }).toString().replace(/%3A|%2C/g, decodeURIComponent);
  // Browsers refuse to change the address as often as a drag would.
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(() => history.replaceState(null, "", `#${fields}`), 300);
}

/** @param {(settings: Settings) => void} adopt */
export function onAddressChange(adopt) {
  addEventListener("hashchange", () => {
    clearTimeout(pendingWrite);
    adopt(readAddress());
  });
}
