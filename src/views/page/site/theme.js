// The canvas's colours, which match those of style.css, and its one way to write text.

export const theme = {
  ground: "#0b0e17",
  plot: "#0f1320",
  grid: "#ffffff14",
  line: "#46516e",
  text: "#dde3f0",
  dim: "#939db5",
  trace: "#ffffff",
  hold: "#ffb454",
  signal: "#ff8ac4",
  channel: "#6cc7ff",
  font: "11px system-ui, sans-serif",
};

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
