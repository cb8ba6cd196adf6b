// The tools that measure, and the strip of their results under the plot.

import { hzPerPixel } from "./axis.js";
import { element, enable, setText, showPressed } from "./dom.js";
import {
  dateAndClock, durationText, fixed, frequencyText, levelText, rangeText, signed,
} from "./format.js";
import { middleOf } from "./journal.js";
import { greatestAt, levelAt, stripAt } from "./rows.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./settings.js").Range} Range
 * @typedef {import("./tuner.js").Tuner} Tuner
 */

/**
 * One result. Its buttons are by their text.
 * @typedef {object} Chip
 * @property {string} id
 * @property {string} name
 * @property {string} text
 * @property {{[text: string]: () => void}} [actions]
 * @property {() => void} close
 */

/** @type {{[kind: string]: string}} */
const KIND_NAMES = { signal: "Signal", alarm: "Alarm", clip: "Clip", floor_changed: "Floor" };

/**
 * @param {import("./steering.js").Steering} steering
 * @param {Tuner} tuner
 */
export function bindMeasures(steering, tuner) {
  const { session } = steering;
  element("add-marker").onclick = () => steering.addMarker();
  element("choose-band").onclick = () => {
    session.isChoosingBand = !session.isChoosingBand;
    session.changed();
  };
  element("store").onclick = () => session.store(true);
  element("over").onclick = () => {
    session.record.over = !session.record.over;
    session.follow();
  };
  element("centre-here").onclick = () => {
    const { cursorX } = steering;
    if (session.axis && cursorX !== null) tuner.centreOn(steering.snapped(cursorX));
    session.pointAt(null);
  };
}

/**
 * Outside the view the cells are wide, and the level may be a neighbour's.
 * @param {Scene} scene
 * @param {number} hz
 */
function markerLevelText({ rows, unit, axis }, hz) {
  const db = greatestAt(rows, hz);
  const row = rows.find((one) => levelAt(one, hz) === db);
  const strip = row && stripAt(row, hz);
  if (!strip) return "not observed";
  const finest = Math.max(1.5 * axis.bands[0].step, 3 * Math.max(...axis.panels.map(hzPerPixel)));
  const where = strip.width > finest ? `  (the greatest in ${frequencyText(strip.width)})` : "";
  return levelText(db, unit) + where;
}

/**
 * @param {Session} session
 * @param {Scene} scene
 * @returns {Chip[]}
 */
function markerChips(session, scene) {
  const { rows, axis, settings: { markers } } = scene;
  const { step } = axis.bands[0];
  const levels = markers.map((hz) => greatestAt(rows, hz));
  return markers.map((hz, i) => {
    const parts = [frequencyText(hz, step), markerLevelText(scene, hz)];
    if (i > 0) parts.push(`Δ ${signed(frequencyText(hz - markers[0], step))}`);
    const rise = levels[i] - levels[0];
    if (i > 0 && Number.isFinite(rise)) parts.push(`Δ ${signed(fixed(rise, 1))} dB`);
    const close = () => session.choose({ markers: markers.filter((_, other) => other !== i) });
    return { id: `marker-${i + 1}`, name: `M${i + 1}`, text: parts.join("  "), close };
  });
}

/**
 * The daemon finds it from every bin of true means. The cells that are drawn are maxima.
 * @param {Session} session
 * @param {Scene} scene
 * @param {Range} band
 */
function powerText(session, { settings: { end, moment }, unit }, band) {
  const { shown: { latest } } = session;
  const lines = end === null ? [latest || []].flat() : session.lines.past
    .filter((line) => moment === null || (line.time_s <= moment && moment < line.end_s));
  const isForBand = (/** @type {Range | null} */ other) =>
    other !== null && other.low === band.low && other.high === band.high;
  if (end === null ? !latest || !isForBand(latest.power) : session.isLoading) {
    return session.frozen ? "power not known for this spectrum" : "measuring…";
  }
  if (!lines.length) return "power unknown: nothing is kept of this time";
  const powerUnit = (lines.find((line) => line.unit === unit) || lines[0]).power_unit;
  let [energy, seconds] = [0, 0];
  for (const { power, power_unit: own } of lines) {
    if (!power || power.db === null || !isForBand(power) || own !== powerUnit) continue;
    energy += 10 ** (power.db / 10) * power.seconds;
    seconds += power.seconds;
  }
  if (seconds > 0) {
    // Some of the time may have had another tuning, or be kept only as maxima.
    const observed = lines.reduce((sum, line) => sum + line.observed_s, 0);
    const percent = Math.max(Math.floor((100 * seconds) / observed + 0.01), 1);
    const part = percent < 100 ? `only ${percent}% of the ` : "";
    const over = end === null ? "" : `, the mean of ${part}${durationText(observed)}`;
    return `power ${fixed(10 * Math.log10(energy / seconds), 2)} ${powerUnit}${over}`;
  }
  const isCovered = lines.some(({ bands }) =>
    bands.some(({ low, high }) => low <= band.low && band.high <= high));
  if (!isCovered) return "power unknown: not all of the band was received";
  return end === null ? "power unknown: the pipeline has no mean trace" :
    "power unknown: no true mean is kept of this time";
}

