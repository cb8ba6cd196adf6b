// How the tuner speaks to the daemon. tuner.cpp is the other side.

/**
 * What one pipeline has, and could have instead.
 * @typedef {object} Dial
 * @property {string} pipeline
 * @property {string} owner The pipeline that has its source.
 * @property {boolean} swept
 * @property {number} [start_hz] Like the next, only of a sweep with one range.
 * @property {number} [stop_hz]
 * @property {boolean} closes It is a zoom that a page has opened.
 * @property {boolean} tunes
 * @property {number} center_hz
 * @property {number} span_hz
 * @property {boolean} has_gain
 * @property {number | "auto" | null} gain_db
 * @property {number} least_gain_db Equal to the next if the range is not known.
 * @property {number} most_gain_db
 * @property {number} sample_rate_hz The source's, also in a zoom.
 * @property {number[]} rates_hz
 * @property {number} fft_size
 * @property {number} longest_clip_s 0 if it keeps no clips.
 */

/** @typedef {{pipelines?: Dial[], control?: boolean, wants_token?: boolean}} Offer */

/**
 * @typedef {object} Reply
 * @property {string[]} [warnings]
 * @property {string[]} [started]
 * @property {{path: string, duration_s: number}[]} [clips]
 */

const TOKEN_KEY = "spectrad token";
let token = "";

/** @param {string | null} given Null for the one that this tab has kept. */
export function keepToken(given) {
  token = given === null ? token : given.trim();
  try {
    if (given === null) token = sessionStorage.getItem(TOKEN_KEY) || token;
    else sessionStorage.setItem(TOKEN_KEY, token);
  } catch (error) {
    // A browser that blocks cookies blocks this too. The token then lasts as long as the page.
    if (!(error instanceof DOMException)) throw error;
  }
}

/** Takes `token=...` out of the address, so that a view that is shared lacks it. */
function takeToken() {
  // In a token, a plus is no space.
  const fields = new URLSearchParams(location.hash.slice(1).replace(/\+/g, "%2B"));
  keepToken(fields.get("token"));
  if (!fields.has("token")) return;
  const rest = location.hash.slice(1).split("&").filter((field) => !/^token(=|$)/.test(field));
  history.replaceState(null, "", `#${rest.join("&")}`);
}

takeToken();
addEventListener("hashchange", takeToken);

export const heldToken = () => token;

/** The daemon may have got the request, and may still carry it out. */
class Unanswered extends Error {}

/**
 * Throws an Error whose message is for the viewer.
 * @param {string} address
 * @param {object} [command]
 */
async function ask(address, command) {
  const headers = {
    ...(token ? { "X-Spectrad-Token": encodeURI(token) } : {}),
    ...(command ? { "Content-Type": "application/json" } : {}),
  };
  const post = command ? { method: "POST", body: JSON.stringify(command) } : {};
  const response = await fetch(address, { headers, ...post }).catch(() => {
    throw new Unanswered("the daemon does not answer");
  });
  if (response.ok) return response;
  const isDaemon = (response.headers.get("Content-Type") || "").startsWith("text/plain");
  if (isDaemon) throw new Error((await response.text()).trim());
  // A proxy has given up waiting, or has lost the connection.
  throw new (response.status >= 500 ? Unanswered : Error)(`HTTP error ${response.status}`);
}

/** @returns {Promise<Offer>} */
export const fetchOffer = async () => (await ask("control")).json();

/** A command was sent, and no reply has come. */
export class UnknownOutcome extends Error {}

/**
 * Throws if it is refused, and UnknownOutcome if that is not known.
 * @param {object} command
 * @returns {Promise<Reply>}
 */
export async function send(command) {
  const response = await ask("control", command).catch((error) => {
    throw error instanceof Unanswered ? new UnknownOutcome(error.message) : error;
  });
  const reply = await response.json().catch(() => {
    throw new UnknownOutcome("the daemon's answer was cut off");
  });
  if (!reply.ok) throw new Error(reply.error);
  return reply;
}

/**
 * @param {string} pipeline
 * @param {string} name
 */
export async function saveClip(pipeline, name) {
  const response = await ask(`clip?${new URLSearchParams({ pipeline, name })}`);
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
