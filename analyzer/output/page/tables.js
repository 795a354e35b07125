// Tables and notes, and the table of the top functions.

const FIRST_ROWS = 15;
const GROWTH_OF_ROWS = 4;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string | Node} title
 * @property {"name" | "aside" | "number" | "share"} kind
 * @property {(row: Row) => string | Node} cell
 * @property {boolean} [isSorted]
 */

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function tableCell({ kind, cell }, row) {
  const result = element("td", kind === "aside" ? "faint" : kind, cell(row));
  if (kind === "share") {
    result.style.setProperty("--share", result.textContent);
  } else if (kind !== "number") {
    result.title = result.textContent || "";
  }
  return result;
}

/**
 * Fills a section with the first rows, and a button for more.
 * @template Row
 * @param {string} id
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
function showTable(id, columns, rows) {
  const section = byId(id);
  const limit = Number(section.dataset.limit || FIRST_ROWS);
  const head = element("tr", "", ...columns.map(({ kind, title, isSorted }) => {
    const cell = element("th", kind === "name" ? "" : kind, title);
    if (isSorted) {
      cell.setAttribute("aria-sort", "descending");
    }
    return cell;
  }));
  const body = element("tbody", "");
  for (const row of rows.slice(0, limit)) {
    body.append(element("tr", "", ...columns.map((column) => tableCell(column, row))));
  }
  const more = button("", () => {
    section.dataset.limit = String(limit * GROWTH_OF_ROWS);
    showTable(id, columns, rows);
  }, `Show more of the ${formatCount(rows.length)}`);
  more.hidden = rows.length <= limit;
  section.hidden = !rows.length;
  const table = element("table", "", element("thead", "", head), body);
  section.getElementsByClassName("rows")[0].replaceChildren(table, more);
}

/**
 * @param {string} id
 * @param {string[]} notes
 */
function showNotes(id, notes) {
  const items = [...new Set(notes)].map((note) => element("li", "", printable(note)));
  byId(id).replaceChildren(...items);
}

/**
 * @typedef {object} FunctionList
 * @property {Frame[]} frames
 * @property {{self: Float64Array, total: Float64Array}} sums By frame.
 * @property {number} whole
 * @property {boolean[] | null} matches By frame: the only ones to list.
 * @property {"self" | "total"} order
 * @property {(weight: number) => string} formatWeight
 * @property {(order: "self" | "total") => void} onOrder
 * @property {(frame: Frame) => void} onPick
 */

/** @param {FunctionList} list */
function showFunctions({ frames, sums, whole, matches, order, formatWeight, onOrder, onPick }) {
  const rows = [...frames.keys()].filter((frame) =>
    sums.total[frame] && frames[frame].kind !== "group" && (!matches || matches[frame]));
  rows.sort((a, b) => sums[order][b] - sums[order][a] || sums.total[b] - sums.total[a]);
  /** @type {(sum: "self" | "total", title: string, meaning: string) => Column<number>[]} */
  const columnsOf = (sum, title, meaning) => [{
    title: Object.assign(button("plain", () => onOrder(sum), title), { title: meaning }),
    kind: "share",
    cell: (frame) => formatShare(sums[sum][frame], whole),
    isSorted: sum === order,
  }, { title: "", kind: "number", cell: (frame) => formatWeight(sums[sum][frame]) }];
  showTable("functions", [
    ...columnsOf("self", "Self", "In the function itself"),
    ...columnsOf("total", "Total", "In the function and all that it calls"),
    {
      title: "Function",
      kind: "name",
      cell: (frame) => button("plain", () => onPick(frames[frame]), frames[frame].name),
    },
    { title: "Binary", kind: "aside", cell: (frame) => frames[frame].origin },
  ], rows);
}
