// Sorting and filtering the table of points or buoys.

const ROWS_AT_FIRST = 60;
const table = byId("subjects");
const collator = new Intl.Collator(undefined, { numeric: true });
let allRows = false;

function filterRows() {
  const sought = byId("find").value.trim().toLowerCase();
  const statuses = byId("only").value;
  const rows = [...table.tBodies[0].rows];
  let found = 0;
  for (const row of rows) {
    const text = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
    const matches = text.includes(sought) && (!statuses || statuses.split(" ").includes(row.dataset.status));
    found += matches;
    // Classes, which the print style ignores: paper gets every row.
    row.classList.toggle("beyond", !matches || (!allRows && found > ROWS_AT_FIRST));
  }
  byId("found").textContent = found < rows.length ? `${grouped(found)} of ${grouped(rows.length)}` : "";
  byId("all-rows").hidden = allRows || found <= ROWS_AT_FIRST;
  byId("all-rows").textContent = `Show all ${grouped(found)}`;
}

/** The first press puts the most worrying first, and names in their natural order. */
function sortRows(heading) {
  const column = heading.cellIndex;
  const reverse = heading.classList.contains("sorted");
  for (const other of table.tHead.rows[0].cells) {
    other.classList.remove("sorted");
    other.ariaSort = null;
  }
  heading.classList.toggle("sorted", !reverse);
  heading.ariaSort = (heading.dataset.first === "least") === reverse ? "descending" : "ascending";
  const compare = column
    ? (a, b) => b.cells[column].dataset.key - a.cells[column].dataset.key || 0
    : (a, b) => collator.compare(a.cells[0].textContent, b.cells[0].textContent);
  const rows = [...table.tBodies[0].rows].sort((a, b) => (reverse ? compare(b, a) : compare(a, b)));
  table.tBodies[0].replaceChildren(...rows);
  filterRows();
}

for (const button of table.tHead.querySelectorAll("button")) button.onclick = () => sortRows(button.parentElement);
byId("find").oninput = byId("only").onchange = filterRows;
byId("all-rows").onclick = () => {
  allRows = true;
  filterRows();
};
filterRows();
