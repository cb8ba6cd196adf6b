// The mouse and fingers, on the plot.

import { placeAt } from "./cursor.js";
import { clamp } from "./format.js";
import { columnsOf } from "./rows.js";

/**
 * From the left of the spectrum, and from the top of the waterfall.
 * @typedef {{x: number, y: number}} Spot
 */

/**
 * What a drag does with the spot that it has come from, and the one that it has come to.
 * @typedef {(from: Spot, to: Spot) => void} Drag
 */

/** A click waits this long to see whether it is half of a double one. */
const DOUBLE_CLICK_MS = 350;

const FINGER = { reach: 8, leastRiseDb: 6 };

/**
 * A finger cannot hit one pixel, so it is taken to mean whatever stands out beneath it.
 * @param {import("./scene.js").Scene} scene
 * @param {Spot} spot
 * @returns {Spot}
 */
function standingOut({ places, columns, axis, unit }, spot) {
  const [column, row] = [Math.floor(spot.x), Math.floor(spot.y)];
  const rows = spot.y < 0 ? [{ y: row, levels: columns }] : places
    .filter(({ line }) => line.unit === unit)
    .map(({ line, y, height }) => ({ line, y: clamp(row, y, y + height - 1) }))
    .filter(({ y }) => Math.abs(y - row) <= FINGER.reach)
    .map(({ line, y }) => ({ y, levels: columnsOf(line, axis) }));
  const here = Math.max(...rows.filter(({ y }) => y === row).map(({ levels }) => levels[column]));
  let best = { ...spot, db: here + FINGER.leastRiseDb };
  for (const { y, levels } of rows) {
    for (let x = column - FINGER.reach; x <= column + FINGER.reach; x++) {
      if (levels[x] > best.db) best = { x: x + 0.5, y: y + 0.5, db: levels[x] };
    }
  }
  return best;
}

/** One pointer drags, and two pinch. Each keeps to frequency or to time, as it began. */
export class Pointers {
  /**
   * @param {import("./steering.js").Steering} steering
   * @param {import("./tuner.js").Tuner} tuner
   */
  constructor(steering, tuner) {
    this.steering = steering;
    this.session = steering.session;
    this.plot = steering.plot;
    this.tuner = tuner;
    /** @type {Map<number, Spot>} Each pointer that is down. */
    this.down = new Map();
    /** @type {Drag | null} Null until it has moved enough to be no click. */
    this.drag = null;
    /** @type {"x" | "y"} */
    this.pinching = "x";
    this.pendingClick = 0;

    const { canvas } = this.plot;
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = (event) => this.release(event);
    canvas.onpointercancel = (event) => this.down.delete(event.pointerId);
    // A finger's readout stays, since the finger hid it.
    canvas.onpointerleave = (event) => event.pointerType === "mouse" && this.session.pointAt(null);
    canvas.ondblclick = (event) => this.zoom(event, 4, 0);
    canvas.addEventListener("wheel", (event) => this.turn(event), { passive: false });
  }

  /** @param {MouseEvent} event */
  spotOf({ offsetX, offsetY }) {
    return { x: offsetX - this.plot.spectrum.x, y: offsetY - this.plot.waterfall.y };
  }

