import { colours } from "./colours.js";
import {
  clamp, clockText, dateAndClock, dayText, decimalsFor, durationText, multiplesOf, rangeText,
  roundDuration,
} from "./format.js";
import { columnsOf } from "./rows.js";
import { penOf, tag, theme, within, write } from "./theme.js";

/**
 * @typedef {import("./protocol.js").Line} Line
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./theme.js").Box} Box
 */

const LABEL_SPACING = 44;

/** @param {number[][]} list */
const packed = (list) => new Uint32Array(Uint8Array.from(list.flatMap((c) => [...c, 255])).buffer);
const PALETTE = packed(colours);
/** For the stripes across a line of which only some was observed. */
const VEILED = packed(colours.map((colour) => colour.map((part) => part * 0.55 + 22)));
const STRIPES = packed([[22, 22, 22], [42, 42, 42]]);

const [UNKNOWN, WHOLE, PARTIAL] = [0, 1, 2];

/** Colours each line once for as long as the axis and the levels stay as they are. */
export class Waterfall {
  constructor() {
    this.pen = penOf(document.createElement("canvas"));
    this.image = new ImageData(1, 1);
    /** An index into the palette for each pixel, or 0 where nothing was observed. */
    this.shades = new Uint8Array(1);
    /** @type {WeakMap<Line, Uint8Array>} */
    this.shaded = new WeakMap();
    this.key = "";
  }

  /**
   * @param {Pen} pen
   * @param {Box} box
   * @param {Scene} scene
   */
  draw(pen, box, scene) {
    const { width, height } = box;
    if (this.image.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      this.shades = new Uint8Array(width * height);
      Object.assign(this.pen.canvas, { width, height });
    }
    const key = `${width} ${scene.levels.low} ${scene.levels.high} ${scene.axis.key}`;
    if (key !== this.key) this.shaded = new WeakMap();
    this.key = key;

    this.colour(this.shade(scene), scene.time.yOf(0));
    this.pen.putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.pen.canvas, box.x, box.y);
    within(pen, box, () => labelGaps(pen, box, scene));
    labelTimes(pen, box, scene);
  }

  /**
   * Returns how much of each row of pixels was observed.
   * @param {Scene} scene
   */
  shade(scene) {
    const { shades, image: { width, height } } = this;
    const { time, known } = scene;
    const states = new Uint8Array(height).fill(UNKNOWN)
      .fill(WHOLE, clamp(time.yOf(known.high), 0, height), clamp(time.yOf(known.low), 0, height));
    shades.fill(0);
    for (const place of scene.places) {
      const line = place.line.unit === scene.unit ? this.shadesOf(place.line, scene) : [];
      for (let y = place.y; y < place.y + place.height; y++) {
        states[y] = Math.max(states[y], place.isPartial ? PARTIAL : WHOLE);
        for (let x = 0, at = y * width; x < line.length; x++, at++) {
          if (line[x] > shades[at]) shades[at] = line[x];
        }
      }
    }
    return states;
  }

  /**
   * @param {Uint8Array} states
   * @param {number} scrolled So that the stripes move with the lines.
   */
  colour(states, scrolled) {
    const { shades, image: { width, data } } = this;
    const pixels = new Uint32Array(data.buffer).fill(0);
    states.forEach((state, y) => {
      if (state === UNKNOWN) return;
      const slant = y - (scrolled % 8) + 8;
      const palettes = [PALETTE, state === PARTIAL ? VEILED : PALETTE];
      for (let x = 0, at = y * width; x < width; x++, at++) {
        const stripe = ((x + slant) >> 2) & 1;
        pixels[at] = shades[at] ? palettes[stripe][shades[at]] : STRIPES[stripe];
      }
    });
  }

  /**
   * @param {Line} line
   * @param {Scene} scene
   */
  shadesOf(line, { axis, levels }) {
    const known = this.shaded.get(line);
    if (known) return known;
    const columns = columnsOf(line, axis);
    const shades = new Uint8Array(columns.length);
    const scale = 255 / (levels.high - levels.low);
    for (let x = 0; x < columns.length; x++) {
      if (columns[x] === -Infinity) continue;
      shades[x] = clamp(Math.round((columns[x] - levels.low) * scale), 1, 255);
    }
    this.shaded.set(line, shades);
    return shades;
  }
}

