// What the colours of boxes mean: on the CPU, the kind of code; off it, the state of the thread.

/** @typedef {{label: string, hue: number, saturation: number}} Tint */

/** @type {Record<FrameKind, Tint>} */
const KIND_TINTS = {
  user: { label: "user", hue: 30, saturation: 92 },
  inlined: { label: "inlined", hue: 50, saturation: 80 },
  jit: { label: "JIT", hue: 115, saturation: 42 },
  kernel: { label: "kernel", hue: 8, saturation: 78 },
  unnamed: { label: "no name", hue: 35, saturation: 22 },
  group: { label: "", hue: 218, saturation: 16 },
};

/** @type {Record<string, Tint>} */
const STATE_TINTS = {
  running: { label: "running", hue: 30, saturation: 92 },
  runnable: { label: "waiting for a CPU", hue: 150, saturation: 48 },
  throttled: { label: "throttled", hue: 355, saturation: 78 },
  blocked: { label: "blocked", hue: 208, saturation: 72 },
  uninterruptible: { label: "uninterruptible", hue: 258, saturation: 62 },
  unknown: { label: "unknown", hue: 35, saturation: 12 },
};

const MATCH_COLOUR = "#f57ee6";
const CROWD_COLOUR = "#8884";
const LABEL_COLOUR = "#17191d";

/**
 * The shade follows the name, so that neighbours differ and a function always looks the same.
 * @param {Tint} tint
 * @param {string} name
 */
function colourOf({ hue, saturation }, name = "") {
  let hash = name ? 0 : 0x8080;
  for (let i = 0; i < Math.min(name.length, 40); i++) {
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1) >>> 8;
  }
  const hueShift = ((hash & 0xff) - 128) / 20;
  return `hsl(${hue + hueShift}, ${saturation}%, ${68 + (hash >> 8 & 0xff) / 21}%)`;
}

/**
 * A branch with time in several states has the colour of the longest.
 * @param {Branch} branch
 * @param {boolean} byState
 */
function branchColour(branch, byState) {
  const kind = branch.parent ? branch.frames[branch.frame].kind : "group";
  if (!byState || kind === "group") {
    return colourOf(KIND_TINTS[kind], branch.name);
  }
  const weights = branch.stateWeights;
  const longest = branch.direction.tree.states[weights.indexOf(Math.max(...weights))];
  return colourOf(STATE_TINTS[longest], branch.name);
}

/**
 * How a branch's time divides, unless it is all in one state.
 * @param {Branch} branch
 * @returns {Stripe[]}
 */
function stateStripes(branch) {
  const stripes = Object.entries(STATE_TINTS).map(([state, { hue, saturation }]) => ({
    colour: `hsl(${hue}, ${saturation}%, 52%)`,
    share: branch.stateWeights[branch.direction.tree.states.indexOf(state)] / branch.weight,
  })).filter(({ share }) => share > 0);
  return stripes.some(({ share }) => share > 0.99) ? [] : stripes;
}

/** @param {Tint} tint */
function swatch(tint) {
  const result = element("span", "swatch");
  result.style.background = colourOf(tint);
  return result;
}
