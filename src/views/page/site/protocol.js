// What the daemon says. protocol.cpp is the other side.

/**
 * One range of frequencies. `low` and `high` are the outer edges of its bins.
 * @typedef {{low: number, high: number, step: number}} Band
 */

/**
 * Successive cells of a band, each `width` Hz wide and holding the greatest level of its bins.
 * @typedef {{low: number, high: number, width: number, centibels: Int16Array}} Strip
 */

/**
 * One or more successive spectra or sweeps, merged by maximum. It is never changed once made.
 * @typedef {object} Row
 * @property {string} pipeline
 * @property {string} run
 * @property {string} trace
 * @property {number} sequence Of its first spectrum.
 * @property {number} spectra How many sequence numbers it covers.
 * @property {number} time_s
 * @property {number} period_s How long one spectrum or sweep takes.
 * @property {number} age_s When it was sent.
 * @property {boolean} follows_gap
 * @property {boolean} swept
 * @property {string} unit
 * @property {number} rbw_hz
 * @property {{hz: number, db: number}} [peak] The strongest bin in view.
 * @property {Band[]} bands
 * @property {Strip[]} strips One for each whole band, then finer ones for what is in view.
 */

/**
 * @typedef {object} Channel
 * @property {string} name
 * @property {number | null} power_db
 * @property {number | null} occupancy
 * @property {number | null} duty_cycle
 * @property {number} low_hz
 * @property {number} high_hz
 */

/**
 * @typedef {object} Alarm
 * @property {string} name
 * @property {boolean | null} raised
 * @property {number | null} level_db
 * @property {string} unit
 * @property {number} [low_hz] Unless it watches the whole band.
 * @property {number} [high_hz]
 */

/**
 * A status as docs/clients.md has it, and what the page needs besides.
 * @typedef {object} Status
 * @property {string} pipeline
 * @property {string} run
 * @property {string[]} traces
 * @property {boolean} swept
 * @property {string} state
 * @property {boolean} stalled
 * @property {string | null} reason
 * @property {string} backend
 * @property {string} device
 * @property {string | null} fallback_reason
 * @property {number} position
 * @property {number} samples_lost
 * @property {number} spectra_withheld
 * @property {number} load
 * @property {number} clipped_fraction
 * @property {number} [signals]
 * @property {number} [signals_open]
 * @property {string} [channel_unit]
 * @property {Channel[]} [channels]
 * @property {Alarm[]} [alarms]
 * @property {number | null} [noise_floor_db]
 * @property {string} [noise_floor_unit]
 * @property {{path: string, problem: string | null}[]} [logs]
 */

/**
 * @typedef {object} Signal
 * @property {number} id
 * @property {number} start
 * @property {number} duration
 * @property {number} hz
 * @property {number} width
 * @property {number} db
 * @property {boolean} open
 * @property {boolean} intermittent
 */

/**
 * @typedef {{edition: string, node: string, pipelines: Status[]}} Report
 * @typedef {{pipeline: string, run: string, signals: Signal[]}} SignalList
 */

/**
 * @param {ArrayBuffer} message
 * @returns {Row}
 */
export function decodeRow(message) {
  const length = new DataView(message).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(message, 4, length)));
  /** @type {Band[]} */
  const bands = header.bands.map((/** @type {number[]} */ [start, step, bins]) => ({
    low: start - step / 2,
    high: start + (bins - 0.5) * step,
    step,
  }));
  let offset = 4 + length;
  const strips = header.strips.map((/** @type {number[]} */ [index, firstBin, cellBins, cells]) => {
    const band = bands[index];
    const low = band.low + firstBin * band.step;
    const width = cellBins * band.step;
    const centibels = new Int16Array(message, offset, cells);
    offset += centibels.byteLength;
    return { low, high: Math.min(low + cells * width, band.high), width, centibels };
  });
  return { ...header, bands, strips };
}

/**
 * @param {{pipeline: string, run: string, signals: number[][]}} message
 * @returns {SignalList}
 */
export function decodeSignals({ pipeline, run, signals }) {
  return {
    pipeline,
    run,
    signals: signals.map(([id, start, duration, hz, width, db, open, gaps]) => (
      { id, start, duration, hz, width, db, open: Boolean(open), intermittent: Boolean(gaps) }
    )),
  };
}
