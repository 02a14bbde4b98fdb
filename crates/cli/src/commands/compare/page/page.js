// Sorts and filters the table of functions, and shows a function's code. All text goes in as text.

/** @typedef {string | [string, string, boolean]} Row */
/** @typedef {{ title: string, rows: Row[], llvm: string | null }} Part */
/** @typedef {{ facts: [string, string][], parts: Part[] }} Code */

/** The unchanged lines that stay on each side of a change. */
const CONTEXT = 4;

const table = /** @type {HTMLTableElement} */ (document.getElementById("functions"));
const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const kind = /** @type {HTMLSelectElement} */ (document.getElementById("kind"));
const shown = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));
const body = table.tBodies[0];
const headings = [...table.rows[0].cells];
const rows = [...body.rows];
/** @type {Map<HTMLTableRowElement, HTMLElement>} The code below each function that is open. */
const opened = new Map();

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 * @param {string} [className]
 * @returns {HTMLElement}
 */
function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  for (const child of children) made.append(child);
  return made;
}

/** @returns {void} */
function filter() {
  const wanted = search.value.trim().toLowerCase();
  for (const row of rows) {
    const { change, verdict, rules = "" } = row.dataset;
    const isNamed = (row.cells[0].textContent ?? "").toLowerCase().includes(wanted);
    row.hidden = !(["", change, verdict].includes(kind.value) && (isNamed || rules.split(" ").includes(wanted)));
    opened.get(row)?.toggleAttribute("hidden", row.hidden);
  }
  shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

/**
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = sign === 1 ? "ascending" : "descending";
  const isText = column === 0 || column === headings.length - 1;
  const keyed = rows.map((row) => ({ row, text: row.cells[column].textContent ?? "" }));
  /** @type {(text: string) => number} */
  const number = (text) => Number.parseFloat(text) || 0;
  keyed.sort((a, b) => sign * (isText ? a.text.localeCompare(b.text) : number(a.text) - number(b.text)));
  // Moving thousands of rows is quick only while they are out of the page.
  body.replaceChildren();
  for (const { row } of keyed) body.append(row, opened.get(row) ?? "");
}

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function line(row) {
  const [stock, ours, changed] = typeof row === "string" ? [row, row, false] : row;
  return element("tr", [element("td", [stock]), element("td", [ours])], changed ? "changed" : "");
}

/**
 * A run of lines in which only names differ, with its middle behind a button.
 * @param {Row[]} run
 * @returns {HTMLElement[]}
 */
function folded(run) {
  if (run.length <= 5 * CONTEXT) return run.map(line);
  const hidden = run.slice(CONTEXT, -CONTEXT);
  const button = element("button", [`Show ${hidden.length} lines that are alike`]);
  const fold = element("tr", [Object.assign(element("td", [button]), { colSpan: 2 })], "fold");
  button.addEventListener("click", () => {
    for (const row of hidden) fold.before(line(row));
    fold.remove();
  });
  return [...run.slice(0, CONTEXT).map(line), fold, ...run.slice(-CONTEXT).map(line)];
}

/**
 * @param {Part} part
 * @returns {HTMLElement[]}
 */
function sideBySide({ title, rows, llvm }) {
  const lines = element("table", [element("tr", [element("th", ["stock"]), element("th", ["shiftfold"])])]);
  /** @type {Row[]} */
  let alike = [];
  for (const row of rows) {
    if (typeof row === "string" || !row[2]) {
      alike.push(row);
    } else {
      lines.append(...folded(alike), line(row));
      alike = [];
    }
  }
  lines.append(...folded(alike));
  const third = llvm === null ? [] : [element("pre", [element("b", ["LLVM\n"]), llvm])];
  return [element("h3", [title]), element("div", [lines, ...third], "sides")];
}

/**
 * @param {string} packed
 * @returns {Promise<Code>}
 */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * @param {HTMLTableRowElement} row
 * @returns {Promise<void>}
 */
async function toggle(row) {
  const open = opened.get(row);
  row.querySelector("button")?.setAttribute("aria-expanded", String(!open));
  if (open) {
    open.remove();
    opened.delete(row);
    return;
  }
  const cell = Object.assign(element("td", []), { colSpan: headings.length });
  const below = element("tr", [cell], "code");
  opened.set(row, below);
  row.after(below);
  const { facts, parts } = await unpack(row.dataset.code ?? "");
  cell.append(...facts.map(([label, text]) => element("p", [element("b", [`${label}: `]), text])));
  cell.append(...parts.flatMap(sideBySide));
}

for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
for (const row of rows) row.addEventListener("click", () => toggle(row));
for (const rule of document.querySelectorAll("#rules button")) {
  rule.addEventListener("click", () => {
    search.value = rule.textContent ?? "";
    filter();
  });
}
search.addEventListener("input", filter);
kind.addEventListener("change", filter);
filter();
