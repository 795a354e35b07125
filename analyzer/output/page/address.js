// What is being looked at is kept after the # of the page's address. So Back undoes a zoom, and a
// link shows a colleague the same view.

/**
 * @typedef {object} View
 * @property {string} measure Empty for the one that the page opens at.
 * @property {boolean} inverted
 * @property {number[]} zoom Frames, from the root of the graph.
 * @property {string[]} hidden States.
 * @property {string} search
 * @property {"self" | "total"} order
 */

/** @returns {View} */
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const list = (/** @type {string} */ key) => (fields.get(key) || "").split(".").filter(Boolean);
  return {
    measure: fields.get("measure") || "",
    inverted: fields.has("inverted"),
    zoom: list("zoom").map(Number),
    hidden: list("hidden"),
    search: fields.get("search") || "",
    order: fields.get("order") === "total" ? "total" : "self",
  };
}

/**
 * @param {View} view
 * @param {boolean} isStep Back should return to the view before.
 */
function writeAddress(view, isStep) {
  const fields = Object.entries({
    measure: view.measure,
    inverted: view.inverted ? "1" : "",
    zoom: view.zoom.join("."),
    hidden: view.hidden.join("."),
    search: view.search,
    order: view.order === "total" ? "total" : "",
  });
  const address = new URL(location.href);
  address.hash = String(new URLSearchParams(fields.filter(([, value]) => value)));
  const method = isStep && address.href !== location.href ? "pushState" : "replaceState";
  try {
    history[method](null, "", address);
  } catch {
    // A sandboxed preview has no history. The page works without.
  }
}
