// The canvas's colours, which match those of style.css, and its ways to write text.

const DARK = {
  ground: "#0b0e17", line: "#46516e", text: "#dde3f0", dim: "#939db5", accent: "#6cc7ff",
};
const LIGHT = {
  ground: "#fbfcfe", line: "#9aa4bb", text: "#1a2133", dim: "#566179", accent: "#0b63b0",
};
const isLight = matchMedia("(prefers-color-scheme: light)");

/** The spectrum and the waterfall are dark under either scheme, as their colours need. */
export const theme = {
  ...DARK,
  plot: "#0f1320",
  grid: "#ffffff14",
  bright: "#dde3f0",
  trace: "#ffffff",
  hold: "#ffb454",
  stored: "#b49cff",
  signal: "#ff8ac4",
  alarm: "#ff6b6b",
  warn: "#e09b2d",
  channel: "#6cc7ff",
  marker: "#7df0c0",
  font: "11px system-ui, sans-serif",
};

export const followScheme = () => Object.assign(theme, isLight.matches ? LIGHT : DARK);

/**
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

/**
 * Writes one line whose middle is at `y`.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} align
 */
export function write(pen, text, x, y, align, colour = theme.dim) {
  pen.textAlign = align;
  pen.textBaseline = "middle";
  pen.fillStyle = colour;
  pen.fillText(text, x, y);
}

/**
 * Writes on a dark patch, which starts at `x`, over whatever the plot has there.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
export function tag(pen, text, x, y, colour = theme.bright) {
  pen.fillStyle = `${theme.plot}d8`;
  pen.fillRect(x, y - 8, pen.measureText(text).width + 10, 16);
  write(pen, text, x + 5, y + 1, "left", colour);
}

/**
 * Lets `draw` mark nothing outside the box.
 * @param {Pen} pen
 * @param {Box} box
 * @param {() => void} draw
 */
export function within(pen, box, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(box.x, box.y, box.width, box.height);
  pen.clip();
  draw();
  pen.restore();
}

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}
