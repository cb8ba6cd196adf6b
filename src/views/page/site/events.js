// The list of signals, alarms, clips and changes of the floor, and its filter.

import { element, input, select, setText } from "./dom.js";
import { durationText, fixed, frequencyText, momentText, signed } from "./format.js";
import { KINDS, meet, middleOf } from "./journal.js";
import { scopeOf } from "./request.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./protocol.js").Entry} Entry
 */

export const MOST_LISTED = 150;
/** The daemon answers with no more. */
const LONGEST_LIST = 1500;

/**
 * @param {Session} session
 * @param {() => void} changed The list is now another.
 */
export function bindFilter(session, changed) {
  const read = () => {
    const [db, seconds] = [input("least-db").valueAsNumber, input("least-s").valueAsNumber];
    session.filter = {
      kinds: select("kind").value ? [select("kind").value] : KINDS,
      leastDb: Number.isFinite(db) ? db : null,
      leastSeconds: seconds > 0 ? seconds : 0,
      inView: input("in-view").checked,
      most: MOST_LISTED,
    };
    changed();
    session.follow();
  };
  for (const id of ["kind", "least-db", "least-s", "in-view"]) {
    for (const kind of ["input", "change"]) element(id).addEventListener(kind, read);
  }
  element("older").onclick = () => {
    session.filter.most = Math.min(session.filter.most * 2, LONGEST_LIST);
    session.follow();
  };
}

/**
 * @param {Entry} entry
 * @param {{unit: string, step: number, now: number}} view
 */
function cellsOf(entry, { unit, step, now }) {
  const { kind, band, db, start, end } = entry;
  const width = band ? band.high - band.low : 0;
  const centre = band ? frequencyText(middleOf(band), Math.min(step, width) || step) : "";
  /** @type {{[kind: string]: string}} */
  const names = { signal: centre, alarm: entry.name, clip: "IQ clip", floor_changed: "Floor" };
  const ownUnit = entry.unit && entry.unit !== unit ? ` ${entry.unit}` : "";
  const level = db === null ? "" : fixed(db, 1);
  const length = end > start ? `${entry.open ? ">" : ""}${durationText(end - start)}` : "";
  return [
    names[kind],
    width ? frequencyText(width, width / 10) : "",
    level && (kind === "floor_changed" ? `${signed(level)} dB` : level + ownUnit),
    momentText(start, now),
    (entry.current ? (kind === "alarm" ? "raised" : "on air") : length) +
      (entry.intermittent ? ", bursts" : ""),
  ];
}

/**
 * What is going on comes first, by frequency, and then what has ended, the newest first.
 * @param {import("./steering.js").Steering} steering
 * @param {import("./protocol.js").Status} status
 * @returns {import("./table.js").Item[]}
 */
export function listEvents(steering, status) {
  const { session } = steering;
  const { journal, filter, axis, lead } = session;
  const scope = scopeOf(session);
  const all = journal.chosenBy(filter, scope.time, scope.band);
  const current = all.filter((entry) => entry.current).sort((a, b) =>
    a.kind.localeCompare(b.kind) || (a.band && b.band ? a.band.low - b.band.low : 0));
  // Where a wide sweep has too many, zooming in chooses among them.
  const window = current.length > MOST_LISTED && axis ? axis.window : null;
  const shownCurrent = current.filter(({ band }) => meet(band, window)).slice(0, MOST_LISTED);
  const ended = all.filter((entry) => !entry.current);
  const shownEnded = ended.slice(0, filter.most);

  const hasMore = journal.hasMore || ended.length > shownEnded.length;
  const isFiltered = all.length < journal.entries.length || filter.inView;
  const onAir = isFiltered ? current.length : Math.max(current.length, status.signals_open || 0);
  const parts = [
    shownCurrent.length < current.length && `${shownCurrent.length} of ${onAir} on the air`,
    hasMore && `the last ${shownEnded.length} that ended`,
  ].filter(Boolean);
  const nothing = isFiltered ? "Nothing passes the filter" : "Nothing has been found yet";
  setText(element("listed"), !all.length ? nothing :
    `Listed: ${parts.join(", and ") || `all ${all.length}`}`);
  element("older").hidden = !hasMore || filter.most >= LONGEST_LIST;

  const unit = lead && !lead.over ? lead.unit : all.length ? all[0].unit : "";
  setText(element("signal-unit"), unit || "Level");
  const view = { unit, step: axis ? axis.bands[0].step : Infinity, now: session.now || 0 };
  return [...shownCurrent, ...shownEnded].map((entry) => ({
    key: entry.key,
    cells: cellsOf(entry, view),
    tone: `${entry.kind}${entry.current ? " open" : ""}`,
    act: () => steering.visit(entry),
  }));
}
