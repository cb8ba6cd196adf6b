// The controls of the view: what is shown, its zoom and its levels.

import { element, enable, input, select, setText, showPressed, typed } from "./dom.js";
import { levelRange } from "./settings.js";

/** @typedef {import("./steering.js").Steering} Steering */

/** @type {Set<HTMLInputElement>} Those with typing that is not yet in force. */
const beingTyped = new Set();

/** @param {Steering} steering */
export function bindControls(steering) {
  const { session } = steering;
  element("zoom-in").onclick = () => steering.zoom(2);
  element("zoom-out").onclick = () => steering.zoom(0.5);
  element("zoom-all").onclick = () => session.choose({ window: null });
  element("hold").onclick = () => session.choose({ hold: !session.settings.hold });
  element("pause").onclick = () => steering.togglePause();
  element("help-open").onclick = () => typed("help", HTMLDialogElement).showModal();

  /** @type {Map<string, Partial<import("./settings.js").Settings>>} How each pipeline was left. */
  const left = new Map();
  select("pipeline").onchange = () => {
    const pipeline = select("pipeline").value;
    const all = session.report ? session.report.pipelines : [];
    const { trace, window, markers, band } = session.settings;
    const hasIt = all.some((one) => one.pipeline === pipeline && one.traces.includes(trace));
    if (session.status) left.set(session.status.pipeline, { trace, window, markers, band });
    session.choose({ pipeline, window: null, trace: hasIt ? trace : "", ...left.get(pipeline) });
  };
  select("trace").onchange = () => session.choose({ trace: select("trace").value });
  bindLevels(steering);

  for (const tab of element("tabs").querySelectorAll("button")) {
    tab.onclick = () => {
      const isOpen = document.body.dataset.tab === tab.value;
      document.body.dataset.tab = isOpen ? "" : tab.value;
      session.changed();
    };
  }
}

/** @param {Steering} steering */
function bindLevels({ session, director }) {
  element("auto").onclick = () =>
    session.choose({ levels: session.settings.levels ? null : director.automaticLevels });
  for (const end of ["low", "high"]) {
    const field = input(end);
    field.oninput = () => beingTyped.add(field);
    field.onblur = () => beingTyped.delete(field);
    field.onchange = () => {
      beingTyped.delete(field);
      let [low, high] = [input("low").valueAsNumber, input("high").valueAsNumber];
      // An end that is moved past the other takes it along.
      if (high - low < 1) [low, high] = end === "low" ? [low, low + 10] : [high - 10, high];
      const levels = levelRange(low, high);
      session.tell(levels ? "" : "A level must be a number from −320 to 320.");
      if (levels) session.choose({ levels });
    };
  }
}

/**
 * Touches the list only for a change, since that would disturb one that is open.
 * @param {string} id
 * @param {string[]} names
 * @param {string} chosen
 */
function offer(id, names, chosen) {
  const list = select(id);
  if ([...list.options].map((option) => option.value).join() !== names.join()) {
    list.replaceChildren(...names.map((name) => new Option(name, name)));
  }
  if (list.value !== chosen) list.value = chosen;
}

/**
 * @param {import("./session.js").Session} session
 * @param {import("./scene.js").Scene | null} scene
 */
export function showControls({ report, status, trace, settings, frozen, record }, scene) {
  if (report && status) {
    const names = new Set([...report.pipelines, status].map((one) => one.pipeline));
    offer("pipeline", [...names], status.pipeline);
    offer("trace", status.traces, trace);
  }
  showPressed({ auto: !settings.levels, hold: settings.hold, pause: frozen !== null });
  enable(["zoom-in", "zoom-out", "zoom-all", "save-png", "save-csv"], scene);
  enable(["pause"], frozen || (record.latest && settings.end === null));
  setText(element("level-unit"), scene ? scene.unit : "");
  for (const [id, db] of Object.entries((scene ? scene.levels : settings.levels) || {})) {
    const field = input(id);
    if (!beingTyped.has(field) && field.value !== String(db)) field.value = String(db);
  }
  for (const tab of element("tabs").querySelectorAll("button")) {
    tab.setAttribute("aria-pressed", `${document.body.dataset.tab === tab.value}`);
  }
}
