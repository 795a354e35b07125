// Ties the controls to the graph and the tables.

/**
 * One position of the switch between on-CPU, off-CPU and wall time.
 * @typedef {object} Measure
 * @property {string} id
 * @property {string} title
 * @property {Profile} profile
 * @property {string[]} states Those of the profile that it counts.
 */

/** @param {Profile[]} profiles */
function listMeasures(profiles) {
  const eventCount = profiles.filter((profile) => !profile.hasStates).length;
  return profiles.flatMap(/** @returns {Measure[]} */ (profile) => {
    if (!profile.hasStates) {
      const title = profile.isTime && eventCount === 1 ? "On-CPU" : printable(profile.event);
      return [{ id: profile.event, title, profile, states: [""] }];
    }
    const present = new Set(profile.groups.map((group) => group.state));
    const states = Object.keys(STATE_TINTS).filter((state) => present.has(state));
    const waits = states.filter((state) => state !== "running" && state !== "unknown");
    return [
      { id: "off-cpu", title: "Off-CPU", profile, states: waits },
      { id: "wall", title: "Wall", profile, states },
    ];
  });
}

/** @param {string} text */
function literalPattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * A search is a regular expression, and also matches as plain text, so that a pasted C++ name is
 * found. Case matters only if it has a capital.
 * @param {string} search
 * @param {Frame[]} frames
 */
function findFrames(search, frames) {
  const flags = search === search.toLowerCase() ? "i" : "";
  const patterns = [new RegExp(literalPattern(search), flags)];
  try {
    patterns.push(new RegExp(search, flags));
  } catch {
    // The plain text is left.
  }
  return frames.map(({ name }) => patterns.some((pattern) => pattern.test(name)));
}

/** @param {Overview} overview */
function showHeader({ start, duration }) {
  const [traces] = readSections("traces");
  const distinct = (/** @type {keyof Trace} */ key) =>
    [...new Set(traces.map((trace) => trace[key]))].filter(Boolean).join(", ");
  const title = printable(traces.length > 2 ? `${traces.length} traces` : distinct("name"));
  const facts = printable([
    formatDuration(duration) + (traces.length > 1 ? " in all" : ""),
    start && new Date(start * 1000).toISOString().replace(/T(.{8}).*/, " $1 UTC"),
    distinct("hostname"),
    distinct("kernel") && `Linux ${distinct("kernel")}`,
    distinct("command"),
  ].filter(Boolean).join(" · "));
  document.title = `${title} · cgtrace`;
  byId("title").textContent = title;
  byId("facts").textContent = byId("facts").title = facts;
}

class App {
  constructor() {
    this.overview = readSections("overview")[0][0];
    /** @type {Frame[]} */
    this.frames = readSections("frames")[0].map(([name, origin, kind]) =>
      ({ name: printable(name), origin: printable(origin), kind }));
    this.notes = readSections("notes").flat();
    this.measures = listMeasures(readSections("profile"));
    this.measure = this.measures[0];
    /** @type {Map<Profile, StackTree>} */
    this.trees = new Map();
    /** @type {{key: string, branch: Branch} | null} */
    this.knownRoot = null;
    this.view = readAddress();
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.graph = new FlameGraph((branch) => this.change({ zoom: branch.path() }),
                                (branch) => this.describe(branch));
    showHeader(this.overview);
    byId("measures").append(...this.measures.map(({ id, title }) =>
      button("", () => this.change({ measure: id, hidden: [] }), title)));
    showAccounts(this.overview.duration);
    this.listen();
    this.render();
  }

  listen() {
    const invert = () => this.change({ inverted: !this.view.inverted, zoom: [] });
    byId("invert").addEventListener("click", invert);
    byId("reset").addEventListener("click", () => this.change({ zoom: [] }));
    this.search.addEventListener("input", () => this.change({ search: this.search.value }, false));
    window.addEventListener("popstate", () => {
      this.view = readAddress();
      this.render();
    });
    window.addEventListener("keydown", (event) => {
      const isShortcut =
        event.target !== this.search && !event.ctrlKey && !event.metaKey && !event.altKey;
      if (event.key === "Escape") {
        this.search.blur();
        this.change(this.view.search ? { search: "" } : { zoom: [] });
      } else if (isShortcut && event.key === "/") {
        event.preventDefault();
        this.search.focus();
        this.search.select();
      } else if (isShortcut && event.key === "i") {
        invert();
      }
    });
  }

  /** @param {Partial<View>} changes */
  change(changes, isStep = true) {
    this.view = { ...this.view, ...changes };
    writeAddress(this.view, isStep);
    this.render();
  }

  /** The root of the graph for the current measure, states and direction. */
  root() {
    const { profile, id } = this.measure;
    const states = this.measure.states.filter((state) => !this.view.hidden.includes(state));
    const key = JSON.stringify([id, states, this.view.inverted]);
    if (!this.knownRoot || this.knownRoot.key !== key) {
      const tree = this.trees.get(profile) || new StackTree(profile.groups);
      this.trees.set(profile, tree);
      const direction = (this.view.inverted ? fromLeaves : fromRoots)(tree, tree.weightsIn(states));
      this.knownRoot = { key, branch: new Branch(direction, this.frames) };
    }
    return this.knownRoot.branch;
  }

