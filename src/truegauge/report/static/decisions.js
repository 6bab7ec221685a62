// Decisions made in the page, and the CSV that `truegauge review import` takes.

const decisions = new Map();
let unsaved = false;

const keyOf = (subject, finding) => `${subject.number}/${finding.row}`;

const valueOf = (finding) => finding.value ?? finding.lat;

/** A blank has no value to decide on, and what was not evaluated has no verdict to overrule. */
function isDecidable(subject, finding) {
  // Nor can the file tell apart two fixes with one time and one latitude.
  const isTwin = (other) =>
    other.row !== finding.row && other.start === finding.start && valueOf(other) === valueOf(finding);
  return [1, 3, 4].includes(finding.flag) && valueOf(finding) !== "" && !subject.findings.some(isTwin);
}

function setDecision(subject, finding, decision) {
  if (decision) decisions.set(keyOf(subject, finding), { subject, finding, ...decision });
  else decisions.delete(keyOf(subject, finding));
  unsaved = decisions.size > 0;
  showUnsaved();
}

function showUnsaved() {
  const count = `${decisions.size} ${decisions.size === 1 ? "decision" : "decisions"}`;
  byId("unsaved").hidden = !decisions.size;
  byId("unsaved-count").textContent = unsaved ? `${count} not saved.` : `${count} saved.`;
  const decided = new Set(
    [...decisions.values()].map(({ subject, finding }) => addressOf(subject.number, finding.reason, finding.end)),
  );
  for (const item of document.querySelectorAll("a.item")) item.classList.toggle("decided", decided.has(item.hash));
}

/** ISO 8601 with the site's offset, to the microsecond. */
function isoTime(wall, offset) {
  if (offset % 60) return isoTime(wall - offset * 1e6, 0); // old local mean times have no ISO offset
  const fraction = ((wall % 1e6) + 1e6) % 1e6;
  const seconds = new Date((wall - fraction) / 1000).toISOString().slice(0, 19);
  const zone = (offset < 0 ? "-" : "+") + new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);
  return seconds + (fraction ? `.${String(fraction).padStart(6, "0")}` : "") + zone;
}

/** Quoted, and with the apostrophe that keeps a spreadsheet from running it as a formula. */
const textCell = (text) => `"${text.replace(/^(?='*[-=+@])/, "'").replaceAll('"', '""')}"`;

function decisionsAsCsv() {
  const rows = [...decisions.values()].flatMap(({ subject, finding, decision, who, why }) => {
    const value = Number(valueOf(finding));
    return (finding.parts ? spansIn(finding.parts) : [finding]).map((span) => [
      textCell(subject.name),
      isoTime(span.start, span.startOffset),
      isoTime(span.end, span.endOffset),
      decision,
      textCell(who),
      textCell(why),
      finding.flag,
      finding.shared && Number.isFinite(value) ? value : "", // which of the values at one time is meant
      report.run,
    ]);
  });
  const heading = [report.name, "start", "end", "decision", "who", "why", "flag", "value", "run"];
  // The byte-order mark tells Excel that this is UTF-8.
  return `\ufeff${[heading, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}

byId("save").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([decisionsAsCsv()], { type: "text/csv" }));
  element("a", { href, download: "decisions.csv" }).click();
  unsaved = false;
  showUnsaved();
});

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
