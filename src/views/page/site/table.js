import { setText, typed } from "./dom.js";

/**
 * A line of a table. Its first cell is a button.
 * @typedef {{key: string, cells: string[], tone?: string, act: () => void}} Item
 */

/** A list whose lines can be made to hold still, so that a click lands on what it was aimed at. */
export class Table {
  /** @param {string} id Of its body. */
  constructor(id) {
    this.body = typed(id, HTMLTableSectionElement);
  }

  /**
   * Keeps the lines that are still wanted, so that a click or the keyboard's focus is not lost.
   * Returns how many items are left out because it holds still.
   * @param {Item[]} items
   * @param {boolean} holds No line moves or goes, though its text changes and more may follow it.
   * @param {string} chosen The key of the line to mark.
   */
  fill(items, holds, chosen = "") {
    const { body } = this;
    const wanted = new Set(items.map((item) => item.key));
    const lines = new Map([...body.rows].map((line) => [line.dataset.key || "", line]));
    if (!holds) for (const [key, line] of lines) if (!wanted.has(key)) line.remove();
    const lastKnown = items.map((item) => lines.has(item.key)).lastIndexOf(true);
    let next = body.firstElementChild;
    let waiting = 0;
    items.forEach((item, index) => {
      const known = lines.get(item.key);
      if (holds && !known && lines.size && (index < lastKnown || lastKnown < 0)) {
        waiting++;
        return;
      }
      const line = known || newLine(item);
      if (holds && !known) body.append(line);
      else if (line === next) next = line.nextElementSibling;
      else if (!holds) body.insertBefore(line, next);
      line.className = item.tone || "";
      [...line.cells].forEach((cell, i) => setText(cell.firstElementChild || cell, item.cells[i]));
      line.onclick = item.act;
    });
    for (const line of body.rows) {
      const mark = `${line.dataset.key === chosen}`;
      if (line.getAttribute("aria-current") !== mark) line.setAttribute("aria-current", mark);
    }
    return waiting;
  }
}

/** @param {Item} item */
function newLine({ key, cells }) {
  const line = document.createElement("tr");
  line.dataset.key = key;
  cells.forEach(() => line.insertCell());
  line.cells[0].append(Object.assign(document.createElement("button"), { title: "Go to it" }));
  return line;
}
