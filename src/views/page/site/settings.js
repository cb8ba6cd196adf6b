// What the viewer has chosen, which the page's address keeps.

/** @typedef {{low: number, high: number}} Range */

/**
 * @typedef {object} Settings
 * @property {string} pipeline Empty for the first.
 * @property {string} trace Likewise.
 * @property {Range | null} window In Hz; null for every frequency.
 * @property {Range | null} levels In dB; null for automatic.
 * @property {number} rowSeconds The time in a row of the waterfall; 0 for a row as each comes.
 * @property {boolean} hold
 */

const ROW_SECONDS = [1, 10, 60];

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
  const [low, high] = [number("from"), number("to")];
  return {
    pipeline: fields.get("pipeline") || "",
    trace: fields.get("trace") || "",
    window: Number.isFinite(high - low) && low < high ? { low, high } : null,
    levels: levelRange(number("min"), number("max")),
    rowSeconds: ROW_SECONDS.includes(number("row")) ? number("row") : 0,
    hold: number("hold") === 1,
  };
}

let pendingWrite = 0;

/** @param {Settings} settings */
export function writeAddress({ pipeline, trace, window, levels, rowSeconds, hold }) {
  const hz = (/** @type {number} */ value) => String(Number(value.toFixed(3)));
  const fields = new URLSearchParams({
    ...(pipeline ? { pipeline } : {}),
    ...(trace ? { trace } : {}),
    ...(window ? { from: hz(window.low), to: hz(window.high) } : {}),
    ...(levels ? { min: String(levels.low), max: String(levels.high) } : {}),
    ...(rowSeconds ? { row: String(rowSeconds) } : {}),
    ...(hold ? { hold: "1" } : {}),
  });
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
