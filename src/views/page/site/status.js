// The header, and the banner that says why the picture is not live.

import { element, setText, showText } from "./dom.js";
import { durationText, percentText, rangeText } from "./format.js";
import { meet } from "./journal.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./protocol.js").Status} Status
 * @typedef {{state: string, tone: string, banner: string}} Condition
 */

/** @type {{[state: string]: [string, string, string]}} The name, the tone, and the explanation. */
const STATES = {
  waiting_for_source: ["No source", "warn", "Waiting for the source"],
  waiting_for_subscriber: ["Waiting", "warn", "A lossless output is waiting for its subscriber"],
  finished: ["Finished", "", "The source has ended"],
  failed: ["Failed", "bad", "The pipeline has failed"],
};

/**
 * @param {Session} session
 * @returns {Condition}
 */
function conditionOf({ link, report, status, record, frozen, now }) {
  const age = record.latest ? ` The last spectrum is ${durationText(record.ageSeconds)} old.` : "";
  /** @type {(state: string, tone: string, why?: string) => Condition} */
  const as = (state, tone, why) => ({ state, tone, banner: why ? `${why}.${age}` : "" });
  if (!link.up && link.problem) return as("Reconnecting", "bad", link.problem);
  if (!link.up || !report || !status) return as("Connecting", "");
  if (!report.pipelines.includes(status)) {
    return as("Stopped", "warn", `The daemon is no longer running '${status.pipeline}'`);
  }
  if (status.stalled) return as("Stalled", "bad", "The pipeline has stopped making progress");
  if (status.state in STATES) {
    const [state, tone, why] = STATES[status.state];
    return as(state, tone, status.reason ? `${why}: ${status.reason}` : why);
  }
  if (frozen) return as("Paused", "warn");
  if (record.isStale) return as("Stale", "warn", "No new spectra are arriving");
  const first = status.swept ? "Waiting for a sweep to finish" : "Waiting for a spectrum";
  return as("Running", "good", now === null ? first : "");
}

/**
 * @param {string} id
 * @param {string} text
 * @param {string} tone
 */
function showFact(id, text, tone) {
  setText(element(id), text);
  element(id).className = tone;
}

/** @param {Status} status */
function showFigures(status) {
  const { backend, device, load, samples_lost: lost, clipped_fraction: clipped } = status;
  showFact("engine", backend === "none" ? "–" : `${backend} on ${device}`, "");
  showFact("load", percentText(load), load > 0.8 ? "warn" : "");
  const share = percentText(lost / Math.max(status.position, lost, 1));
  showFact("lost", lost ? share : "none", lost ? "warn" : "");
  element("lost").title = `${lost.toLocaleString("en")} samples`;
  showFact("clipping", clipped ? percentText(clipped) : "none", clipped ? "warn" : "");
}

/**
 * Where the picture is not what was asked for.
 * @param {Session} session
 * @param {Status} status
 */
function notesOnView(session, status) {
  const { pipeline, trace, window, end, hold } = session.settings;
  const { axis, record: { past, latest } } = session;
  const there = end === null ? "is being received" : "was recorded at this time";
  const sought = (session.chosen && session.chosen.band) || null;
  const misses = axis && (axis.missesWindow || !axis.bands.some((band) => meet(band, sought)));
  const outside = misses && !session.isLoading && (axis && axis.missesWindow ? window : sought);
  return [
    pipeline !== status.pipeline &&
      `There is no pipeline '${pipeline}'; this is '${status.pipeline}'.`,
    trace && trace !== session.trace && `There is no trace '${trace}'; this is '${session.trace}'.`,
    outside && `${rangeText(outside)} is outside the band that ${there}.`,
    past && past.problem && `Cannot read the history: ${past.problem}`,
    past && past.cutShort && "This time has too many tunings to draw; zoom in to see its end.",
    hold && latest && latest.hold === session.holdId && !latest.held &&
      "The daemon has no room for another max hold.",
    session.notice,
  ];
}

/** @param {Status} status */
function notesOn(status) {
  // Each kind of output has a list, whose entries begin with what tells them apart.
  const failing = Object.values(status).filter(Array.isArray).flat().filter((one) => one.problem);
  // On a phone the reason would take a fifth of the picture for good. The header names the engine.
  const hasRoom = innerWidth >= 600;
  return [
    hasRoom && status.fallback_reason && `No GPU in use: ${status.fallback_reason}`,
    status.spectra_withheld && `Spectra withheld for NaN or infinity: ${status.spectra_withheld}`,
    ...failing.map((output) => `${Object.values(output)[0]}: ${output.problem}`),
  ];
}

/**
 * The alarms of every pipeline, since the one in view may not be the one that matters.
 * @param {import("./protocol.js").Report} report
 * @param {Status} shown
 */
function raisedIn(report, shown) {
  const most = 5;
  const names = report.pipelines.flatMap((status) => (status.alarms || [])
    .filter((alarm) => alarm.raised)
    .map(({ name }) => (status === shown ? name : `${name} (${status.pipeline})`)));
  return names.length <= most ? names : [...names.slice(0, most), `${names.length - most} more`];
}

/** @param {Session} session */
export function showStatus(session) {
  const { report, status, settings, frozen } = session;
  const { state, tone, banner } = conditionOf(session);
  showFact("state", state, tone);
  const needsNoNews = frozen || (settings.end !== null && session.link.up);
  showText(element("banner"), needsNoNews ? "" : banner);
  if (!report || !status) return;
  setText(element("node"), report.node);
  const raised = raisedIn(report, status);
  const title = `${raised.length ? "Alarm – " : ""}${status.pipeline} on ${report.node} – spectrad`;
  if (document.title !== title) document.title = title;
  showFigures(status);
  showText(element("raised"), raised.length ? `Alarm: ${raised.join("; ")}` : "");
  element("raised").title = raised.join("\n");
  const notes = [...notesOnView(session, status), ...notesOn(status)].filter(Boolean);
  showText(element("notes"), notes.join("\n"));
}
