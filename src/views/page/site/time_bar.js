// The controls of time.

import { element, enable, input, select, setText, showPressed } from "./dom.js";
import { durationText, isoTime } from "./format.js";
import { timeFrom } from "./settings.js";

/** @param {import("./steering.js").Steering} steering */
export function bindTimeBar(steering) {
  const { session } = steering;
  element("live").onclick = element("back-to-live").onclick = () => steering.goLive();
  element("earlier").onclick = () => steering.travel(session.height / 2, 0, 1);
  element("later").onclick = () => steering.travel(0, session.height / 2, 1);
  element("time-in").onclick = () => steering.zoomTime(2);
  element("time-out").onclick = () => steering.zoomTime(0.5);
  select("span").onchange = () => steering.showSpan(Number(select("span").value) || null);
  input("date").onchange = () => {
    const time = timeFrom(input("date").value);
    if (time !== null) steering.goTo(time);
  };
}

/**
 * @param {import("./session.js").Session} session
 * @param {import("./scene.js").Scene | null} scene
 */
export function showTimeBar({ settings: { span, end }, frozen, isLoading, status }, scene) {
  const isLive = end === null && !frozen;
  showPressed({ live: isLive });
  element("back-to-live").hidden = isLive;
  enable(["earlier", "time-in", "time-out"], scene);
  enable(["later"], scene && !isLive);
  element("stage").setAttribute("aria-busy", `${isLoading}`);
  element("time-bar").title = !status || status.has_history ? "" :
    "The daemon keeps the last minutes. With a history output it keeps months.";

  // A span that a gesture has made is offered beside the round ones.
  const list = select("span");
  const other = list.options[0];
  const value = span ? String(span) : "";
  other.hidden = [...list.options].slice(1).some((option) => option.value === value);
  other.value = other.hidden ? "other" : value;
  if (span && !other.hidden) setText(other, durationText(span));
  if (list.value !== value) list.value = value;

  const field = input("date");
  if (!scene || document.activeElement === field) return;
  const { time } = scene;
  const shown = isoTime(end === null ? time.end : time.end - time.span / 2).slice(0, 16);
  if (field.value !== shown) field.value = shown;
}