  /** @param {PointerEvent} event */
  point({ offsetX: x, offsetY: y, pointerType }) {
    this.session.pointAt(this.down.size > 1 ? null : { x, y, isTouch: pointerType !== "mouse" });
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0) return;
    clearTimeout(this.pendingClick);
    this.plot.canvas.setPointerCapture(event.pointerId);
    this.down.set(event.pointerId, this.spotOf(event));
    const [first, second] = [...this.down.values()];
    // The finger that is left of a pinch does nothing.
    this.drag = second ? () => {} : null;
    if (second) {
      const isUpright = Math.abs(first.y - second.y) > Math.abs(first.x - second.x);
      this.pinching = isUpright && Math.max(first.y, second.y) >= 0 ? "y" : "x";
    }
    this.point(event);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const [from, to] = [this.down.get(event.pointerId), this.spotOf(event)];
    this.point(event);
    if (!from) {
      const overTimes = to.x < 0 && to.y >= 0 ? "ns-resize" : "";
      this.plot.canvas.style.cursor = this.handleAt(to, event) ? "ew-resize" : overTimes;
      return;
    }
    const slop = event.pointerType === "mouse" ? 4 : 9;
    if (!this.drag && Math.hypot(to.x - from.x, to.y - from.y) < slop) return;
    this.drag = this.drag || this.dragFrom(from, to, event);
    const before = this.grip();
    this.down.set(event.pointerId, to);
    if (this.down.size === 1) {
      this.drag(from, to);
      return;
    }
    const after = this.grip();
    const action = this.pinching === "x" ? "move" : "travel";
    this.steering[action](before.middle, after.middle, after.spread / before.spread);
  }

  grip() {
    const places = [...this.down.values()].map((spot) => spot[this.pinching]);
    const [least, most] = [Math.min(...places), Math.max(...places)];
    return { middle: (least + most) / 2, spread: Math.max(most - least, 20) };
  }

  /**
   * @param {Spot} from
   * @param {Spot} to
   * @param {PointerEvent} event
   * @returns {Drag}
   */
  dragFrom(from, to, event) {
    const { session, steering } = this;
    const { axis } = session;
    if (axis && (event.shiftKey || session.isChoosingBand)) {
      session.isChoosingBand = false;
      return this.bandFrom(axis.hzAt(from.x));
    }
    const isUpright = from.y >= 0 && Math.abs(to.y - from.y) > Math.abs(to.x - from.x);
    if (isUpright) return (a, b) => steering.travel(a.y, b.y, 1);
    return this.handleAt(from, event) || ((a, b) => steering.move(a.x, b.x, 1));
  }

  /**
   * @param {number} fixed The end that stays.
   * @returns {Drag}
   */
  bandFrom(fixed) {
    return (_, { x }) => {
      const { axis } = this.session;
      const hz = axis ? axis.hzAt(x) : fixed;
      const band = { low: Math.min(hz, fixed), high: Math.max(hz, fixed) };
      if (hz !== fixed) this.session.choose({ band });
    };
  }

  /**
   * Markers and the band's edges can be taken hold of in the spectrum.
   * @param {Spot} spot
   * @param {PointerEvent} event
   * @returns {Drag | null}
   */
  handleAt({ x, y }, { pointerType }) {
    const { session, steering } = this;
    const { settings: { markers, band } } = session;
    const { scene } = steering.director;
    if (!scene || y >= 0) return null;
    const isNear = (/** @type {number} */ hz) => {
      const extent = scene.axis.extentOf(hz, hz);
      return extent !== null && Math.abs(extent.x - x) <= (pointerType === "mouse" ? 6 : 14);
    };
    const index = markers.findIndex(isNear);
    if (index >= 0) {
      return (_, to) => session.choose({
        markers: markers.map((hz, i) => (i === index ? steering.snapped(to.x) : hz)),
      });
    }
    if (band && isNear(band.low)) return this.bandFrom(band.high);
    return band && isNear(band.high) ? this.bandFrom(band.low) : null;
  }

  /** @param {PointerEvent} event */
  release(event) {
    let spot = this.down.get(event.pointerId);
    this.down.delete(event.pointerId);
    const { session, steering, tuner } = this;
    const { scene } = steering.director;
    if (this.drag) steering.liftFinger();
    if (!spot || this.drag || !scene || !scene.axis.panelAt(spot.x)) return;
    if (event.pointerType !== "mouse") {
      spot = standingOut(scene, spot);
      const { spectrum, waterfall } = this.plot;
      session.pointAt({ x: spectrum.x + spot.x, y: waterfall.y + spot.y, isTouch: true });
    }
    if (session.settings.end !== null || session.frozen) {
      const place = placeAt(scene, Math.floor(spot.x), Math.floor(spot.y));
      if (place) steering.pick(place);
      else session.choose({ moment: null });
      return;
    }
    const isPlain = event.pointerType === "mouse" && !event.shiftKey && !session.isChoosingBand;
    const isOnPlot = event.offsetY >= this.plot.spectrum.y && spot.y < this.plot.waterfall.height;
    if (!tuner.enabled || !isPlain || !isOnPlot || this.handleAt(spot, event)) return;
    const hz = scene.axis.hzAt(spot.x);
    this.pendingClick = setTimeout(() => tuner.centreOn(hz), DOUBLE_CLICK_MS);
  }

  /**
   * In time over the times or with Shift, and otherwise in frequency.
   * @param {MouseEvent} event
   * @param {number} magnification
   * @param {number} across Pixels to pan by.
   */
  zoom(event, magnification, across) {
    clearTimeout(this.pendingClick);
    const { x, y } = this.spotOf(event);
    const row = clamp(y, 0, this.session.height);
    if (event.shiftKey || (x < 0 && y >= 0)) this.steering.travel(row, row, magnification);
    else this.steering.move(x, x - across, magnification);
  }

  /** @param {WheelEvent} event */
  turn(event) {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    // With Shift, some systems turn the wheel on its side.
    const [across, along] = event.shiftKey ? [0, event.deltaY || event.deltaX] :
      [event.deltaX, event.deltaY];
    // A touchpad's pinch comes as small turns of the wheel, with Ctrl.
    const turns = clamp((along * pixels) / (event.ctrlKey ? 80 : 240), -1, 1);
    this.zoom(event, 2 ** -turns, across * pixels);
  }
}
