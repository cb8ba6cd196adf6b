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
 * All the power from `low` to `high`, as a mean over `seconds`. `db` is null if it cannot be known.
 * @typedef {{low: number, high: number, db: number | null, seconds: number}} Power
 */

/**
 * One or more successive spectra or sweeps, merged by maximum. It is never changed once made.
 * @typedef {object} Line
 * @property {number} time_s
 * @property {number} end_s
 * @property {number} observed_s
 * @property {number} period_s From one spectrum or sweep to the next; 0 if that is not known.
 * @property {string} gap Why something is missing before it or in it, where that is known.
 * @property {boolean} swept
 * @property {boolean} over Its levels are in dB over the stored trace.
 * @property {string} unit
 * @property {string} power_unit
 * @property {number} rbw_hz
 * @property {{hz: number, db: number} | null} peak The strongest bin in view.
 * @property {Power | null} power
 * @property {Band[]} bands
 * @property {Strip[]} strips One for each whole band, then finer ones for what is in view.
 */

/**
 * @typedef {object} Arrival
 * @property {string} pipeline
 * @property {string} run
 * @property {string} trace
 * @property {number} sequence Of its first spectrum.
 * @property {number} spectra How many sequence numbers it covers.
 * @property {number} age_s When it was sent.
 * @property {boolean} follows_gap
 * @property {number} [hold] Which max hold was asked for.
 * @property {Strip[] | null} held
 * @property {number} [store] Which stored trace was asked for.
 * @property {"shown" | "over" | "unlike" | "lost"} [stored_as]
 * @property {Strip[] | null} stored
 */

/** @typedef {Line & Arrival} Row A line that came live. */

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
 * @property {number} period_s Between spectra or sweeps, as the config has it.
 * @property {boolean} has_history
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
 */

/**
 * A signal, an alarm, a clip or a change of the floor.
 * @typedef {object} Entry
 * @property {string} key It stays the same when the entry ends.
 * @property {string} kind
 * @property {number} start
 * @property {number} end
 * @property {boolean} open Its end was not seen.
 * @property {boolean} current It is going on now.
 * @property {import("./settings.js").Range | null} band
 * @property {number | null} db
 * @property {string} unit
 * @property {string} name Of an alarm, or of a clip's file.
 * @property {boolean} intermittent
 */

/**
 * @typedef {{edition: string, node: string, pipelines: Status[]}} Report
 * @typedef {{pipeline: string, open: Entry[], ended: Entry[]}} News
 * @typedef {{header: any, levels: Int16Array}} Piece A binary message.
 */

/**
 * @param {ArrayBuffer} message
 * @returns {Piece}
 */
export function decodePiece(message) {
  const length = new DataView(message).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(message, 4, length)));
  return { header, levels: new Int16Array(message, 4 + length) };
}

/**
 * What a row has in common with the lines of the past that have its tuning.
 * @param {any} fields
 * @param {boolean} over
 */
export function decodeShape({ bands, strips, unit, rbw_hz, period_s, swept }, over) {
  /** @type {Band[]} */
  const edges = bands.map((/** @type {number[]} */ [start, step, bins]) => ({
    low: start - step / 2,
    high: start + (bins - 0.5) * step,
    step,
  }));
  const units = { unit: over ? "dB" : unit, power_unit: unit.replace("/Hz", "") };
  return {
    common: { bands: edges, rbw_hz, period_s, swept, over, ...units },
    /** @type {number[][]} */
    cells: strips,
  };
}

/** @typedef {ReturnType<typeof decodeShape>} Shape */

/**
 * Each call of the result takes the next levels.
 * @param {Int16Array} levels
 * @returns {(shape: Shape) => Strip[]}
 */
export function stripReader(levels) {
  let at = 0;
  return ({ common, cells }) => cells.map(([index, firstBin, cellBins, count]) => {
    const band = common.bands[index];
    const low = band.low + firstBin * band.step;
    const width = cellBins * band.step;
    const centibels = levels.subarray(at, at += count);
    return { low, high: Math.min(low + count * width, band.high), width, centibels };
  });
}

/**
 * @param {Piece} piece
 * @returns {Row}
 */
export function decodeRow({ header, levels }) {
  const shape = decodeShape(header, header.stored_as === "over");
  const read = stripReader(levels);
  const { band, length_s: seconds } = header;
  return {
    ...header,
    ...shape.common,
    end_s: header.time_s + seconds,
    observed_s: header.swept ? seconds : Math.min(seconds, header.period_s * header.spectra),
    gap: "",
    power: band ? { low: band[0], high: band[1], db: header.power_db, seconds } : null,
    strips: read(shape),
    held: header.has_hold ? read(shape) : null,
    stored: header.stored_as === "shown" ? read(shape) : null,
  };
}

/**
 * @param {any[][]} list
 * @returns {Entry[]}
 */
export const decodeEntries = (list, current = false) =>
  list.map(([kind, start, end, open, low, high, db, unit, name, intermittent]) => ({
    key: `${kind} ${start} ${low} ${name}`,
    band: low === null ? null : { low, high },
    kind, start, end, open, current, db, unit, name, intermittent,
  }));
