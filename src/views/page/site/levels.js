// The automatic range of levels.

/**
 * @typedef {import("./settings.js").Range} Range
 * @typedef {import("./protocol.js").Line} Line
 */

/** @type {WeakMap<import("./protocol.js").Strip[], Range>} */
const known = new WeakMap();

/**
 * A line's noise floor and its peak, in dB.
 * @param {Line} line
 * @returns {Range}
 */
function extremesOf({ strips }) {
  const extremes = known.get(strips) || { low: Infinity, high: -Infinity };
  if (known.has(strips)) return extremes;
  for (const { centibels } of strips) {
    const sorted = centibels.slice().sort();
    extremes.low = Math.min(extremes.low, sorted[Math.floor(sorted.length / 10)] / 100);
    extremes.high = Math.max(extremes.high, sorted[sorted.length - 1] / 100);
  }
  known.set(strips, extremes);
  return extremes;
}

/**
 * Keeps the range as it was for as long as it serves, since every change recolours the waterfall.
 * @param {Line[]} newest Whose floor counts. There is at least one.
 * @param {Line[]} others Whose peaks count too.
 * @param {Range | null} before
 * @returns {Range}
 */
export function fittedLevels(newest, others, before) {
  const floor = Math.min(...newest.map((line) => extremesOf(line).low));
  const peak = Math.max(...[...newest, ...others].map((line) => extremesOf(line).high));
  // What stands over a stored trace may be a fraction of a dB.
  const step = newest[0].over && peak - floor < 10 ? 1 : 5;
  const low = step * Math.floor(floor / step - 0.8);
  const high = Math.max(step * Math.ceil(peak / step + 1.2), low + 6 * step);
  const serves = before &&
    before.low <= floor - step / 5 && before.low >= low - step &&
    before.high >= peak + step * 0.4 && before.high <= high + 2 * step;
  return serves ? before : { low, high };
}
