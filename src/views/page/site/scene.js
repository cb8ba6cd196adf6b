// From all that the page knows, to what one picture shows.

import { dateAndClock, durationText, frequencyText } from "./format.js";
import { meet, timeOf } from "./journal.js";
import { fittedLevels } from "./levels.js";
import { greatestColumns, greatestOf, sameBands } from "./rows.js";
import { placeLines } from "./timeline.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./protocol.js").Line} Line
 * @typedef {import("./settings.js").Range} Range
 * @typedef {import("./timeline.js").Place} Place
 * @typedef {import("./timeline.js").TimeAxis} TimeAxis
 */

/**
 * @typedef {object} Scene
 * @property {string} node
 * @property {string} pipeline
 * @property {string} trace
 * @property {string} unit
 * @property {Line[]} rows The spectrum is the greatest of these.
 * @property {Float32Array} columns Its level in each column of pixels.
 * @property {number} shownTime When it begins.
 * @property {string} title What it is, unless it is the latest.
 * @property {string[]} facts How it was made.
 * @property {Line[]} held The max hold is the greatest of these.
 * @property {Line[]} stored
 * @property {Place[]} places
 * @property {Range} known The time for which a lack of lines means that there are none.
 * @property {Range | null} extent Of what the daemon keeps.
 * @property {import("./axis.js").Axis} axis
 * @property {TimeAxis} time
 * @property {Range} levels
 * @property {import("./settings.js").Settings} settings
 * @property {import("./protocol.js").Entry[]} entries
 * @property {import("./protocol.js").Entry | null} chosen
 * @property {import("./protocol.js").Channel[]} channels
 * @property {Session["bandPlan"]} bandPlan
 * @property {boolean} stale
 */

/**
 * @param {Session} session
 * @param {Line} lead
 */
function liveTraces({ shown, record, settings, holdId }, lead) {
  const [row] = shown.rows;
  /** @param {import("./protocol.js").Strip[] | null} strips */
  const plane = (strips) => (strips ? [{ ...row, strips }] : []);
  const isLike = (/** @type {Line} */ line) => line.unit === lead.unit && sameBands(line, lead);
  const held = [...plane(row && row.hold === holdId ? row.held : null), ...record.earlierHolds];
  return {
    rows: [lead],
    held: settings.hold ? held.filter(isLike) : [],
    stored: plane(row && row.store === record.store ? row.stored : null).filter(isLike),
    title: "",
  };
}

/**
 * @param {Session} session
 * @param {Place[]} places
 * @param {TimeAxis} time
 */
function pastTraces({ settings: { moment, hold } }, places, time) {
  const all = () => greatestOf(places.map(({ line }) => line));
  if (moment === null) {
    const title = `Greatest of the ${durationText(time.span)} in view`;
    return { rows: all(), held: [], stored: [], title: places.length ? title : "" };
  }
  const rows = places.filter(({ from, to }) => from <= moment && moment < to)
    .map(({ line }) => line);
  const title = rows.length ? `${dateAndClock(rows[0].time_s, 1)} UTC, for ` +
    durationText(rows[0].end_s - rows[0].time_s) : `Nothing in view at ${dateAndClock(moment)} UTC`;
  return { rows, held: hold ? all() : [], stored: [], title };
}

/** Makes scenes, and keeps their levels steady from one to the next. */
export class Director {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    /** @type {Range | null} */
    this.automaticLevels = null;
    this.unit = "";
    /** @type {Map<string, Range | null>} The levels that were in force under each other unit. */
    this.levelsOfUnit = new Map();
    /** @type {Scene | null} The last. */
    this.scene = null;
    // An address has levels for the unit that it shows.
    addEventListener("hashchange", () => (this.unit = ""));
  }

  /**
   * Levels that were typed for one unit mean nothing in another.
   * @param {string} unit
   */
  adopt(unit) {
    const { session, unit: before } = this;
    this.unit = unit;
    if (!before || before === unit) return;
    this.automaticLevels = null;
    this.levelsOfUnit.set(before, session.settings.levels);
    session.choose({ levels: this.levelsOfUnit.get(unit) || null });
  }

  compose() {
    const { session } = this;
    const { lead, axis, time, settings, report, status, record: { past }, shown } = session;
    if (!lead || !axis || !time || !report || !status) return (this.scene = null);
    this.adopt(lead.unit);
    const places = placeLines(session.lines, time, axis, status.swept ? status.period_s : 0);
    const alike = places.filter(({ line }) => line.unit === lead.unit);
    const isLive = settings.end === null;
    const traces = isLive ? liveTraces(session, lead) : pastTraces(session, alike, time);

    const lines = alike.map(({ line }) => line);
    const newest = isLive ? lines.slice(0, 10).filter((line) => sameBands(line, lead)) : lines;
    const others = [...lines, ...traces.held, ...traces.stored];
    this.automaticLevels = fittedLevels([lead, ...newest], others, this.automaticLevels);

    const row = isLive && shown.latest;
    const pace = row ? [`${durationText(row.period_s)} a ${row.swept ? "sweep" : "spectrum"}`] : [];
    const asked = (past && past.time) || { low: time.end, high: time.end };
    const inView = { low: time.start, high: time.end };
    return (this.scene = {
      ...traces,
      node: report.node,
      pipeline: status.pipeline,
      trace: session.trace,
      unit: lead.unit,
      columns: greatestColumns(traces.rows, axis),
      shownTime: Math.min(time.end, ...traces.rows.map((line) => line.time_s)),
      facts: [`RBW ${frequencyText(lead.rbw_hz)}`, ...pace, `${session.trace} trace`],
      known: { low: asked.low, high: isLive && !session.isLoading ? Infinity : asked.high },
      extent: past && past.extent,
      levels: settings.levels || this.automaticLevels,
      entries: session.journal.entries.filter((entry) => meet(timeOf(entry), inView)),
      chosen: session.chosen,
      channels: status.channels || [],
      bandPlan: session.bandPlan,
      stale: isLive && !session.frozen && (!session.link.up || shown.isStale),
      places, axis, time, settings,
    });
  }
}
