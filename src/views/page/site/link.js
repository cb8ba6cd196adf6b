import { decodeEntries, decodePiece, decodeRow } from "./protocol.js";

/**
 * @typedef {object} Listener
 * @property {(row: import("./protocol.js").Row) => void} row
 * @property {(report: import("./protocol.js").Report) => void} report
 * @property {(news: import("./protocol.js").News) => void} news
 * @property {(piece: import("./protocol.js").Piece) => void} answer
 * @property {() => void} connected
 */

/** The daemon sends its status every second. */
const LONGEST_SILENCE_MS = 10000;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 4000;
const REQUEST_SPACING_MS = 50;

/** The WebSocket to the daemon, which it opens again whenever it closes or falls silent. */
export class Link {
  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
    /** @type {WebSocket | null} */
    this.socket = null;
    this.up = false;
    /** Why it is down, once an attempt has failed. */
    this.problem = "";
    this.pauseMs = FIRST_PAUSE_MS;
    this.wanted = "";
    this.sent = "";
    this.spacer = 0;
    this.watchdog = 0;
    this.connect();
  }

  /**
   * Asks for a view, now and after every reconnection.
   * @param {object} view
   */
  request(view) {
    this.wanted = JSON.stringify(view);
    this.flush();
  }

  flush() {
    if (!this.socket || !this.up || this.spacer || this.sent === this.wanted) return;
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.sent = this.wanted;
    this.socket.send(this.sent);
    this.spacer = setTimeout(() => {
      this.spacer = 0;
      this.flush();
    }, REQUEST_SPACING_MS);
  }

  connect() {
    // Relative, so that a proxy can serve the page under any path.
    this.socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = (event) => this.receive(event.data);
    this.socket.onclose = () => this.retry();
    this.sent = "";
    this.watch();
  }

  watch() {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.retry(), LONGEST_SILENCE_MS);
  }

  /** @param {string | ArrayBuffer} data */
  receive(data) {
    if (!this.up) this.listener.connected();
    this.up = true;
    this.pauseMs = FIRST_PAUSE_MS;
    this.watch();
    if (typeof data !== "string") {
      const piece = decodePiece(data);
      if (piece.header.type === "row") this.listener.row(decodeRow(piece));
      else this.listener.answer(piece);
      return;
    }
    const message = JSON.parse(data);
    if (message.type === "status") this.listener.report(message);
    if (message.type === "news") {
      const [open, ended] = [decodeEntries(message.open, true), decodeEntries(message.ended)];
      this.listener.news({ pipeline: message.pipeline, open, ended });
    }
    this.flush();
  }

  retry() {
    clearTimeout(this.watchdog);
    if (this.socket) {
      this.socket.onmessage = this.socket.onclose = null;
      this.socket.close();
    }
    if (this.up) this.problem = "The connection to the daemon was lost";
    else this.diagnose();
    this.up = false;
    setTimeout(() => this.connect(), this.pauseMs);
    this.pauseMs = Math.min(this.pauseMs * 2, LONGEST_PAUSE_MS);
  }

  /** A browser keeps from a page why its WebSocket was refused, but a plain request is told. */
  async diagnose() {
    let problem = "The daemon does not answer";
    try {
      const response = await fetch("live");
      const isDaemon = (response.headers.get("Content-Type") || "").startsWith("text/plain");
      if (isDaemon) problem = `Cannot connect: ${(await response.text()).trim()}`;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
    }
    this.problem = problem;
  }
}
