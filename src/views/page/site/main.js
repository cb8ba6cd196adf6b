// First, since it takes the token out of the address.
import { Tuner } from "./tuner.js";

import { bindControls, showControls } from "./controls.js";
import { drawCursor } from "./cursor.js";
import { element, typed } from "./dom.js";
import { Findings } from "./findings.js";
import { followKeys } from "./keys.js";
import { bindMeasures, showMeasures } from "./measures.js";
import { Plot } from "./plot.js";
import { Pointers } from "./pointers.js";
import { saveCsv, savePng } from "./save.js";
import { Director } from "./scene.js";
import { Session } from "./session.js";
import { peakOf } from "./spectrum.js";
import { showStatus } from "./status.js";
import { Steering } from "./steering.js";
import { bindTimeBar, showTimeBar } from "./time_bar.js";

const plot = new Plot(typed("plot", HTMLCanvasElement));
const session = new Session(redraw);
const director = new Director(session);
const steering = new Steering(director, plot);
const tuner = new Tuner(element("tuner"), session);
let frameRequested = false;

/** However fast rows come, the browser draws only as often as it can, and not at all if hidden. */
function redraw() {
  if (frameRequested) return;
  frameRequested = true;
  requestAnimationFrame(() => {
    frameRequested = false;
    showStatus(session);
    tuner.update();
    findings.show();
    const scene = drawPlot();
    drawCursor(plot, scene, session.cursor);
    showControls(session, scene);
    showTimeBar(session, scene);
    showMeasures(session, scene, tuner);
  });
}

function drawPlot() {
  plot.clear(session.bandPlan);
  session.resize(plot.waterfall.width, plot.waterfall.height);
  const scene = director.compose();
  if (!scene) return null;
  plot.draw(scene);
  const peak = peakOf(scene);
  const label = `Spectrum and waterfall${peak ? `. Peak: ${peak.text}` : ""}`;
  plot.canvas.setAttribute("aria-label", label);
  return scene;
}

/** @param {(scene: import("./scene.js").Scene) => void} save Finds no cursor on the plot. */
const saving = (save) => () => {
  const scene = drawPlot();
  if (scene) save(scene);
  redraw();
};

element("save-png").onclick = saving((scene) => savePng(plot.canvas, scene));
element("save-csv").onclick = saving(saveCsv);
bindControls(steering);
bindTimeBar(steering);
bindMeasures(steering, tuner);
const findings = new Findings(steering);
new Pointers(steering, tuner);
followKeys(steering);
new ResizeObserver(redraw).observe(plot.canvas);
// Data grows stale when nothing happens.
setInterval(redraw, 1000);
