// The bar of controls.

import { element, typed } from "./dom.js";
import { levelRange } from "./settings.js";

/** @typedef {import("./session.js").Session} Session */

const select = (/** @type {string} */ id) => typed(id, HTMLSelectElement);
const input = (/** @type {string} */ id) => typed(id, HTMLInputElement);

/** @param {Session} session */
export function bindControls(session) {
  const zoom = (/** @type {number} */ factor) => () =>
    session.move(session.width / 2, session.width / 2, factor);
  element("zoom-in").onclick = zoom(2);
  element("zoom-out").onclick = zoom(0.5);
  element("zoom-all").onclick = () => session.choose({ window: null });
  element("auto").onclick = () => session.toggleAutomaticLevels();
  element("hold").onclick = () => session.choose({ hold: !session.settings.hold });
  element("pause").onclick = () => session.togglePause();
  element("help-open").onclick = () => typed("help", HTMLDialogElement).showModal();

  select("pipeline").onchange = () =>
    session.choose({ pipeline: select("pipeline").value, window: null });
  select("trace").onchange = () => session.choose({ trace: select("trace").value });
  select("scroll").onchange = () => session.choose({ rowSeconds: Number(select("scroll").value) });

  // An end that is moved past the other takes it along.
  const levels = () => [input("low").valueAsNumber, input("high").valueAsNumber];
  const setLevels = (/** @type {number} */ low, /** @type {number} */ high) =>
    session.choose({ levels: levelRange(low, high) || session.settings.levels });
  input("low").onchange = () => {
    const [low, high] = levels();
    setLevels(low, high - low >= 1 ? high : low + 10);
  };
  input("high").onchange = () => {
    const [low, high] = levels();
    setLevels(high - low >= 1 ? low : high - 10, high);
  };
}

/**
 * @param {string} id
 * @param {string[]} names
 * @param {string} chosen
 */
function offer(id, names, chosen) {
  const list = select(id);
  if ([...list.options].map((option) => option.value).join() !== names.join()) {
    list.replaceChildren(...names.map((name) => new Option(name, name)));
  }
  settle(list, chosen);
}

/**
 * Touches the list only for a new choice, since that would disturb one that is open.
 * @param {HTMLSelectElement} list
 * @param {string} chosen
 */
function settle(list, chosen) {
  if (list.value !== chosen) list.value = chosen;
}

/**
 * @param {Session} session
 * @param {import("./plot.js").Scene | null} scene
 */
export function showControls({ report, status, trace, settings, frozen }, scene) {
  if (report && status) {
    const names = new Set([...report.pipelines, status].map((one) => one.pipeline));
    offer("pipeline", [...names], status.pipeline);
    offer("trace", status.traces, trace);
  }
  settle(select("scroll"), String(settings.rowSeconds));
  const pressed = { auto: !settings.levels, hold: settings.hold, pause: frozen !== null };
  for (const [id, on] of Object.entries(pressed)) element(id).setAttribute("aria-pressed", `${on}`);
  for (const id of ["zoom-in", "zoom-out", "zoom-all", "pause", "save-png", "save-csv"]) {
    typed(id, HTMLButtonElement).disabled = !scene;
  }
  const levels = scene ? scene.levels : settings.levels;
  for (const [id, db] of Object.entries(levels || {})) {
    if (document.activeElement !== input(id)) input(id).value = String(db);
  }
}
