// The stacks of a profile as a tree in flat arrays, and the sums that are made over them.
//
// Node 0 is the root. A node comes right before its descendants, so they are a range of numbers.
// Each group has nodes of its own: siblings may have the same frame, and a Branch merges them.

const NO_FRAME = -1;

/**
 * @param {Group} group
 * @param {(weight: number, kept: number, from: number, to: number) => void} visit
 */
function forEachStack({ stacks }, visit) {
  for (let at = 0; at < stacks.length; at += 3 + stacks[at + 2]) {
    visit(stacks[at], stacks[at + 1], at + 3, at + 3 + stacks[at + 2]);
  }
}

class StackTree {
  /** @param {Group[]} groups */
  constructor(groups) {
    let count = 1;
    for (const group of groups) {
      count += 1 + group.levels.length;
      forEachStack(group, (weight, kept, from, to) => {
        count += to - from;
      });
    }
    this.states = [...new Set(groups.map((group) => group.state))];
    this.count = 1;
    this.parent = new Int32Array(count);
    this.frame = new Int32Array(count).fill(NO_FRAME);
    this.state = new Uint8Array(count);
    /** The weight of the stacks that end at each node. */
    this.weights = new Float64Array(count);
    /** The first node after each node's descendants. */
    this.end = new Int32Array(count).fill(1);
    groups.forEach((group) => this.addGroup(group));
    for (let node = this.count - 1; node > 0; node--) {
      this.end[node] = Math.max(this.end[node], node + 1);
      this.end[this.parent[node]] = Math.max(this.end[this.parent[node]], this.end[node]);
    }
  }

  /** @param {Group} group */
  addGroup(group) {
    const state = this.states.indexOf(group.state);
    const addNode = (/** @type {number} */ parent, /** @type {number} */ frame) => {
      this.parent[this.count] = parent;
      this.frame[this.count] = frame;
      this.state[this.count] = state;
      return this.count++;
    };
    const path = [group.levels.reduce(addNode, 0)];
    forEachStack(group, (weight, kept, from, to) => {
      let depth = kept;
      for (let at = from; at < to; at++, depth++) {
        path[depth + 1] = addNode(path[depth], group.stacks[at]);
      }
      this.weights[path[depth]] += weight;
    });
  }

  /**
   * The weights, with 0 for stacks in other states than these.
   * @param {string[]} states
   */
  weightsIn(states) {
    const counts = this.states.map((state) => states.includes(state));
    return this.weights.map((weight, node) => counts[this.state[node]] ? weight : 0);
  }

  /**
   * Each node's weight together with that of its descendants.
   * @param {Float64Array} weights
   */
  totals(weights) {
    const totals = weights.slice();
    for (let node = this.count - 1; node > 0; node--) {
      totals[this.parent[node]] += totals[node];
    }
    return totals;
  }

  /**
   * By frame: the weight of the stacks that end there, and of all that have it, each counted once
   * however it recurses.
   * @param {Float64Array} weights
   * @param {number} frameCount
   */
  sumByFrame(weights, frameCount) {
    const totals = this.totals(weights);
    const sums = { self: new Float64Array(frameCount), total: new Float64Array(frameCount) };
    const countedUntil = new Int32Array(frameCount);
    for (let node = 1; node < this.count; node = totals[node] ? node + 1 : this.end[node]) {
      const frame = this.frame[node];
      sums.self[frame] += weights[node];
      if (node >= countedUntil[frame]) {
        sums.total[frame] += totals[node];
        countedUntil[frame] = this.end[node];
      }
    }
    return sums;
  }

  /**
   * The weight of the stacks that have any of these frames.
   * @param {Float64Array} weights
   * @param {boolean[]} matches By frame.
   */
  sumMatching(weights, matches) {
    const totals = this.totals(weights);
    let sum = 0;
    for (let node = 1; node < this.count;) {
      const isMatch = matches[this.frame[node]];
      sum += isMatch ? totals[node] : 0;
      node = isMatch ? this.end[node] : node + 1;
    }
    return sum;
  }
}
