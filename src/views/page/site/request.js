// What the page asks of the daemon. protocol.cpp reads it.

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./settings.js").Range} Range
 */

/** Asking again for what was missed loads the very link that could not carry it. */
const MENDING_MS = 3000;

/** @param {Range} range */
const pair = ({ low, high }) => [low, high];

/**
 * The time and the frequencies that the list keeps to, where it does.
 * @param {Session} session
 */
export function scopeOf({ filter, time, axis }) {
  if (!filter.inView || !time || !axis) return { time: null, band: null };
  const band = { low: axis.hzAt(0), high: axis.hzAt(axis.width) };
  return { time: { low: time.start, high: time.end }, band };
}

/** @param {Session} session */
const isLive = ({ settings, frozen, record }) => settings.end === null && !frozen && record.latest;

/**
 * A live view asks once, and then grows by the rows that come.
 * @param {Session} session
 * @param {unknown} cells Changes when the cells do.
 */
function askForPast(session, cells) {
  const { pastInquiry: inquiry, record, time, settings, mended } = session;
  if (!inquiry.isWaiting && inquiry.ageMs > MENDING_MS) mended.past = record.misses;
  if (!time) {
    inquiry.ask(["extent"], {}, null, null);
    return;
  }
  // Whole lines, and at a live top whatever has come by the time that the daemon hears this.
  const { grain } = time;
  const low = grain * Math.floor(time.start / grain);
  const high = grain * Math.ceil(time.end / grain) + (isLive(session) ? time.span / 10 : 0);
  const band = settings.end === null ? null : settings.band;
  const when = isLive(session) ? [Math.round(Math.log(time.span) * 10), mended.past] : [low, high];
  inquiry.ask([cells, grain, when, band, record.over], { line_s: grain }, { low, high }, band);
}

/** @param {Session} session */
function askForList(session) {
  const { listInquiry: inquiry, journal, filter, mended } = session;
  if (!inquiry.isWaiting && inquiry.ageMs > MENDING_MS) mended.list = journal.misses;
  const { time, band } = scopeOf(session);
  const fields = {
    kinds: filter.kinds,
    most: filter.most,
    least_s: filter.leastSeconds,
    ...(filter.leastDb === null ? {} : { least_db: filter.leastDb }),
    ...(band ? { band: pair(band) } : {}),
  };
  const when = time && isLive(session) ? Math.round(Math.log(time.high - time.low) * 10) : time;
  inquiry.ask([fields, when, mended.list], fields, time, null);
}

/**
 * @param {Session} session
 * @param {import("./protocol.js").Status} status
 */
export function requestOf(session, status) {
  const { axis, settings, record, frozen } = session;
  const window = axis ? axis.window : settings.window;
  const cells = {
    // In steps, so that most changes of size leave the cells as they are.
    columns: Math.ceil(session.width / 128) * 128,
    ...(window && window.low < window.high ? { from_hz: window.low, to_hz: window.high } : {}),
  };
  askForPast(session, cells);
  askForList(session);
  return {
    pipeline: status.pipeline,
    trace: session.trace,
    ...cells,
    ...(frozen ? { paused_on: frozen.rows[0].sequence } : {}),
    ...(settings.band ? { band: pair(settings.band) } : {}),
    hold: settings.hold ? session.holdId : 0,
    store: record.store,
    over: Number(record.over),
    past: session.pastInquiry.question,
    list: session.listInquiry.question,
  };
}
