// Numbers as people read them, and round numbers for axes.

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * With a true minus sign, and never a negative zero.
 * @param {number} value
 * @param {number} decimals
 */
export function fixed(value, decimals) {
  const digits = Math.abs(value).toFixed(decimals);
  return value < 0 && Number(digits) > 0 ? `−${digits}` : digits;
}

/**
 * The decimals that it takes to tell apart numbers that differ by `step`.
 * @param {number} step
 */
export const decimalsFor = (step) => clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 12);

/** @param {number} hz */
export function unitFor(hz) {
  const power = clamp(Math.floor(Math.log10(Math.abs(hz)) / 3), 0, 3);
  // Radio people say 1090 MHz and 2437 MHz.
  const index = power === 3 && Math.abs(hz) < 1e10 ? 2 : power;
  return { name: ["Hz", "kHz", "MHz", "GHz"][index], size: 1000 ** index };
}

/**
 * @param {number} hz
 * @param {number} resolution In Hz. By default, three digits are shown.
 */
export function frequencyText(hz, resolution = Math.abs(hz) / 100 || 1) {
  const unit = unitFor(hz);
  return `${fixed(hz / unit.size, decimalsFor(resolution / unit.size))} ${unit.name}`;
}

/** @type {(db: number, unit: string) => string} */
export const levelText = (db, unit) => `${fixed(db, unit === "dB" ? 2 : 1)} ${unit}`;

/** @param {string} number */
export const signed = (number) => (number.startsWith("−") ? number : `+${number}`);

/** @param {{low: number, high: number}} range In Hz. */
export function rangeText({ low, high }) {
  const resolution = (high - low) / 20 || 1;
  return `${frequencyText(low, resolution)} to ${frequencyText(high, resolution)}`;
}

/** @param {number} seconds */
export function durationText(seconds) {
  if (seconds < 0.9995) return `${fixed(seconds * 1000, seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${fixed(seconds, seconds < 10 ? 1 : 0)} s`;
  if (seconds < 7200) return `${fixed(seconds / 60, 0)} min`;
  if (seconds < 172800) return `${fixed(seconds / 3600, 0)} h`;
  return `${fixed(seconds / 86400, 0)} days`;
}

/**
 * Something is never rounded to nothing.
 * @param {number} share
 */
export function percentText(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${fixed(share * 100, share > 0 && share < 0.1 ? 1 : 0)}%`;
}

/** @param {number} seconds Since 1970. */
export const isoTime = (seconds) => new Date(Math.round(seconds * 1000)).toISOString();

/**
 * The time of day in UTC.
 * @param {number} seconds Since 1970.
 */
export const clockText = (seconds, decimals = 0) =>
  isoTime(seconds).slice(11, decimals ? 20 + Math.min(decimals, 3) : 19);

/** @param {number} seconds Since 1970. */
export const dayText = (seconds) =>
  new Date(Math.round(seconds * 1000)).toUTCString().slice(5, 11).replace(/^0/, "");

/** @param {number} seconds Since 1970. */
export const dateAndClock = (seconds, decimals = 0) =>
  `${isoTime(seconds).slice(0, 10)} ${clockText(seconds, decimals)}`;

/**
 * The time of day, with as much of the date as keeps it from being taken for a later one.
 * @param {number} seconds Since 1970.
 * @param {number} now Likewise.
 */
export function momentText(seconds, now) {
  if (now - seconds < 86400) return clockText(seconds);
  if (now - seconds > 300 * 86400) return isoTime(seconds).slice(0, 10);
  return `${dayText(seconds)} ${clockText(seconds).slice(0, 5)}`;
}

/**
 * The first of 1, 2 or 5 times a power of ten that is not below `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
}

/**
 * Likewise, as a clock counts.
 * @param {number} least In seconds.
 */
export function roundDuration(least) {
  if (least <= 10) return roundStep(least);
  const steps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  return steps.find((step) => step >= least) || 86400 * roundStep(Math.max(least / 86400, 1));
}

/**
 * @param {number} step
 * @param {number} low
 * @param {number} high
 */
export function multiplesOf(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const count = clamp(Math.floor(high / step + 1e-9) - first + 1, 0, 200);
  return Array.from({ length: count }, (_, i) => (first + i) * step);
}
