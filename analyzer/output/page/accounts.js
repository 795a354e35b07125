// The cgroup tree and the neighbours.

// The tree opens as many levels as fit in the most rows, and more if that leaves too few.
const MOST_TREE_ROWS = 30;
const FEWEST_TREE_ROWS = 5;

/** @param {number} nanoseconds */
function durationOrDash(nanoseconds) {
  return nanoseconds ? formatDuration(nanoseconds) : element("span", "faint", "–");
}

class CgroupTree {
  /**
   * @param {CgroupRow[]} rows
   * @param {number} duration
   */
  constructor(rows, duration) {
    this.rows = rows;
    this.duration = duration;
    this.parents = new Set(rows.filter((row, i) => rows[i + 1] && rows[i + 1].depth > row.depth));
    const depths = rows.map((row) => row.depth).sort((a, b) => a - b);
    const levels = rows.length > MOST_TREE_ROWS
      ? Math.max(depths[MOST_TREE_ROWS], depths[FEWEST_TREE_ROWS] + 1) : Infinity;
    this.closed = new Set(rows.filter((row) => row.depth + 1 >= levels));
    byId("cgroups").dataset.limit = String(MOST_TREE_ROWS);
  }

  visibleRows() {
    let deepest = Infinity;
    return this.rows.filter((row) => {
      if (row.depth > deepest) {
        return false;
      }
      deepest = this.closed.has(row) ? row.depth : Infinity;
      return true;
    });
  }

  /** @param {CgroupRow} row */
  labelOf(row) {
    const isOpen = !this.closed.has(row);
    const flip = () => {
      this.closed[isOpen ? "add" : "delete"](row);
      this.show();
    };
    const isParent = this.parents.has(row);
    const arrow = isOpen ? "▾" : "▸";
    const label = isParent ? button("plain", flip) : element("span", "");
    label.append(element("span", "twisty", isParent ? arrow : ""), printable(row.label));
    label.style.marginLeft = `${1.4 * row.depth}em`;
    if (isParent) {
      label.setAttribute("aria-expanded", String(isOpen));
    }
    return label;
  }

  show() {
    const whole = this.rows.reduce((sum, row) => sum + (row.depth ? 0 : row.cpu), 0);
    showTable("cgroups", [
      { title: "CPU time", kind: "share", cell: (row) => formatShare(row.cpu, whole) },
      { title: "", kind: "number", cell: (row) => formatDuration(row.cpu) },
      { title: "CPUs", kind: "number", cell: (row) => (row.cpu / this.duration).toFixed(2) },
      { title: "Runnable", kind: "number", cell: (row) => durationOrDash(row.runnable) },
      { title: "Throttled", kind: "number", cell: (row) => durationOrDash(row.throttled) },
      { title: "Switches", kind: "number", cell: (row) => formatCount(row.switches) },
      { title: "Cgroup", kind: "name", cell: (row) => this.labelOf(row) },
    ], this.visibleRows());
  }
}

/** @type {Map<string, string>} */
const CULPRIT_MEANINGS = new Map([
  ["[self]", "its own threads"],
  ["[throttled]", "its CPU quota, or one above it"],
  ["[undetermined]", "a quota or a neighbour"],
  ["[idle]", "a CPU that had yet to wake up"],
]);

/** @param {number} duration */
function showAccounts(duration) {
  new CgroupTree(readSections("cgroups")[0], duration).show();
  showTable("neighbours", [
    { title: "Victim", kind: "name", cell: (row) => row.rank ? "" : printable(row.victim) },
    {
      title: "Waited",
      kind: "number",
      cell: (row) => row.rank ? "" : formatDuration(row.victimWait),
    },
    { title: "Of that", kind: "share", cell: (row) => formatShare(row.wait, row.victimWait) },
    { title: "", kind: "number", cell: (row) => formatDuration(row.wait) },
    {
      title: "Culprit",
      kind: "name",
      cell: ({ culprit }) => element("span", "", printable(culprit), " ",
                                     element("span", "faint", CULPRIT_MEANINGS.get(culprit) || "")),
    },
  ], readSections("neighbours")[0]);
  showNotes("account-notes", readSections("accountNotes")[0]);
}
