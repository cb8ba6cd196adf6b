// The controls that change the radio. They show only if the daemon has `http.control`.

import { setText, showText } from "./dom.js";
import { durationText, percentText, roundStep } from "./format.js";
import {
  exactText, Field, make, readFrequency, readGain, readRange, showChoices,
} from "./tuner_fields.js";
import { fetchOffer, heldToken, keepToken, saveClip, send, UnknownOutcome } from "./tuner_link.js";

/**
 * @typedef {import("./session.js").Session} Session
 * @typedef {import("./tuner_link.js").Dial} Dial
 */

const FFT_SIZES = Array.from({ length: 11 }, (_, i) => 64 << i);
const CLIP_SECONDS = [1, 2, 5, 10, 30, 60];
const NOTABLE_CLIPPING = 0.001;
/** So that bursts do not make the warning flicker. */
const CLIPPING_SHOWN_MS = 3000;
/** On a phone it takes the picture's room. A warning stays, since it is about what is shown. */
const MESSAGE_SHOWN_MS = 30000;
/** When any of these changes in a status, the dials may have changed too. */
const TELLING = ["pipeline", "run", "state", "tuning", "gain_db", "center_hz", "sample_rate_hz"];
/** A reload can turn control on or off, and no report says so. */
const OFFER_LASTS_MS = 10000;
/** A key that is held down must not go on tuning long after. */
const MOST_WAITING_STEPS = 2;

/** @type {(id: string, text: string, title: string, act: () => void) => HTMLButtonElement} */
function button(id, text, title, act) {
  const made = make("button", { id: `tuner-${id}`, type: "button", title }, text);
  if (text.length === 1) made.setAttribute("aria-label", title);
  made.onclick = act;
  return made;
}

/** @type {(name: string, ...controls: HTMLElement[]) => HTMLElement} */
const part = (name, ...controls) =>
  make("div", { role: "group", "aria-label": name }, make("span", {}, name), ...controls);

/** @type {(id: string, name: string) => {[name: string]: string}} */
const named = (id, name) => ({ id: `tuner-${id}`, "aria-label": name, title: name });

/** A power of ten that nobody would see in a picture of that span. */
const grainOf = (/** @type {number} */ spanHz) => 10 ** Math.floor(Math.log10(spanHz / 1000));

/** @type {(dial: Dial) => number} */
const midGain = ({ least_gain_db: least, most_gain_db: most }) =>
  least < most ? (least + most) / 2 : 20;

/** @type {(hz: number) => number} Without the dust of binary fractions. */
const tidy = (hz) => Number(hz.toFixed(3));

