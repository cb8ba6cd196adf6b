import { colours } from "./colours.js";
import { clamp, clockText, decimalsFor, durationText, roundDuration } from "./format.js";
import { columnsOf } from "./rows.js";
import { penOf, theme, write } from "./theme.js";

/**
 * @typedef {import("./record.js").Line} Line
 * @typedef {import("./plot.js").Scene} Scene
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./theme.js").Box} Box
 */

/**
 * Where a line is drawn, from the waterfall's top. Its gap lies below it.
 * @typedef {{line: Line, y: number, height: number, gapHeight: number, gapSeconds: number}} Place
 */

const TALLEST_GAP = 16;
const LABEL_SPACING = 44;

/** @param {number[][]} list */
const packed = (list) => new Uint32Array(Uint8Array.from(list.flatMap((c) => [...c, 255])).buffer);
const PALETTE = packed(colours);
const STRIPES = packed([[24, 24, 24], [72, 72, 72]]);

/**
 * Lines are all as tall. A gap is as tall as the lines that it stands for, up to a limit.
 * @param {Line[]} lines
 * @param {number} room
 * @param {number} lineSeconds
 */
export function placeLines(lines, room, lineSeconds) {
  /** @type {Place[]} */
  const places = [];
  for (let i = 0, y = 0; i < lines.length && y < room; i++) {
    const line = lines[i];
    const height = line.row.swept ? 4 : 2;
    const before = line.gap && lines[i + 1] ? lines[i + 1].row : null;
    const gapSeconds = before ? line.row.time_s - endOf(before) : 0;
    const missing = gapSeconds / Math.max(line.row.period_s, lineSeconds, 1 / 30);
    const gapHeight = before ? clamp(Math.round(missing * height), 2, TALLEST_GAP) : 0;
    places.push({ line, y, height, gapHeight, gapSeconds });
    y += height + gapHeight;
  }
  return places;
}

/** @param {import("./protocol.js").Row} row */
const endOf = (row) => row.time_s + (row.period_s * row.spectra) / row.bands.length;

/** Colours each line once for as long as the axis and the levels stay as they are. */
export class Waterfall {
  constructor() {
    this.pen = penOf(document.createElement("canvas"));
    this.image = new ImageData(1, 1);
    /** @type {WeakMap<Line, Uint32Array>} */
    this.coloured = new WeakMap();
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
      Object.assign(this.pen.canvas, { width, height });
    }
    const key = `${width} ${scene.levels.low} ${scene.levels.high} ${scene.axis.key}`;
    if (key !== this.key) this.coloured = new WeakMap();
    this.key = key;

    const pixels = new Uint32Array(this.image.data.buffer).fill(0);
    for (const place of scene.places) {
      const line = this.coloursOf(place.line, scene);
      const gapTop = Math.min(place.y + place.height, height);
      for (let y = place.y; y < gapTop; y++) pixels.set(line, y * width);
      for (let y = gapTop; y < Math.min(gapTop + place.gapHeight, height); y++) {
        const slant = y - gapTop;
        for (let x = 0; x < width; x++) pixels[y * width + x] = STRIPES[((x + slant) >> 2) & 1];
      }
    }
    this.pen.putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.pen.canvas, box.x, box.y);
    labelGaps(pen, box, scene.places);
    labelTimes(pen, box, scene.places);
  }

  /**
   * @param {Line} line
   * @param {Scene} scene
   */
  coloursOf(line, { axis, levels }) {
    const known = this.coloured.get(line);
    if (known) return known;
    const columns = columnsOf(line.row, axis);
    const pixels = new Uint32Array(columns.length);
    const scale = 255 / (levels.high - levels.low);
    for (let x = 0; x < columns.length; x++) {
      if (columns[x] === -Infinity) continue;
      pixels[x] = PALETTE[clamp(Math.round((columns[x] - levels.low) * scale), 0, 255)];
    }
    this.coloured.set(line, pixels);
    return pixels;
  }
}

/** @param {Place} place */
export const gapText = ({ line, gapSeconds }) =>
  gapSeconds > 0.001 ? `${line.gap}, ${durationText(gapSeconds)}` : line.gap;

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {Place[]} places
 */
function labelGaps(pen, box, places) {
  for (const place of places) {
    const top = place.y + place.height;
    if (place.gapHeight < 12 || top + place.gapHeight > box.height) continue;
    const text = gapText(place);
    pen.fillStyle = theme.ground;
    pen.fillRect(box.x + 8, box.y + top, pen.measureText(text).width + 12, place.gapHeight);
    write(pen, text, box.x + 14, box.y + top + place.gapHeight / 2 + 1, "left", theme.text);
  }
}

/**
 * Marks the lines in which a round time falls. They are found from the lines' own times, so the
 * labels stay true across gaps and changes of pace.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Place[]} places
 */
function labelTimes(pen, box, places) {
  const paces = places.slice(1)
    .map((older, i) => (places[i].line.row.time_s - older.line.row.time_s) / older.height)
    .filter((pace) => pace > 0)
    .sort((a, b) => a - b);
  const step = paces.length ? roundDuration(paces[paces.length >> 1] * LABEL_SPACING) : 1;
  let free = Infinity;
  // From the oldest, so that a label keeps its line as the waterfall scrolls.
  for (let i = places.length - 1; i >= 0; i--) {
    const { line: { row }, y, height } = places[i];
    const next = i > 0 && !places[i - 1].line.gap ? places[i - 1].line.row.time_s : endOf(row);
    const round = Math.ceil(row.time_s / step) * step;
    const isFirst = i === places.length - 1 && y + height < box.height && step >= 1;
    if ((round >= next && !isFirst) || y > free || y + height > box.height - 4) continue;
    // The margin has room for eight characters, and the caption has the hour.
    const decimals = decimalsFor(step);
    const text = clockText(round < next ? round : row.time_s, decimals);
    const shortened = text.slice(3 * Math.ceil(Math.min(decimals, 3) / 2));
    const middle = box.y + y + height / 2;
    write(pen, shortened, box.x - 7, Math.max(middle, box.y + 5), "right");
    pen.fillRect(box.x - 4, Math.floor(middle), 4, 1);
    free = y - 16;
  }
}
