// Elements, numbers and names as text. Nothing from a trace is ever parsed as HTML.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const result = document.createElement(tag);
  result.className = className;
  result.append(...children);
  return result;
}

/**
 * @param {string} className
 * @param {() => void} onClick
 * @param {(Node | string)[]} children
 */
function button(className, onClick, ...children) {
  const result = element("button", className, ...children);
  result.addEventListener("click", onClick);
  return result;
}

/**
 * @param {HTMLElement} toggle
 * @param {boolean} isPressed
 */
function pressed(toggle, isPressed) {
  toggle.setAttribute("aria-pressed", String(isPressed));
  return toggle;
}

/**
 * @template {keyof Sections} Name
 * @param {Name} name
 * @returns {Sections[Name][]}
 */
function readSections(name) {
  const sections = document.querySelectorAll(`script[data-section="${name}"]`);
  return Array.from(sections, (section) => JSON.parse(section.textContent || ""));
}

/**
 * Spells out control characters and direction overrides, as cganalyze does on a terminal.
 * @param {string} name
 */
function printable(name) {
  const spell = (/** @type {number} */ byte) => `\\x${byte.toString(16).padStart(2, "0")}`;
  return name.replace(/[^ -~\u00a0-\u2027\u202f-\u2065\u206a-\uffff]/g, (character) =>
    Array.from(new TextEncoder().encode(character), spell).join(""));
}

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString("en-US");
}

/** @param {number} nanoseconds */
function formatDuration(nanoseconds) {
  const units = ["ns", "µs", "ms", "s"];
  let amount = nanoseconds;
  let unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.length; unit++) {
    amount /= 1000;
  }
  if (!unit || amount >= 99.95) {
    return `${formatCount(Math.round(amount))} ${units[unit]}`;
  }
  return `${amount.toFixed(amount >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
  return `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
}
