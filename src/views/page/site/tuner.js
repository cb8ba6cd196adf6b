// The controls that change the radio. They show only if the daemon has `http.control`.

/** @typedef {import("./session.js").Session} Session */

const TOKEN_KEY = "spectrad token";

/** Moves `token=...` from the address to the tab's own storage, so that a shared view lacks it. */
function takeToken() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const token = fields.get("token");
  if (token === null) return;
  sessionStorage.setItem(TOKEN_KEY, token);
  fields.delete("token");
  history.replaceState(null, "", `#${fields}`);
}

takeToken();

export class Tuner {
  /**
   * @param {HTMLElement} element Empty and hidden at first.
   * @param {Session} session
   */
  constructor(element, session) {
    this.element = element;
    this.session = session;
  }

  /** Whether this viewer may change the radio of the pipeline in view. */
  get enabled() {
    return false;
  }

  /** @param {number} hz */
  centreOn(hz) {
    this.send({ command: "tune", center_hz: hz });
  }

  /**
   * @param {number} lowHz
   * @param {number} highHz
   */
  openZoom(lowHz, highHz) {
    this.send({ command: "zoom", center_hz: (lowHz + highHz) / 2, span_hz: highHz - lowHz });
  }

  /**
   * Saves a clip or its .sigmf-meta, or shows why it cannot, whether or not `enabled`. Call it on
   * a click in place of a plain link to `clip?...`, which could not carry the token.
   * @param {string} pipeline
   * @param {string} name The file's name, without its folder.
   */
  download(pipeline, name) {
    this.send({ command: "link", pipeline, name });
  }

  /** Call it at each redraw. */
  update() {
    this.element.hidden = !this.enabled;
  }

  /** @param {object} request */
  send(request) {
    const headers = { "Content-Type": "application/json" };
    return fetch("control", { method: "POST", headers, body: JSON.stringify(request) });
  }
}
