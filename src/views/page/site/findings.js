// The lists of named channels and detected signals.

import { element, setText, typed } from "./dom.js";
import { durationText, fixed, frequencyText, momentText, percentText } from "./format.js";

/** @typedef {import("./session.js").Session} Session */

/**
 * A line of a table. Its first cell is a button that zooms to the frequencies.
 * @typedef {{key: string, cells: string[], low: number, high: number, open?: boolean}} Entry
 */

const MOST_LISTED = 150;

/**
 * Of each kind. Where a wide sweep has too many, zooming in chooses among them.
 * @param {import("./protocol.js").Signal[]} signals
 * @param {import("./axis.js").Axis | null} axis
 */
function worthListing(signals, axis) {
  return [true, false].flatMap((open) => {
    const all = signals.filter((signal) => signal.open === open);
    if (all.length <= MOST_LISTED || !axis) return all;
    return all.filter(({ hz }) => axis.extentOf(hz, hz)).slice(0, MOST_LISTED);
  });
}

/** @param {Session} session */
export function showFindings(session) {
  const { status, shown: { latest, signalsOfRun: signals, signalsRun } } = session;
  element("findings").hidden = !status || status.signals === undefined;
  if (!status || status.signals === undefined) return;

  const channels = status.channels || [];
  element("channels-part").hidden = !channels.length;
  setText(element("channel-unit"), status.channel_unit || "");
  fill("channels", session, channels.map(({ name, power_db: db, occupancy, low_hz, high_hz }) => ({
    key: name,
    cells: [
      name,
      db === null ? "–" : fixed(db, 1),
      occupancy === null ? "–" : percentText(occupancy),
    ],
    low: low_hz,
    high: high_hz,
  })));

  setText(element("signal-count"), `${status.signals_open} on the air, ${status.signals} ended`);
  setText(element("signal-unit"), latest ? latest.unit : "");
  const binWidth = latest ? latest.bands[0].step : 1;
  fill("signals", session, worthListing(signals, session.axis).map((signal) => ({
    key: `${signalsRun} ${signal.id}`,
    cells: [
      frequencyText(signal.hz, binWidth),
      frequencyText(signal.width, signal.width / 10),
      fixed(signal.db, 1),
      momentText(signal.start, latest ? latest.time_s : signal.start),
      signal.open ? "on air" : durationText(signal.duration),
    ],
    low: signal.hz - signal.width / 2,
    high: signal.hz + signal.width / 2,
    open: signal.open,
  })));
}

/**
 * Keeps the lines that are still wanted, so that a click or the keyboard's focus is not lost.
 * @param {string} id
 * @param {Session} session
 * @param {Entry[]} entries
 */
function fill(id, session, entries) {
  const body = typed(id, HTMLTableSectionElement);
  const wanted = new Set(entries.map((entry) => entry.key));
  for (const line of [...body.rows]) if (!wanted.has(line.dataset.key || "")) line.remove();
  const lines = new Map([...body.rows].map((line) => [line.dataset.key, line]));
  let next = body.firstElementChild;
  for (const entry of entries) {
    const line = lines.get(entry.key) || newLine(entry);
    if (line === next) next = line.nextElementSibling;
    else body.insertBefore(line, next);
    line.classList.toggle("open", Boolean(entry.open));
    [...line.cells].forEach((cell, i) => setText(cell.firstElementChild || cell, entry.cells[i]));
    line.onclick = () => {
      const axis = session.axis;
      if (axis) session.choose({ window: axis.around(entry.low, entry.high) });
    };
  }
}

/** @param {Entry} entry */
function newLine({ key, cells }) {
  const line = document.createElement("tr");
  line.dataset.key = key;
  cells.forEach(() => line.insertCell());
  line.cells[0].append(Object.assign(document.createElement("button"), { title: "Zoom to it" }));
  return line;
}
