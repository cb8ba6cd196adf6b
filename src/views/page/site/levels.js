// The automatic range of levels.

/** @typedef {import("./settings.js").Range} Range */

/**
 * A row's noise floor and its peak, in dB.
 * @param {import("./protocol.js").Row} row
 * @returns {Range}
 */
export function extremesOf(row) {
  let [low, high] = [Infinity, -Infinity];
  for (const { centibels } of row.strips) {
    const sorted = centibels.slice().sort();
    low = Math.min(low, sorted[Math.floor(sorted.length / 10)] / 100);
    high = Math.max(high, sorted[sorted.length - 1] / 100);
  }
  return { low, high };
}

/**
 * Keeps the range as it was for as long as it serves, since every change recolours the waterfall.
 * @param {Range} extremes
 * @param {Range | null} before
 * @returns {Range}
 */
export function fittedLevels(extremes, before) {
  const low = 5 * Math.floor((extremes.low - 4) / 5);
  const high = Math.max(5 * Math.ceil((extremes.high + 6) / 5), low + 30);
  const serves = before &&
    before.low <= extremes.low - 1 && before.low >= low - 5 &&
    before.high >= extremes.high + 2 && before.high <= high + 10;
  return serves ? before : { low, high };
}
