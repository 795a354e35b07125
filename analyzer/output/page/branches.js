// The boxes of a flame graph. Only those that are drawn are ever built, so a million stacks cost
// little more than a thousand.

/**
 * A way through a StackTree. A member stands for some stacks, which have got as far as one node.
 * @typedef {object} Direction
 * @property {StackTree} tree
 * @property {Float64Array} weights Of the stacks that end at each node.
 * @property {(branch: Branch, add: AddMember) => void} step Takes each member one frame further.
 * @property {(member: number) => number} weightOf
 * @property {(member: number) => number} endOf A member's stacks end at the nodes from it to this.
 */

/** @typedef {(member: number, node: number) => void} AddMember */

/**
 * From callers to callees. A member is its node.
 * @param {StackTree} tree
 * @param {Float64Array} weights
 * @returns {Direction}
 */
function fromRoots(tree, weights) {
  const totals = tree.totals(weights);
  return {
    tree,
    weights,
    step(branch, add) {
      for (const node of branch.nodes) {
        for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
          if (totals[child]) {
            add(child, child);
          }
        }
      }
    },
    weightOf: (member) => totals[member],
    endOf: (member) => tree.end[member],
  };
}

/**
 * From callees to callers. A member is the node where one stack ends, or 0 for all of them.
 * @param {StackTree} tree
 * @param {Float64Array} weights
 * @returns {Direction}
 */
function fromLeaves(tree, weights) {
  const whole = weights.reduce((sum, weight) => sum + weight, 0);
  return {
    tree,
    weights,
    step(branch, add) {
      if (!branch.parent) {
        weights.forEach((weight, node) => node && weight && add(node, node));
        return;
      }
      branch.nodes.forEach((node, i) => {
        if (tree.parent[node]) {
          add(branch.members[i], tree.parent[node]);
        }
      });
    },
    weightOf: (member) => member ? weights[member] : whole,
    endOf: (member) => member ? member + 1 : tree.count,
  };
}

class Branch {
  depth = 0;

  /**
   * @param {Direction} direction
   * @param {Frame[]} frames
   * @param {Branch | null} parent
   * @param {number} frame
   */
  constructor(direction, frames, parent = null, frame = NO_FRAME) {
    this.direction = direction;
    this.frames = frames;
    this.parent = parent;
    this.frame = frame;
    this.depth = parent ? parent.depth + 1 : 0;
    this.members = parent ? [] : [0];
    this.nodes = parent ? [] : [0];
    this.weight = parent ? 0 : direction.weightOf(0);
    /** @type {Branch[] | null} */
    this.knownChildren = null;
    /** @type {number[] | null} */
    this.knownStateWeights = null;
  }

  get name() {
    return this.parent ? this.frames[this.frame].name : "all";
  }

  /** The heaviest first. */
  get children() {
    if (!this.knownChildren) {
      /** @type {Map<number, Branch>} */
      const byFrame = new Map();
      this.direction.step(this, (member, node) => {
        const frame = this.direction.tree.frame[node];
        let child = byFrame.get(frame);
        if (!child) {
          child = new Branch(this.direction, this.frames, this, frame);
          byFrame.set(frame, child);
        }
        child.members.push(member);
        child.nodes.push(node);
        child.weight += this.direction.weightOf(member);
      });
      this.knownChildren = [...byFrame.values()].sort((a, b) =>
        b.weight - a.weight || a.frame - b.frame);
    }
    return this.knownChildren;
  }

  /** Its weight in each of the tree's states. */
  get stateWeights() {
    if (!this.knownStateWeights) {
      const { tree, weightOf } = this.direction;
      const sums = tree.states.map(() => 0);
      const parts = this.parent ? [this] : this.children;
      for (const member of parts.flatMap((part) => part.members)) {
        sums[tree.state[member]] += weightOf(member);
      }
      this.knownStateWeights = sums;
    }
    return this.knownStateWeights;
  }

  /** The branches from the root to this one. */
  lineage() {
    const lineage = [];
    for (let /** @type {Branch | null} */ branch = this; branch; branch = branch.parent) {
      lineage.push(branch);
    }
    return lineage.reverse();
  }

  /** The frames that lead here from the root. */
  path() {
    return this.lineage().slice(1).map((branch) => branch.frame);
  }

  /**
   * Follows a path as far as it exists.
   * @param {number[]} path
   */
  follow(path) {
    /** @type {Branch} */
    let branch = this;
    for (const frame of path) {
      const next = branch.children.find((child) => child.frame === frame);
      if (!next) {
        break;
      }
      branch = next;
    }
    return branch;
  }

  /** The tree's weights, with 0 for the stacks that do not pass through here. */
  ownStacks() {
    const { weights, endOf } = this.direction;
    const own = new Float64Array(weights.length);
    for (const member of this.members) {
      for (let node = member, end = endOf(member); node < end; node++) {
        own[node] = weights[node];
      }
    }
    return own;
  }
}
