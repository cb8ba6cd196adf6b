// The lists of alarms, named channels and detected signals.

import { element, setText, typed } from "./dom.js";
import { durationText, fixed, frequencyText, momentText, percentText } from "./format.js";

/** @typedef {import("./session.js").Session} Session */

/**
 * A line of a table. Its first cell is a button that zooms to the frequencies.
 * @typedef {{key: string, cells: string[], low: number, high: number, tone?: string}} Entry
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

/**
 * @param {Session} session
 * @param {import("./protocol.js").Alarm[]} alarms
 */
function showAlarms(session, alarms) {
  element("alarms-part").hidden = !alarms.length;
  const raisedFirst = [true, null, false].flatMap((state) => alarms.filter(
    ({ raised }) => raised === state));
  fill("alarms", session, raisedFirst.map((alarm) => ({
    key: alarm.name,
    cells: [
      alarm.name,
      alarm.level_db === null ? "–" : `${fixed(alarm.level_db, 1)} ${alarm.unit}`,
      alarm.raised === null ? "unknown" : alarm.raised ? "raised" : "clear",
    ],
    low: alarm.low_hz === undefined ? NaN : alarm.low_hz,
    high: alarm.high_hz === undefined ? NaN : alarm.high_hz,
    tone: alarm.raised === null ? "unknown" : alarm.raised ? "raised" : "",
  })));
}

/**
 * Of a long raster, the busiest of those in view.
 * @param {Session} session
 * @param {import("./protocol.js").Channel[]} all
 */
function showChannels(session, all) {
  const { axis } = session;
  const inView = all.length <= MOST_LISTED || !axis ? all : all.filter(
    (channel) => axis.extentOf(channel.low_hz, channel.high_hz));
  const busiest = new Set([...inView]
    .sort((a, b) => (b.occupancy || 0) - (a.occupancy || 0)).slice(0, MOST_LISTED));
  const share = (/** @type {number | null} */ part) => (part === null ? "–" : percentText(part));
  element("channels-part").hidden = !all.length;
  setText(element("channel-count"), busiest.size === all.length ? "" :
    `${busiest.size} of ${all.length}: the busiest in view`);
  const listed = busiest.size === inView.length ? inView : [...busiest];
  fill("channels", session, listed.map((channel) => ({
    key: channel.name,
    cells: [
      channel.name,
      channel.power_db === null ? "–" : fixed(channel.power_db, 1),
      share(channel.occupancy),
      share(channel.duty_cycle),
    ],
    low: channel.low_hz,
    high: channel.high_hz,
  })));
}

/** @param {Session} session */
export function showFindings(session) {
  const { status, shown: { latest, signalsOfRun: signals, signalsRun } } = session;
  element("findings").hidden = !status || (status.signals === undefined && !status.alarms);
  if (!status) return;
  showAlarms(session, status.alarms || []);
  showChannels(session, status.channels || []);
  setText(element("channel-unit"), status.channel_unit || "");
  element("signals-part").hidden = status.signals === undefined;
  if (status.signals === undefined) return;

  const floor = status.noise_floor_db;
  setText(element("floor"), typeof floor === "number" ?
    `Noise floor ${fixed(floor, 1)} ${status.noise_floor_unit}` : "");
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
      (signal.open ? "on air" : durationText(signal.duration)) +
        (signal.intermittent ? ", bursts" : ""),
    ],
    low: signal.hz - signal.width / 2,
    high: signal.hz + signal.width / 2,
    tone: signal.open ? "open" : "",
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
    line.className = entry.tone || "";
    [...line.cells].forEach((cell, i) => setText(cell.firstElementChild || cell, entry.cells[i]));
    line.onclick = () => {
      const axis = session.axis;
      if (!axis) return;
      session.choose({ window: isNaN(entry.low) ? null : axis.around(entry.low, entry.high) });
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