  /** @param {number} weight */
  formatWeight(weight) {
    return this.measure.profile.isTime ? formatDuration(weight) : formatCount(weight);
  }

  render() {
    const { view, frames } = this;
    const wanted = view.measure || this.overview.opensAt;
    this.measure = this.measures.find(({ id }) => id === wanted) || this.measures[0];
    const { profile } = this.measure;
    const zoom = this.root().follow(view.zoom);
    const { tree } = zoom.direction;
    const stacks = zoom.ownStacks();
    const matches = view.search ? findFrames(view.search, frames) : null;
    const sums = tree.sumByFrame(stacks, frames.length);

    this.showControls(zoom);
    byId("matches").textContent =
      matches && `${formatShare(tree.sumMatching(stacks, matches), zoom.weight)} matched`;
    byId("totals").textContent = this.describeTotals();
    this.showLegend(sums.total);
    showNotes("notes", [...this.notes, ...profile.notes]);
    byId("scope").textContent =
      zoom.parent && `in the ${this.formatWeight(zoom.weight)} that pass through ${zoom.name}`;
    showFunctions({
      frames,
      sums,
      whole: zoom.weight,
      matches,
      order: view.order,
      formatWeight: (weight) => this.formatWeight(weight),
      onOrder: (order) => this.change({ order }, false),
      onPick: ({ name }) => {
        const search = `^${literalPattern(name)}$`;
        this.change({ search: search === view.search ? "" : search });
      },
    });
    this.graph.show({
      zoom,
      hangs: view.inverted,
      colourOf: (branch) =>
        matches && matches[branch.frame] ? MATCH_COLOUR : branchColour(branch, profile.hasStates),
      stripesOf: stateStripes,
    });
  }

  /** @param {Branch} zoom */
  showControls(zoom) {
    byId("measures").querySelectorAll("button").forEach((choice, i) =>
      pressed(choice, this.measures[i] === this.measure));
    pressed(byId("invert"), this.view.inverted);
    byId("reset").toggleAttribute("disabled", !zoom.parent);
    if (this.search.value !== this.view.search) {
      this.search.value = this.view.search;
    }
  }

  describeTotals() {
    const { event, isTime, hasStates, samples, kept, all, idle } = this.measure.profile;
    const total = this.formatWeight(this.root().weight) + (isTime ? "" : " events");
    const noun = samples === 1 ? "sample" : "samples";
    const whole = hasStates ? "the wall time" : "all";
    return [
      hasStates ? `${total}, summed over threads`
        : `${total} of ${printable(event)} in ${formatCount(samples)} ${noun}`,
      idle ? `idle, and left out: ${formatShare(idle, idle + all)}` : "",
      kept === all ? "" : `the filters keep ${formatShare(kept, all)} of ${whole}`,
    ].filter(Boolean).join(" · ");
  }

  /** @param {Float64Array} weights By frame. */
  showLegend(weights) {
    const { hidden } = this.view;
    const kinds = new Set(this.frames.filter((_, frame) => weights[frame]).map(({ kind }) => kind));
    const ofKinds = Object.entries(KIND_TINTS)
      .filter(([kind, { label }]) => label && kinds.has(/** @type {FrameKind} */ (kind)))
      .map(([, tint]) => element("span", "", swatch(tint), tint.label));
    const ofStates = this.measure.states.filter(Boolean).map((state) => {
      const others = hidden.filter((other) => other !== state);
      const isShown = others.length === hidden.length;
      const flip = () => this.change({ hidden: isShown ? [...others, state] : others });
      const toggle = button("plain", flip, swatch(STATE_TINTS[state]), STATE_TINTS[state].label);
      toggle.title = isShown ? "Leave this state out" : "Count this state";
      return pressed(toggle, isShown);
    });
    byId("legend").replaceChildren(...this.measure.profile.hasStates ? ofStates : ofKinds);
  }

  /** @param {Branch} branch */
  describe(branch) {
    const { parent, weight } = branch;
    const shares = [this.formatWeight(weight), `${formatShare(weight, this.root().weight)} of all`];
    if (parent && parent.parent) {
      shares.push(`${formatShare(weight, parent.weight)} of its parent`);
    }
    const lines = [
      element("div", "name", branch.name),
      element("div", "faint", parent ? this.frames[branch.frame].origin : ""),
      element("div", "", shares.join(" · ")),
    ];
    branch.direction.tree.states.forEach((state, i) => {
      if (state && branch.stateWeights[i]) {
        const tint = STATE_TINTS[state];
        const time = formatDuration(branch.stateWeights[i]);
        lines.push(element("div", "", swatch(tint), `${time} ${tint.label}`));
      }
    });
    return lines;
  }
}

const app = new App();
