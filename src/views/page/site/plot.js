import { bandPlanHeight, drawBandPlan } from "./band_plan.js";
import { clamp, dateAndClock } from "./format.js";
import { drawChannels, markEntries, markOpenSignals } from "./marks.js";
import { drawBand, drawMarkers, drawMoment } from "./overlays.js";
import { drawFrequencyScale, drawLegend, drawLevelScale } from "./scales.js";
import { drawSpectrum } from "./spectrum.js";
import { followScheme, penOf, theme, within, write } from "./theme.js";
import { Waterfall } from "./waterfall.js";

/**
 * @typedef {import("./theme.js").Box} Box
 * @typedef {import("./scene.js").Scene} Scene
 */

const MARGIN = { left: 64, right: 14, top: 26, between: 28, bottom: 40 };

/** The canvas: a spectrum over a waterfall. Its measures are in CSS pixels. */
export class Plot {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = penOf(canvas);
    this.painter = new Waterfall();
    /** @type {Box} */
    this.spectrum = { x: 0, y: 0, width: 1, height: 1 };
    this.waterfall = this.spectrum;
  }

  /**
   * Fits the canvas to its place in the page, and blanks it.
   * @param {Scene["bandPlan"]} bandPlan
   */
  clear(bandPlan) {
    followScheme();
    const { canvas, pen } = this;
    const { clientWidth, clientHeight } = canvas;
    const [across, down] = [clientWidth, clientHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font = theme.font;
    pen.fillStyle = theme.ground;
    pen.fillRect(0, 0, clientWidth + 1, clientHeight + 1);

    const width = Math.max(clientWidth - MARGIN.left - MARGIN.right, 50);
    const top = MARGIN.top + bandPlanHeight(bandPlan);
    const room = Math.max(clientHeight - top - MARGIN.between - MARGIN.bottom, 60);
    const height = Math.round(room * 0.38);
    const y = top + height + MARGIN.between;
    this.spectrum = { x: MARGIN.left, y: top, width, height };
    this.waterfall = { x: MARGIN.left, y, width, height: room - height };
    pen.fillStyle = theme.plot;
    for (const box of [this.spectrum, this.waterfall]) {
      pen.fillRect(box.x, box.y, box.width, box.height);
    }
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { pen, spectrum, waterfall } = this;
    write(pen, scene.unit, 8, spectrum.y - 15, "left", theme.text);
    drawLevelScale(pen, spectrum, scene.levels);
    drawFrequencyScale(pen, spectrum, scene.axis);
    drawBandPlan(pen, spectrum, scene);
    drawChannels(pen, spectrum, scene);
    this.painter.draw(pen, waterfall, scene);
    this.drawGutters(scene.axis);
    drawSpectrum(pen, spectrum, scene);
    markOpenSignals(pen, spectrum, scene);
    markEntries(pen, waterfall, scene);
    drawBand(pen, spectrum, waterfall, scene);
    drawMoment(pen, waterfall, scene);
    drawMarkers(pen, spectrum, scene);
    this.drawFooter(scene);
  }

  /**
   * Cuts the picture between ranges, and marks the break in the axis.
   * @param {import("./axis.js").Axis} axis
   */
  drawGutters({ panels }) {
    const { pen, spectrum } = this;
    for (let i = 1; i < panels.length; i++) {
      const x = spectrum.x + panels[i - 1].x + panels[i - 1].width;
      const width = spectrum.x + panels[i].x - x;
      for (const box of [spectrum, this.waterfall]) {
        pen.fillStyle = theme.line;
        pen.fillRect(x, box.y, width, box.height + 1);
        pen.fillStyle = theme.ground;
        pen.fillRect(x + 1, box.y, Math.max(width - 2, 0), box.height + 1);
      }
      const bottom = spectrum.y + spectrum.height;
      pen.strokeStyle = theme.dim;
      pen.stroke(new Path2D(`M${x + width / 2 - 4} ${bottom + 5} l4 -10 m0 10 l4 -10`));
    }
  }

  /**
   * The legend, and a caption that lets a saved picture speak for itself.
   * @param {Scene} scene
   */
  drawFooter({ node, pipeline, unit, facts, levels, time }) {
    const { pen, waterfall: box } = this;
    const y = box.y + box.height + 10;
    const width = clamp(box.width * 0.3, 160, 320);
    const legend = { x: box.x + box.width - width, y, width, height: 9 };
    drawLegend(pen, legend, levels, unit);
    const lines = [[`${dateAndClock(time.end)} UTC`, node, pipeline], facts];
    const room = { x: 8, y: y - 4, width: legend.x - 22, height: 32 };
    within(pen, room, () => lines.forEach((parts, i) => {
      const fitting = parts.filter(
        (_, n) => n === 0 || pen.measureText(parts.slice(0, n + 1).join(" · ")).width <= room.width,
      );
      write(pen, fitting.join(" · "), room.x, y + 5 + 14 * i, "left");
    }));
  }
}
