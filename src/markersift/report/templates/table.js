// Sorts and searches the table of features. Without this, the page still shows its first rows.
"use strict";
const table = document.getElementById("feature-table");
const search = document.getElementById("search");
const more = document.getElementById("more-rows");
const count = document.getElementById("row-count");
const headings = [...table.tHead.rows[table.tHead.rows.length - 1].cells];
const rows = [...table.tBodies[0].rows].map(element => {
  const cells = [...element.cells].map(cell => cell.textContent);
  return {element, cells, text: cells.join(" ").toLowerCase()};
});
const ROWS_A_STEP = 100;
let shown = rows.filter(row => !row.element.hidden).length;

function show() {
  const words = search.value.toLowerCase().split(/\s+/);
  const matching = rows.filter(row => words.every(word => row.text.includes(word)));
  const visible = matching.slice(0, shown).map(row => row.element);
  visible.forEach(element => { element.hidden = false; });
  table.tBodies[0].replaceChildren(...visible);
  count.textContent = `${visible.length} of ${matching.length} rows`;
  more.hidden = visible.length === matching.length;
}

function sortBy(heading, column) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach(other => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const number = text => parseFloat(text.replace("−", "-").replace("<", ""));
  const compare = heading.classList.contains("n")
    ? (first, second) => number(first) - number(second)
    : new Intl.Collator(undefined, {numeric: true}).compare;
  rows.sort((one, other) => {
    const first = one.cells[column];
    const second = other.cells[column];
    // Empty cells go last either way.
    return first && second ? sign * compare(first, second) : !first - !second;
  });
  show();
}

headings.forEach((heading, column) => {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading, column));
  heading.append(button);
});
table.addEventListener("mouseover", ({target}) => {
  if (target.tagName === "TD" && target.scrollWidth > target.clientWidth) target.title = target.textContent;
});
search.addEventListener("input", show);
more.addEventListener("click", () => { shown += ROWS_A_STEP; show(); });
document.getElementById("search-box").hidden = false;
show();
