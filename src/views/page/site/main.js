import { bindControls, showControls } from "./controls.js";
import { drawCursor } from "./cursor.js";
import { element, typed } from "./dom.js";
import { showFindings } from "./findings.js";
import { followKeys, followPointers } from "./gestures.js";
import { Plot } from "./plot.js";
import { saveCsv, savePng } from "./save.js";
import { Session } from "./session.js";
import { peakOf } from "./spectrum.js";
import { showStatus } from "./status.js";

const plot = new Plot(typed("plot", HTMLCanvasElement));
const session = new Session(redraw);
let frameRequested = false;

/** However fast rows come, the browser draws only as often as it can, and not at all if hidden. */
function redraw() {
  if (frameRequested) return;
  frameRequested = true;
  requestAnimationFrame(() => {
    frameRequested = false;
    showStatus(session);
    showFindings(session);
    const scene = drawPlot();
    drawCursor(plot, scene, session.cursor);
    showControls(session, scene);
  });
}

function drawPlot() {
  plot.clear();
  session.resize(plot.spectrum.width);
  const scene = session.scene(plot.waterfall.height);
  if (!scene) return null;
  plot.draw(scene);
  const peak = peakOf(scene);
  const label = `Spectrum and waterfall${peak ? `. Peak: ${peak.text}` : ""}`;
  plot.canvas.setAttribute("aria-label", label);
  return scene;
}

/** @param {(scene: import("./plot.js").Scene) => void} save Finds no cursor on the plot. */
const saving = (save) => () => {
  const scene = drawPlot();
  if (scene) save(scene);
  redraw();
};

element("save-png").onclick = saving((scene) => savePng(plot.canvas, scene));
element("save-csv").onclick = saving(saveCsv);
bindControls(session);
followPointers(plot, session);
followKeys(plot, session);
new ResizeObserver(redraw).observe(plot.canvas);
// Data grows stale when nothing happens.
setInterval(redraw, 1000);