/**
 * @param {Session} session
 * @param {Scene} scene
 * @param {Tuner} tuner
 * @returns {Chip[]}
 */
function bandChips(session, scene, tuner) {
  const { band } = scene.settings;
  if (!band) return [];
  const close = () => session.choose({ band: null });
  const openZoom = () => {
    tuner.openZoom(band.low, band.high);
    session.choose({ band: null, end: null });
  };
  const width = frequencyText(band.high - band.low);
  const text = `${rangeText(band)} (${width})  ${powerText(session, scene, band)}`;
  const actions = tuner.enabled ? { "Open a zoom": openZoom } : undefined;
  return [{ id: "band", name: "Band", text, actions, close }];
}

/**
 * @param {Session} session
 * @param {Scene} scene
 * @param {Tuner} tuner
 * @returns {Chip[]}
 */
function chosenChips(session, { pipeline, axis }, tuner) {
  const { journal, chosen } = session;
  if (!chosen) return [];
  const entry = journal.entries.find(({ key }) => key === chosen.key) || chosen;
  const { band, db, start, end } = entry;
  const length = `${entry.open ? "over " : ""}${durationText(end - start)}`;
  const parts = [
    entry.kind === "alarm" && entry.name,
    band && frequencyText(middleOf(band), axis.bands[0].step),
    db !== null && levelText(db, entry.unit || "dB"),
    `${dateAndClock(start, 1)} UTC`,
    entry.current ? "going on" : end > start && length,
    entry.intermittent && "in bursts",
  ];
  const clip = journal.clipOf(entry);
  const actions = clip && {
    "Save clip": () => tuner.download(pipeline, clip.name),
    "Metadata": () => tuner.download(pipeline, clip.name.replace(/\.[^.]*$/, ".sigmf-meta")),
  };
  const close = () => {
    session.chosen = null;
    session.changed();
  };
  const text = parts.filter(Boolean).join("  ");
  return [{ id: "chosen", name: KIND_NAMES[entry.kind], text, actions, close }];
}

/**
 * @param {Session} session
 * @returns {Chip[]}
 */
function storedChips(session) {
  const { record, shown: { latest } } = session;
  const isUnlike = latest && latest.stored_as === "unlike";
  const text = isUnlike ? "has other bins than these, or another unit" :
    record.over ? "levels are in dB over it" : "the violet line";
  const close = () => session.store(false);
  return record.store ? [{ id: "stored", name: "Stored", text, close }] : [];
}

/**
 * Keeps the elements that are still wanted, so that a click is not lost.
 * @param {Chip[]} chips
 */
function showChips(chips) {
  const strip = element("measures");
  strip.hidden = !chips.length;
  for (const old of [...strip.children]) if (!chips.some(({ id }) => id === old.id)) old.remove();
  chips.forEach(({ id, name, text, actions, close }, index) => {
    const chip = document.getElementById(id) || Object.assign(document.createElement("p"), { id });
    if (strip.children[index] !== chip) strip.insertBefore(chip, strip.children[index] || null);
    const buttons = Object.entries({ ...actions, "×": close });
    const tags = ["b", "span", ...buttons.map(() => "button")];
    if (chip.children.length !== tags.length) {
      chip.replaceChildren(...tags.map((tag) => document.createElement(tag)));
      chip.children[tags.length - 1].setAttribute("aria-label", `Remove ${name}`);
    }
    setText(chip.children[0], name);
    if (chip.children[1].textContent !== text) {
      // A line breaks between two figures, and not within one.
      chip.children[1].replaceChildren(...text.split(/( {2})/).map((part, i) =>
        (i % 2 ? part : Object.assign(document.createElement("span"), { textContent: part }))));
    }
    chip.querySelectorAll("button").forEach((button, i) => {
      setText(button, buttons[i][0]);
      button.onclick = buttons[i][1];
    });
  });
}

/**
 * @param {Session} session
 * @param {Scene | null} scene
 * @param {Tuner} tuner
 */
export function showMeasures(session, scene, tuner) {
  const { record, settings, cursor } = session;
  showPressed({ "choose-band": session.isChoosingBand, "over": record.over });
  enable(["add-marker", "choose-band"], scene);
  enable(["store"], session.shown.latest && settings.end === null);
  enable(["over"], record.store);
  element("hint").hidden = !session.isChoosingBand;
  const isTapped = cursor && cursor.isTouch && !element("readout").hidden;
  element("centre-here").hidden = !(tuner.enabled && isTapped && settings.end === null);
  showChips(!scene ? [] : [
    ...chosenChips(session, scene, tuner),
    ...markerChips(session, scene),
    ...bandChips(session, scene, tuner),
    ...storedChips(session),
  ]);
}
