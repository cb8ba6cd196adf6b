// Text from the daemon reaches the document only through setText(), so it is never markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function typed(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} '${id}'`);
  return found;
}

/** @param {string} id */
export const element = (id) => typed(id, HTMLElement);

/**
 * Leaves unchanged text alone, so that it stays selected and is not read aloud again.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Hides the element if there is no text.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function showText(target, text) {
  setText(target, text);
  target.hidden = !text;
}

/** @param {string} id */
export const input = (id) => typed(id, HTMLInputElement);

/** @param {string} id */
export const select = (id) => typed(id, HTMLSelectElement);

/** @param {{[id: string]: boolean}} states */
export function showPressed(states) {
  for (const [id, on] of Object.entries(states)) element(id).setAttribute("aria-pressed", `${on}`);
}

/**
 * @param {string[]} ids Of buttons.
 * @param {unknown} usable
 */
export function enable(ids, usable) {
  for (const id of ids) typed(id, HTMLButtonElement).disabled = !usable;
}