/**
 * Why a line is not drawn, if it is not.
 * @param {Line} line
 * @param {Scene} scene
 */
export function excuseOf({ unit, bands }, scene) {
  if (scene.unit === "dB" && unit !== "dB") return "not comparable with the stored trace";
  if (unit !== scene.unit) return `recorded in ${unit}`;
  if (bands.some(({ low, high }) => scene.axis.extentOf(low, high))) return "";
  return `tuned to ${rangeText({ low: bands[0].low, high: bands[bands.length - 1].high })}`;
}

/**
 * The stretches of the waterfall that show no levels, from the top, each with the reason.
 * @param {Scene} scene
 */
export function gapsOf(scene) {
  const { places, time, known, extent } = scene;
  /** @type {{y: number, end: number, text: string}[]} */
  const gaps = [];
  /** @type {(y: number, end: number, text: string) => void} */
  const note = (y, end, text) => {
    const last = gaps[gaps.length - 1];
    if (last && last.text === text && y <= last.end) last.end = Math.max(end, last.end);
    else if (text && end > y) gaps.push({ y, end, text });
  };
  let reached = { y: clamp(time.yOf(known.high), 0, time.height), from: NaN, cause: "" };
  for (const { line, y, height, from, to } of places) {
    const length = reached.from > to ? `, ${durationText(reached.from - to)}` : "";
    note(reached.y, y, (reached.cause || "not observed") + length);
    note(y, y + height, excuseOf(line, scene));
    if (y + height >= reached.y) reached = { y: y + height, from, cause: line.gap };
  }
  const isFirst = extent && extent.low >= time.start;
  const before = extent && `nothing is kept from before ${dateAndClock(extent.low)}`;
  const bottom = Math.min(time.yOf(known.low), time.height);
  note(reached.y, bottom, (isFirst && before) || "not observed");
  return gaps;
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
function labelGaps(pen, box, scene) {
  for (const { y, end, text } of gapsOf(scene)) {
    if (end - y >= 16) tag(pen, text, box.x + 8, box.y + Math.min((y + end) / 2, y + 18));
  }
}

/**
 * The margin has room for eight characters, and the caption has the rest.
 * @param {number} time
 * @param {number} step
 */
function tickText(time, step) {
  if (Math.abs(time - Math.round(time / 86400) * 86400) < step / 2) return dayText(time + 1);
  if (step >= 60) return clockText(time).slice(0, 5);
  const decimals = decimalsFor(step);
  return clockText(time, decimals).slice(3 * Math.ceil(Math.min(decimals, 3) / 2));
}

/**
 * Round times, and a mark beside each line that lacks some of its time, however little.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Scene} scene
 */
function labelTimes(pen, box, { time, places }) {
  const step = roundDuration(time.pixelSeconds * LABEL_SPACING);
  for (const round of multiplesOf(step, time.start, time.end)) {
    const y = box.y + time.yOf(round);
    const text = tickText(round, step);
    const colour = text.includes(":") ? theme.dim : theme.text;
    write(pen, text, box.x - 7, clamp(y, box.y + 5, box.y + box.height - 4), "right", colour);
    pen.fillRect(box.x - 4, y, 4, 1);
  }
  pen.fillStyle = theme.warn;
  for (const { line, y, height, isPartial } of places) {
    if (isPartial) pen.fillRect(box.x - 3, box.y + y, 3, height);
    else if (line.gap) pen.fillRect(box.x - 3, box.y + y + height - 1, 3, 2);
  }
}
