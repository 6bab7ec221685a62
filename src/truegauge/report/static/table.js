// Sorting and filtering the table of points or buoys.

const ROWS_AT_FIRST = 60;
const collator = new Intl.Collator(undefined, { numeric: true });
const listing = { sought: "", statuses: "", all: false, column: null, reverse: false };

/** The first press on a heading puts the most worrying first, and names in their natural order. */
function arrangeRows(changes) {
  const { sought, statuses, all, column, reverse } = Object.assign(listing, changes);
  const { tHead, tBodies } = byId("subjects");
  const rows = [...tBodies[0].rows];
  if (column !== null && "column" in changes) {
    for (const heading of tHead.rows[0].cells) {
      const order = (heading.dataset.first === "least") === reverse ? "descending" : "ascending";
      heading.ariaSort = heading.cellIndex === column ? order : null;
    }
    const compare = (a, b) => {
      const [one, other] = [a.cells[column], b.cells[column]];
      if (!("key" in one.dataset)) return collator.compare(one.textContent, other.textContent);
      return other.dataset.key - one.dataset.key || 0;
    };
    tBodies[0].replaceChildren(...rows.sort((a, b) => (reverse ? compare(b, a) : compare(a, b))));
  }
  let found = 0;
  for (const row of rows) {
    const named = [row.cells[0], row.cells[1]].some((cell) => folded(cell.textContent).includes(folded(sought)));
    const matches = named && (!statuses || statuses.split(" ").includes(row.dataset.status));
    found += matches;
    // Classes, which the print style ignores: paper gets every row.
    row.classList.toggle("beyond", !matches || (!all && found > ROWS_AT_FIRST));
  }
  byId("found").textContent = found < rows.length ? `${grouped(found)} of ${grouped(rows.length)}` : "";
  byId("all-rows").hidden = all || found <= ROWS_AT_FIRST;
  byId("all-rows").textContent = `Show all ${grouped(found)}`;
}

/** Bring a table that has just been put into the page to the reader's choices. */
function prepareTable() {
  for (const button of byId("subjects").tHead.querySelectorAll("button")) {
    const column = button.parentElement.cellIndex;
    button.onclick = () => arrangeRows({ column, reverse: listing.column === column && !listing.reverse });
  }
  Object.assign(byId("find"), {
    value: listing.sought,
    oninput: ({ target }) => arrangeRows({ sought: target.value }),
  });
  Object.assign(byId("only"), {
    value: listing.statuses,
    onchange: ({ target }) => arrangeRows({ statuses: target.value }),
  });
  byId("all-rows").onclick = () => arrangeRows({ all: true });
  arrangeRows(listing);
}

const rowOf = (name) => [...byId("subjects").tBodies[0].rows].find((row) => row.dataset.subject === name);
