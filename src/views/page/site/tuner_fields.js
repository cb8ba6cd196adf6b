// The tuner's fields, and numbers as people type them there.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {{[name: string]: string}} attributes
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** An input that shows what the radio has, except while the viewer is changing it. */
export class Field {
  /**
   * @param {{[name: string]: string}} attributes
   * @param {(text: string) => void} commit
   */
  constructor(attributes, commit) {
    const input = make("input", { autocomplete: "off", spellcheck: "false", ...attributes });
    this.input = input;
    this.edited = false;
    this.real = "";
    const finish = (/** @type {boolean} */ keep) => {
      const edited = this.edited;
      this.edited = false;
      if (edited && keep) commit(input.value);
      else if (edited) input.value = this.real;
    };
    input.oninput = () => (this.edited = true);
    // A phone's keypad for numbers has no Enter. But to switch windows is not to finish typing.
    input.onchange = input.onblur = () => {
      if (document.hasFocus() || input.type === "range") finish(true);
    };
    input.onfocus = () => input.select();
    input.onkeydown = ({ key }) => {
      if (key === "Enter" || key === "Escape") finish(key === "Enter");
    };
  }

  /** @param {string} text */
  show(text) {
    this.real = text;
    if (!this.edited && this.input.value !== text) this.input.value = text;
  }
}

/**
 * Leaves a list that has not changed alone, since it may be open.
 * @param {HTMLSelectElement} select
 * @param {number[]} values
 * @param {number} chosen It is added if it is not among them.
 * @param {(value: number) => string} textOf
 */
export function showChoices(select, values, chosen, textOf) {
  const all = [...new Set([...values, chosen])].sort((a, b) => a - b);
  if (Array.from(select.options, ({ value }) => value).join() !== all.join()) {
    select.length = 0;
    select.append(...all.map((value) => new Option(textOf(value), String(value))));
  }
  if (select.value !== String(chosen)) select.value = String(chosen);
}

/**
 * To a thousandth of the unit, with no idle zeros.
 * @param {number} value
 * @param {string} unit
 */
export function exactText(value, unit) {
  const power = Math.abs(value) >= 1e6 ? 2 : Number(Math.abs(value) >= 1e3);
  const digits = Number((value / 1000 ** power).toFixed(3 * power + 3));
  return `${digits} ${["", "k", "M"][power]}${unit}`;
}

/**
 * Reads 145.5, 145,5, 145.5M, 145500 kHz and 145 500 000 alike. Throws an Error that says why not.
 * @param {string} text
 */
export function readFrequency(text) {
  const plain = text.replace(/\s/g, "").replace("−", "-").toLowerCase();
  const [, written, prefix, unit] = plain.match(/^(-?[\d.,]+(?:e\d+)?)([kmg]?)(hz)?$/) || [];
  if (/^[1-9]\d{0,2},\d{3}$/.test(written)) {
    throw new Error(`the comma in “${text}” could mean two things; write a point, or leave it out`);
  }
  const grouped = /^\d{1,3}([.,]\d{3}){2,}$/.test(written) && !/,.*\.|\..*,/.test(written);
  const number = Number(written && written.replace(/[.,]/g, grouped ? "" : "."));
  if (!Number.isFinite(number)) throw new Error(`“${text}” is no frequency, such as 145.5M`);
  const size = Math.abs(number);
  if (!prefix && !unit && size >= 1e4 && size < 1e6) {
    throw new Error(`“${text}” needs a unit: MHz, kHz or Hz`);
  }
  const power = prefix ? " kmg".indexOf(prefix) : 2 * Number(!unit && size < 1e4);
  return Number((number * 1000 ** power).toFixed(3));
}

/**
 * Likewise: 88-108, 88M:108M, 88 to 108 MHz. A start with no unit has the stop's.
 * @param {string} text
 */
export function readRange(text) {
  const ends = text.split(/\s*(?:to|[-–—:…]|\.\.+)\s*/i).map((end) => end.trim());
  if (ends.length !== 2 || ends.includes("")) {
    throw new Error(`“${text}” is no range, such as 88 to 108 MHz`);
  }
  const [start, stop] = ends;
  const unit = /\d$/.test(start) ? stop.replace(/.*\d/, "") : "";
  return { start_hz: readFrequency(start + unit), stop_hz: readFrequency(stop) };
}

/**
 * Likewise.
 * @param {string} text
 */
export function readGain(text) {
  const plain = text.trim().toLowerCase().replace(/\s*db$/, "").replace("−", "-").replace(",", ".");
  if (plain === "auto") return plain;
  if (!/^[-+]?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Error(`“${text}” is no gain, such as 30`);
  return Number(plain);
}