export class Tuner {
  /**
   * @param {HTMLElement} element Empty and hidden at first.
   * @param {Session} session
   */
  constructor(element, session) {
    this.element = element;
    this.session = session;
    /** @type {import("./tuner_link.js").Offer} */
    this.offer = {};
    /** @type {{report: object | null, facts: string, ms: number}} When it was last asked for. */
    this.asked = { report: null, facts: "", ms: 0 };
    this.queue = Promise.resolve();
    this.waiting = 0;
    /** A zoom to show, once a report has it. */
    this.opened = "";
    this.clippedMs = -Infinity;
    this.saidMs = 0;
    /** Without control, only a download can call for the token. */
    this.triedDownload = false;

    const decimal = { inputmode: "decimal", enterkeyhint: "go" };
    this.frequency = new Field({ ...named("frequency", "Centre frequency"), ...decimal }, (text) =>
      this.change("tune", () => ({ center_hz: readFrequency(text) })));
    this.range = new Field({ ...named("range", "Range to sweep"), enterkeyhint: "go" }, (text) =>
      this.change("set", () => readRange(text)));
    const setGain = (/** @type {string} */ text) =>
      this.change("tune", () => ({ gain_db: readGain(text) }));
    this.gain = new Field({ ...named("gain", "Gain"), ...decimal, placeholder: "dB" }, setGain);
    this.slider = new Field({ ...named("slider", "Gain"), type: "range", step: "0.1" }, setGain);
    this.automatic = button("auto", "AGC", "Automatic gain, which makes levels wander", () =>
      this.change("tune", (dial) => (
        { gain_db: dial.gain_db === "auto" ? midGain(dial) : "auto" }
      )));
    this.rate = this.choice("rate", "Sample rate", "sample_rate_hz");
    this.size = this.choice("size", "FFT size", "fft_size");
    this.seconds = make("select", named("seconds", "How much IQ to save"));
    this.close = button("close", "Close", "Close this zoom, for all viewers", () =>
      this.closeZoom());
    this.close.append(make("span", {}, " zoom"));
    this.token = new Field({ ...named("token", "Token"), type: "password" }, (text) =>
      this.tryToken(text));
    this.parts = {
      frequency: part("Tune", button("down", "‹", "Tune down", () => this.step(-1)),
        this.frequency.input, button("up", "›", "Tune up", () => this.step(1))),
      range: part("Sweep", this.range.input),
      gain: part("Gain", this.slider.input, this.gain.input, this.automatic),
      rate: part("Rate", this.rate),
      size: part("FFT", this.size),
      clip: part("Last", this.seconds,
        button("save", "Save IQ", "Save the latest samples", () => this.capture())),
      token: part("Token", this.token.input),
    };
    this.message = make("p", { id: "tuner-message", role: "status", hidden: "" });
    this.clipping = make("p", { id: "tuner-clipping", class: "bad", role: "alert", hidden: "" });
    element.append(...Object.values(this.parts), this.close, this.clipping, this.message);

    // The picture has keys of its own.
    element.addEventListener("keydown", (event) => event.stopPropagation());
    this.frequency.input.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.frequency.edited = false;
      this.step(event.key === "ArrowUp" ? 1 : -1);
    });
  }

  /** Whether centreOn() and openZoom() can act on the pipeline in view. */
  get enabled() {
    return Boolean(this.dial && !this.dial.swept);
  }

  /** @param {number} hz */
  centreOn(hz) {
    this.change("tune", ({ span_hz: span }) => (
      { center_hz: tidy(Math.round(hz / grainOf(span)) * grainOf(span)) }
    ));
  }

  /**
   * @param {number} lowHz
   * @param {number} highHz
   */
  openZoom(lowHz, highHz) {
    this.act(async ({ pipeline, owner }) => {
      const { center_hz: centre, span_hz: span } = /** @type {Dial} */ (this.dialOf(owner));
      const grain = 10 * grainOf(highHz - lowHz);
      // The picture reaches half a bin beyond the band.
      const low = Math.ceil(Math.max(lowHz, centre - span / 2) / grain) * grain;
      const high = Math.floor(Math.min(highHz, centre + span / 2) / grain) * grain;
      const zoom = { center_hz: tidy((low + high) / 2), span_hz: tidy(high - low) };
      const { started = [] } = await send({ command: "zoom", pipeline, ...zoom });
      this.opened = started[0] || "";
    });
  }

  /**
   * Saves a clip or its .sigmf-meta, or shows why it cannot, whether or not `enabled`. Call it on
   * a click in place of a plain link to `clip?...`, which could not carry the token.
   * @param {string} pipeline
   * @param {string} name The file's name, without its folder.
   */
  download(pipeline, name) {
    this.triedDownload = true;
    this.say("Downloading…");
    return saveClip(pipeline, name).then(
      () => this.say(""), (error) => this.say(`No download: ${error.message}`, "bad"));
  }

  /** Call it at each redraw. */
  update() {
    const { report } = this.session;
    if (report && report !== this.asked.report) this.follow(report);
    const { dial, offer, parts } = this;
    parts.token.hidden = !offer.wants_token || !(offer.control || this.triedDownload);
    const isUnderWay = (this.message.textContent || "").endsWith("…");
    const isOld = performance.now() - this.saidMs > MESSAGE_SHOWN_MS;
    if (isOld && !isUnderWay && this.message.className !== "warn") this.message.hidden = true;
    this.token.input.placeholder = heldToken() ? "wrong, or out of date" : "for tuning and clips";
    parts.frequency.hidden = !dial || !dial.tunes;
    parts.range.hidden = !dial || dial.stop_hz === undefined;
    parts.gain.hidden = !dial || !dial.has_gain;
    parts.rate.hidden = !dial || !dial.rates_hz.length;
    parts.size.hidden = !dial;
    parts.clip.hidden = !dial || !this.clipSourceOf(dial);
    this.close.hidden = !dial || !dial.closes;
    this.showClipping(dial);
    // What was asked for stays in view until the answer has come.
    if (dial && !this.waiting) this.showDial(dial);
    this.element.setAttribute("aria-busy", String(this.waiting > 0));
    this.element.hidden = !dial && parts.token.hidden && this.message.hidden;
  }

  get dial() {
    return this.session.status ? this.dialOf(this.session.status.pipeline) : undefined;
  }

  /** @param {string} pipeline */
  dialOf(pipeline) {
    return (this.offer.pipelines || []).find((dial) => dial.pipeline === pipeline);
  }

  /** @param {Dial} dial A zoom's clips are those of the whole band. */
  clipSourceOf(dial) {
    return [dial, this.dialOf(dial.owner)].find((one) => one && one.longest_clip_s > 0);
  }

  /** @param {import("./protocol.js").Report} report A new one. */
  follow(report) {
    const facts = JSON.stringify(report.pipelines, TELLING) + heldToken();
    this.asked.report = report;
    if (facts !== this.asked.facts || performance.now() - this.asked.ms > OFFER_LASTS_MS) {
      this.asked.facts = facts;
      this.refresh();
    }
    if (report.pipelines.some(({ pipeline }) => pipeline === this.opened)) {
      this.session.choose({ pipeline: this.opened, window: null, end: null });
      this.opened = "";
    }
  }

  async refresh() {
    const ms = (this.asked.ms = performance.now());
    const offer = await fetchOffer().catch(() => null);
    if (ms !== this.asked.ms) return;
    if (offer) this.offer = offer;
    else this.asked.facts = "";
    this.update();
  }

  /** @param {Dial} dial */
  showDial(dial) {
    const { gain_db: gain, least_gain_db: least, most_gain_db: most } = dial;
    this.frequency.show(exactText(dial.center_hz, "Hz"));
    const { start_hz: start = 0, stop_hz: stop = 0 } = dial;
    this.range.show(`${exactText(start, "Hz")} to ${exactText(stop, "Hz")}`);
    this.gain.show(typeof gain === "number" ? `${Number(gain.toFixed(1))} dB` : gain || "");
    Object.assign(this.slider.input, { min: least, max: most, hidden: least === most });
    this.slider.show(String(typeof gain === "number" ? gain : least));
    this.automatic.setAttribute("aria-pressed", String(gain === "auto"));
    // A crystal's correction is no other rate.
    const { rates_hz: rates, sample_rate_hz: rate } = dial;
    const near = rates.find((hz) => Math.abs(hz / rate - 1) < 2e-4);
    showChoices(this.rate, rates, near || rate, (hz) => exactText(hz, "S/s"));
    showChoices(this.size, FFT_SIZES, dial.fft_size, String);
    const source = this.clipSourceOf(dial);
    if (!source) return;
    const longest = source.longest_clip_s;
    showChoices(this.seconds, CLIP_SECONDS.filter((seconds) => seconds <= longest),
      Math.min(Number(this.seconds.value) || 2, longest), (s) => `${Number(s.toPrecision(2))} s`);
  }

  /** @param {Dial | undefined} dial */
  showClipping(dial) {
    const share = this.session.status ? this.session.status.clipped_fraction : 0;
    if (dial && share >= NOTABLE_CLIPPING) {
      this.clippedMs = performance.now();
      const advice = dial.has_gain ? " Lower the gain." : "";
      setText(this.clipping, `The radio clips ${percentText(share)} of its samples, which makes ` +
        `false signals.${advice}`);
    }
    this.clipping.hidden = performance.now() - this.clippedMs > CLIPPING_SHOWN_MS;
  }

  /** @param {string} text */
  say(text, tone = "") {
    showText(this.message, text);
    this.message.className = tone;
    this.saidMs = performance.now();
    this.update();
  }

  /** @type {(verdict: string, error: Error) => void} */
  sayFailure(verdict, error) {
    const known = error instanceof UnknownOutcome ? "The outcome is unknown" : verdict;
    this.say(`${known}: ${error.message}`, "bad");
  }

  /**
   * Runs after all that was asked for earlier, on the pipeline that is in view now.
   * @param {(dial: Dial) => Promise<void>} work
   */
  act(work) {
    const chosen = this.dial;
    if (!chosen) return;
    this.waiting += 1;
    this.update();
    this.queue = this.queue.then(async () => {
      this.say("");
      try {
        await work(this.dialOf(chosen.pipeline) || chosen);
      } catch (error) {
        this.sayFailure("Not done", /** @type {Error} */ (error));
      }
      await this.refresh();
      this.waiting -= 1;
      this.update();
    });
  }

  /**
   * @param {string} command
   * @param {(dial: Dial) => object} fieldsFor It may throw.
   */
  change(command, fieldsFor) {
    this.act(async (dial) => {
      const fields = fieldsFor(dial);
      const { warnings = [] } = await send({ command, pipeline: dial.pipeline, ...fields });
      const moved = "center_hz" in fields || "start_hz" in fields;
      if (moved) this.session.choose({ window: null, end: null });
      this.say(warnings.join("; "), "warn");
    });
  }

  /** @type {(id: string, name: string, key: string) => HTMLSelectElement} */
  choice(id, name, key) {
    const select = make("select", named(id, name));
    select.onchange = () => {
      const fields = { [key]: Number(select.value) };
      this.change("set", () => fields);
    };
    return select;
  }

  /** @param {number} direction */
  step(direction) {
    if (this.waiting > MOST_WAITING_STEPS) return;
    this.change("tune", (dial) => (
      { center_hz: tidy(dial.center_hz + direction * roundStep(dial.span_hz / 5)) }
    ));
  }

  closeZoom() {
    this.act(async ({ pipeline, owner }) => {
      await send({ command: "close", pipeline });
      this.session.choose({ pipeline: owner, window: null, end: null });
    });
  }

  /** Tuning need not wait for this. */
  async capture() {
    const source = this.dial && this.clipSourceOf(this.dial);
    if (!source) return;
    const { pipeline } = source;
    this.say("Saving…");
    try {
      const last = Number(this.seconds.value);
      const { clips = [] } = await send({ command: "capture", pipeline, last_s: last });
      const name = clips[0].path.replace(/.*\//, "");
      await saveClip(pipeline, name);
      this.say(`Saved ${durationText(clips[0].duration_s)} as ${name} `);
      const metadata = name.replace(/\.[^.]*$/, ".sigmf-meta");
      this.message.append(button("metadata", "SigMF metadata", "Download its description", () =>
        this.download(pipeline, metadata)));
    } catch (error) {
      this.sayFailure("No clip", /** @type {Error} */ (error));
    }
  }

  /** @param {string} text */
  tryToken(text) {
    keepToken(text);
    this.token.show("");
    this.say("");
    this.refresh();
  }
}
