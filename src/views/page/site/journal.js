/**
 * @typedef {import("./protocol.js").Entry} Entry
 * @typedef {import("./settings.js").Range} Range
 */

/**
 * @typedef {object} Filter
 * @property {string[]} kinds
 * @property {number | null} leastDb
 * @property {number} leastSeconds
 * @property {boolean} inView
 * @property {number} most Of those that have ended.
 */

export const KINDS = ["signal", "alarm", "clip", "floor_changed"];
const MOST_HEARD = 1000;

/** @type {(a: Range | null, b: Range | null) => boolean} Where either is null, it is everywhere. */
export const meet = (a, b) => !a || !b || (a.low <= b.high && b.low <= a.high);

/** @param {Entry} entry */
export const timeOf = ({ start, end, current }) => ({ low: start, high: current ? Infinity : end });

/** @param {Range} range */
export const middleOf = ({ low, high }) => (low + high) / 2;

/** @param {Entry} entry */
const kinOf = ({ kind, start, name }) => `${kind} ${start} ${name}`;

/** @type {(a: Entry, b: Entry) => boolean} Of kin. A signal's band changes until it has ended. */
const isSame = ({ band: a }, { band: b }) =>
  !a || !b || Math.abs(middleOf(a) - middleOf(b)) <= Math.max(a.high - a.low, b.high - b.low) / 2;

/** What has happened in one pipeline, as far as the page has been told. */
export class Journal {
  constructor() {
    this.sources = {
      /** @type {Entry[]} */
      current: [],
      /** @type {Entry[]} Those that ended while the page was open, the newest first. */
      heard: [],
      /** @type {Entry[]} The daemon's answer for the list. */
      listed: [],
      /** @type {Entry[]} Its answer for the waterfall. */
      drawn: [],
    };
    /** @type {Entry[]} Each once, the newest first. */
    this.entries = [];
    /** @type {Map<string, Entry[]>} */
    this.families = new Map();
    this.isBlank = true;
    /** The daemon has older ones that pass the filter. */
    this.hasMore = false;
    /** Counts the times that news may have left some out. */
    this.misses = 0;
  }

  /** @param {import("./protocol.js").News} news */
  hear({ open, ended }) {
    const { heard } = this.sources;
    const known = new Set(heard.map((entry) => entry.key));
    const fresh = ended.filter((entry) => !known.has(entry.key));
    // The daemon tells only of the last few dozen.
    if (heard.length && fresh.length >= 48) this.misses++;
    this.learn({ current: open, heard: [...fresh.reverse(), ...heard].slice(0, MOST_HEARD) });
  }

  /** @param {Partial<Journal["sources"]>} sources */
  learn(sources) {
    const { current, heard, listed, drawn } = Object.assign(this.sources, sources);
    const past = [...heard, ...listed, ...drawn];
    const before = this.families;
    this.families = new Map();
    // A history that is a minute behind has not yet seen the end of some.
    const bestFirst = [current, past.filter(({ open }) => !open), past.filter(({ open }) => open)];
    for (const entry of bestFirst.flat()) {
      const kin = kinOf(entry);
      const family = this.families.get(kin) || [];
      if (!KINDS.includes(entry.kind) || family.some((other) => isSame(entry, other))) continue;
      const earlier = (before.get(kin) || []).find((other) => isSame(entry, other));
      const inherits = earlier && !family.some(({ key }) => key === earlier.key);
      family.push(earlier && inherits ? { ...entry, key: earlier.key } : entry);
      this.families.set(kin, family);
    }
    this.entries = [...this.families.values()].flat().sort((a, b) => b.start - a.start);
    this.isBlank = this.isBlank && !this.entries.length;
  }

  /**
   * By the daemon's own rules.
   * @param {Filter} filter
   * @param {Range | null} time
   * @param {Range | null} band
   */
  chosenBy({ kinds, leastDb, leastSeconds }, time, band) {
    return this.entries.filter((entry) =>
      kinds.includes(entry.kind) && meet(timeOf(entry), time) && meet(entry.band, band) &&
      (leastDb === null || entry.db === null || entry.db >= leastDb) &&
      (entry.current || entry.end - entry.start >= leastSeconds));
  }

  /**
   * Of those that overlap it, the one that has its start, or else the first.
   * @param {Entry} entry
   */
  clipOf(entry) {
    if (entry.kind === "clip") return entry;
    const clips = this.entries.filter((clip) =>
      clip.kind === "clip" && meet(timeOf(clip), timeOf(entry)) && meet(clip.band, entry.band));
    return clips.find((clip) => clip.start <= entry.start) || clips.pop();
  }
}
