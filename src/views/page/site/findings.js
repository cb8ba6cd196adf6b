// The lists beside the plot: alarms, named channels, and what has happened.

import { element, setText, showText } from "./dom.js";
import { bindFilter, listEvents, MOST_LISTED } from "./events.js";
import { fixed, percentText } from "./format.js";
import { Table } from "./table.js";

/**
 * @typedef {import("./table.js").Item} Item
 * @typedef {import("./steering.js").Steering} Steering
 */

/** Long lists are costly to draw, and nobody reads faster. */
const REFRESH_MS = 200;

/**
 * @param {Steering} steering
 * @param {import("./protocol.js").Alarm[]} alarms
 * @returns {Item[]}
 */
function listAlarms(steering, alarms) {
  element("alarms-part").hidden = !alarms.length;
  const raisedFirst = [true, null, false].flatMap((state) => alarms.filter(
    ({ raised }) => raised === state));
  return raisedFirst.map(({ name, raised, level_db: db, unit, low_hz: low, high_hz: high }) => ({
    key: name,
    cells: [
      name,
      db === null ? "–" : `${fixed(db, 1)} ${unit}`,
      raised === null ? "unknown" : raised ? "raised" : "clear",
    ],
    tone: raised === null ? "unknown" : raised ? "raised" : "",
    act: () =>
      steering.showBand(name, low === undefined || high === undefined ? null : { low, high }),
  }));
}

/**
 * Of a long raster, the busiest of those in view.
 * @param {Steering} steering
 * @param {import("./protocol.js").Channel[]} all
 * @returns {Item[]}
 */
function listChannels(steering, all) {
  const { axis } = steering.session;
  const inView = all.length <= MOST_LISTED || !axis ? all : all.filter(
    (channel) => axis.extentOf(channel.low_hz, channel.high_hz));
  const busiest = new Set([...inView]
    .sort((a, b) => (b.occupancy || 0) - (a.occupancy || 0)).slice(0, MOST_LISTED));
  const share = (/** @type {number | null} */ part) => (part === null ? "–" : percentText(part));
  element("channels-part").hidden = !all.length;
  setText(element("channel-count"), busiest.size === all.length ? "" :
    `${busiest.size} of ${all.length}: the busiest in view`);
  return (busiest.size === inView.length ? inView : [...busiest]).map((channel) => ({
    key: channel.name,
    cells: [
      channel.name,
      channel.power_db === null ? "–" : fixed(channel.power_db, 1),
      share(channel.occupancy),
      share(channel.duty_cycle),
    ],
    act: () => steering.showBand(channel.name, { low: channel.low_hz, high: channel.high_hz }),
  }));
}

export class Findings {
  /** @param {Steering} steering */
  constructor(steering) {
    this.steering = steering;
    const { session } = steering;
    this.tables = ["alarms", "channels", "signals"].map((id) => new Table(id));
    /** The lists hold still under a mouse, and from a finger's touch until it asks for news. */
    this.isPointedAt = false;
    this.isTouched = false;
    /** Until the daemon's next list is in. */
    this.mayMove = false;
    this.journal = session.journal;
    this.shownMs = -Infinity;
    this.timer = 0;

    for (const { body } of this.tables) {
      body.onpointerenter = ({ pointerType }) => (this.isPointedAt = pointerType === "mouse");
      body.onpointerleave = () => (this.isPointedAt = false);
      body.onpointerdown = ({ pointerType }) => (this.isTouched = pointerType !== "mouse");
    }
    // A finger gives no warning, so a list that is opened for one holds still from the start.
    element("events-tab").addEventListener("click", () => {
      this.mayMove = true;
      this.isTouched = document.body.dataset.tab === "events";
    });
    element("waiting").onclick = () => {
      this.mayMove = true;
      session.changed();
    };
    element("live").addEventListener("click", () => (this.isTouched = false));
    bindFilter(session, () => {
      this.mayMove = true;
      session.chosen = null;
    });
  }

  show() {
    const { session } = this.steering;
    clearTimeout(this.timer);
    const wait = this.shownMs + REFRESH_MS - performance.now();
    if (wait > 0) {
      this.timer = setTimeout(() => this.show(), wait);
      return;
    }
    this.shownMs = performance.now();
    const { status, journal } = session;
    const observes = status && (status.signals !== undefined || status.alarms);
    const hasAny = observes || !journal.isBlank;
    element("findings").hidden = element("events-tab").hidden = !hasAny;
    if (status && hasAny) this.fill(status);
  }

  /** @param {import("./protocol.js").Status} status */
  fill(status) {
    const { steering } = this;
    const { journal, chosen, listInquiry } = steering.session;
    const isInUse = this.isPointedAt || this.isTouched || chosen !== null;
    const holds = isInUse && !this.mayMove && journal === this.journal;
    this.mayMove = this.mayMove && listInquiry.isWaiting;
    this.journal = journal;

    const [alarms, channels, events] = this.tables;
    const holdsAbove = holds && (this.isPointedAt || this.isTouched);
    alarms.fill(listAlarms(steering, status.alarms || []), holdsAbove);
    channels.fill(listChannels(steering, status.channels || []), holdsAbove);
    setText(element("channel-unit"), status.channel_unit || "");
    const waiting = events.fill(listEvents(steering, status), holds, chosen ? chosen.key : "");
    showText(element("waiting"), waiting ? `Show ${waiting} new` : "");

    const floor = status.noise_floor_db;
    setText(element("floor"), typeof floor === "number" ?
      `Noise floor ${fixed(floor, 1)} ${status.noise_floor_unit}` : "");
    const onAir = status.signals_open;
    setText(element("signal-count"), onAir === undefined ? "" : `${onAir} on the air`);
    setText(element("events-count"), onAir ? String(onAir) : "");
  }
}
