// Deciding. The server stores a decision at once; the offline page keeps them for `truegauge review import`.

const DONE = { accept: "Accepted", reject: "Rejected", acknowledge: "Acknowledged", correct: "Corrected" };
/** What is decided but not in the archive yet, by the address of what it is about. */
const waiting = new Map();
let unsaved = false;

/** ISO 8601, to the microsecond, with the site's offset if that is known. */
function isoTime(wall, offset) {
  if (offset % 60) return isoTime(wall - offset * 1e6, 0); // old local mean times have no ISO offset
  const fraction = ((wall % 1e6) + 1e6) % 1e6;
  const seconds = new Date((wall - fraction) / 1000).toISOString().slice(0, 19);
  const time = seconds + (fraction ? `.${String(fraction).padStart(6, "0")}` : "");
  if (offset === undefined) return time;
  return time + (offset < 0 ? "-" : "+") + new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);
}

/** What a decision is about, as the person saw it. */
function targetOf(subject, focus) {
  if (focus.number) return { matter: focus.number, revision: focus.revision };
  const { start, end } = byId("decide").elements;
  const about = { name: subject.name, seen_in: report.run };
  if (!focus.flag) return { ...about, start: start.value.trim(), end: end.value.trim() };
  const value = Number(focus.value ?? focus.lat);
  const which = focus.shared && Number.isFinite(value) ? { value } : {}; // of the values at one time
  const span = { start: isoTime(focus.start, focus.startOffset), end: isoTime(focus.end, focus.endOffset) };
  return { ...about, ...span, flag: focus.flag, ...which };
}

/** A blank has no value to decide on, and an event that is no matter has nothing to settle. */
function actionsOn(focus) {
  if (focus.number) {
    if (focus.state === "closed") return [];
    const known = focus.state === "open" && (focus.lasting || !focus.readings) ? ["acknowledge"] : [];
    const standing = focus.state === "open" ? null : focus.decision?.action;
    return [...(focus.readings ? ["accept", "reject"] : []), ...known].filter((action) => action !== standing);
  }
  return focus.event || focus.flag === 9 || (focus.value ?? focus.lat) === "" ? [] : ["accept", "reject"];
}

async function decide(request, address) {
  if (served) return send(request, address);
  if (request) waiting.set(address, request);
  else waiting.delete(address);
  unsaved = waiting.size > 0;
  showWaiting();
  await route();
}

function showWaiting() {
  const count = `${waiting.size} ${waiting.size === 1 ? "decision" : "decisions"}`;
  byId("unsaved").hidden = served || !waiting.size;
  byId("unsaved-count").textContent = unsaved ? `${count} not saved.` : `${count} saved.`;
  for (const item of document.querySelectorAll("a.item")) item.classList.toggle("decided", waiting.has(item.hash));
}

function undoButton(decision) {
  const { who, why } = byId("decide").elements;
  const onclick = () =>
    decide({ action: "undo", undoes: decision.number, who: who.value.trim(), why: why.value.trim() || "Taken back" });
  return element("button", { className: "on-screen", onclick, ariaLabel: `Undo decision ${decision.number}` }, "Undo");
}

function showDecided(focus) {
  const [held, stored] = [waiting.get(focus.address), focus.decision];
  const made = held ?? stored;
  byId("decided").hidden = !made;
  if (!made) return;
  const parts = [`${DONE[made.action]} by ${made.who}${made.when ? ` on ${made.when}` : ""}: ${made.why}`, " "];
  if (held && served) parts.push(element("em", {}, "It will be stored when the run has ended."));
  else if (held) parts.push(element("button", { onclick: () => decide(null, focus.address) }, "Take back"));
  else if (served) parts.push(undoButton(stored));
  byId("decided").replaceChildren(...parts);
}

/** Fill in the correction that would remove a step or a drift, or else the chosen time. */
function offerCorrection(subject, focus) {
  const { offer } = focus;
  byId("command").hidden = served || !offer;
  byId("command").lastChild.textContent = offer?.command ?? "";
  const details = byId("correction");
  Object.assign(details, { hidden: !(served && report.kind === "dam" && subject.series), open: Boolean(offer) });
  const { from, to, change, amount } = byId("decide").elements;
  from.value = offer?.start ?? isoTime(focus.start).replace("T", " ");
  to.value = offer
    ? (offer.end ?? "")
    : focus.lasting || focus.end === focus.start
      ? ""
      : isoTime(focus.end).replace("T", " ");
  change.value = offer?.change ?? "offset";
  amount.value = offer?.amount ?? "";
  return () => ({
    name: subject.name,
    start: from.value.trim(),
    end: to.value.trim() || null,
    [change.value]: amount.value,
    ...(offer && { matter: focus.number, revision: focus.revision, hold: offer.hold && change.value === "drift" }),
  });
}

function offerDecision(subject, focus) {
  const form = byId("decide");
  const { who, why, start, end } = form.elements;
  const actions = waiting.has(focus.address) ? [] : actionsOn(focus);
  if (form.dataset.address !== focus.address) why.value = "";
  Object.assign(form.dataset, { address: focus.address, begun: "" });
  form.oninput = () => (form.dataset.begun = "yes");
  who.value ||= report.who ?? "";
  [start.value, end.value] = [focus.start, focus.end].map((time) => isoTime(time).replace("T", " "));
  byId("span").hidden = Boolean(focus.reason);
  for (const button of byId("actions").children) button.hidden = !actions.includes(button.value);
  const correction = offerCorrection(subject, focus);
  form.hidden = !actions.length && byId("correction").hidden;
  choose(null);
  showDecided(focus);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const action = event.submitter.value;
    if (!action || form.inert) return;
    const target = action === "correct" ? correction() : targetOf(subject, focus);
    form.inert = true;
    try {
      await decide({ action, who: who.value.trim(), why: why.value.trim(), ...target }, focus.address);
    } finally {
      form.inert = false;
    }
  };
}

/** Make Enter press the button of an action. Until one is chosen, Enter decides nothing. */
function choose(action) {
  const buttons = [...byId("actions").children];
  const chosen = buttons.find(({ value, hidden }) => value === action && !hidden);
  for (const button of buttons) button.classList.toggle("primary", button === chosen);
  byId("chosen").value = chosen?.value ?? "";
  const { who, why } = byId("decide").elements;
  if (chosen) (who.value.trim() ? why : who).focus();
}

byId("correction").addEventListener("focusin", () => choose(null));

/** Quoted, and with the apostrophe that keeps a spreadsheet from running it as a formula. */
const textCell = (text = "") => `"${text.replace(/^(?='*[-=+@])/, "'").replaceAll('"', '""')}"`;

function decisionsAsCsv() {
  const rows = [...waiting.values()].map(({ name, start, end, action, who, why, flag, value, seen_in, ...about }) => {
    const span = [start, end].map(textCell);
    return [
      textCell(name),
      ...span,
      action,
      textCell(who),
      textCell(why),
      flag,
      value,
      seen_in,
      about.matter,
      about.revision,
    ];
  });
  const heading = [report.name, "start", "end", "decision", "who", "why", "flag", "value", "run", "matter", "revision"];
  // The byte-order mark tells Excel that this is UTF-8.
  return `\ufeff${[heading, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}

byId("save").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([decisionsAsCsv()], { type: "text/csv" }));
  element("a", { href, download: "decisions.csv" }).click();
  unsaved = false;
  showWaiting();
});

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
