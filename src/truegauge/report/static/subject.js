// The view of one point or buoy: its figures, events, flags and decisions.

const PAGE = 15;
/** The matters in the order in which the reader set out through them, though deciding changes the list. */
const walk = new Map();

const overlaps = (one, other) => one.start <= other.end && other.start <= one.end;
const mattersOf = (name) => report.matters.filter(({ parts }) => parts.some((part) => part.name === name));
const eventAddress = (subject, event) => addressOf(subject.name, "event", event.reason, event.start, event.end);

/** Readings that await review are decided with their matter, unless another reading shares their time. */
function findingAddress(subject, finding) {
  const holds = ({ parts }) =>
    parts.some((part) => part.name === subject.name && part.reason === finding.reason && overlaps(part, finding));
  const matter = finding.flag === 3 && !finding.shared && mattersOf(subject.name).find(holds);
  return matter ? addressOf(subject.name, "matter", matter.number) : readingsAddress(subject.name, finding);
}

/** A matter can be about several points or buoys. Each one's view has its own sentence, dates and size. */
function seenFrom(subject, matter) {
  const own = matter.parts.filter(({ name }) => name === subject.name);
  const isTold = ({ explanation }) => explanation === matter.explanation;
  const events = own.filter(({ facts }) => facts);
  const part = events.find(isTold) ?? own.find(isTold) ?? events[0] ?? own[0];
  if (!part) return null;
  // An event's readings are its own; only other findings are told beside it.
  const isWithin = (run) =>
    !run.facts && matter.parts.some((each) => each.facts && each.name === run.name && overlaps(each, run));
  const others = matter.parts.filter((each) => each !== part && !isWithin(each));
  // Without an event, the sentence is that of one reading, whose numbers then go with it.
  const away = ({ corrected, expected }) => (expected == null ? 0 : Math.abs(corrected - expected));
  const hasSentence = (finding) => finding.explanation === part.explanation && overlaps(finding, part);
  const finding = part.facts
    ? null
    : subject.flags
        .filter(hasSentence)
        .sort((a, b) => away(a) - away(b))
        .at(-1);
  const offer = subject.offers?.[matter.number];
  return {
    ...matter,
    ...part,
    lasting: matter.lasting,
    going: part.lasting,
    others,
    finding,
    offer,
    address: matterAddress(matter),
  };
}

/** What the rest of an address names: a matter, an event, or the readings between two times. */
function focusOf(subject, [type, key, ...rest]) {
  if (type === "matter") {
    const matter = report.matters.find(({ number }) => number === Number(key));
    return matter && seenFrom(subject, matter);
  }
  if (type === "event") {
    const event = subject.events.find((each) => eventAddress(subject, each) === location.hash);
    return event && { ...event, going: event.lasting, event: true, address: location.hash };
  }
  if (type !== "readings") return null;
  const span = { start: Number(key), end: Number(rest[0]), address: location.hash };
  const finding = subject.flags.find((each) => readingsAddress(subject.name, each) === location.hash);
  const decision = subject.decisions.find(
    ({ action, start, end }) => action !== "correct" && start === span.start && end === span.end,
  );
  return { ...finding, ...span, finding, decision };
}

/** Fill a table with a page of rows, and offer the rest. */
function listRows(id, rows, makeRow, pages, showMore) {
  const section = byId(id);
  const shown = rows.slice(0, PAGE * pages);
  section.hidden = !rows.length;
  section.querySelector("tbody").replaceChildren(...shown.map(makeRow));
  const more = section.querySelector(".more");
  more.hidden = shown.length === rows.length;
  more.firstChild.textContent = `${shown.length} of ${grouped(rows.length)}. `;
  more.lastChild.onclick = showMore;
}

function listRecords(subject) {
  const view = viewOf(subject.name);
  const change = (changes) => listRecords(subject, Object.assign(view, changes));
  const list = (id, rows, makeRow) => listRows(id, rows, makeRow, view.pages, () => change({ pages: 4 * view.pages }));
  const cell = (className, ...parts) => element("td", { className }, ...parts);
  const row = (href, label, ...cells) =>
    element(
      "tr",
      { className: href === location.hash ? "chosen" : "" },
      cell("", element("a", { href }, label)),
      ...cells,
    );

  list("own-matters", mattersOf(subject.name), (matter) => {
    const cells = [
      cell("", words(matter.reason)),
      cell("", words(matter.state)),
      cell("prose minor", matter.explanation),
    ];
    return row(addressOf(subject.name, "matter", matter.number), matter.number, cell("", during(matter)), ...cells);
  });
  list("own-events", subject.events, (event) => {
    const cells = [
      cell("", words(event.reason)),
      cell("figure", event.facts.Size ?? ""),
      cell("prose minor", event.explanation),
    ];
    return row(eventAddress(subject, event), event.lasting ? `Since ${clock(event.start)}` : during(event), ...cells);
  });
  list("own-decisions", subject.decisions, (made) => {
    const what = cell("", DONE[made.action], made.change ? `: ${made.change}` : "");
    const cells = [what, cell("", made.who), cell("prose", made.why), cell("", served ? undoButton(made) : "")];
    const span = made.end === null ? `From ${clock(made.start)}` : during(made);
    return element("tr", {}, cell("", span), ...cells);
  });

  const order = [3, 4, 2, 9, 1];
  const withFlag = (flag) => subject.flags.filter((finding) => finding.flag === flag).reverse();
  const choices = [null, ...order.filter((flag) => withFlag(flag).length)];
  const chosen = choices.includes(view.flag) ? view.flag : null;
  const buttons = choices.map((flag) => {
    const count = (flag ? withFlag(flag) : subject.flags).reduce((sum, { readings }) => sum + readings, 0);
    const onclick = () => {
      change({ flag, pages: 1 });
      byId("flag-choice").querySelector("[aria-pressed=true]").focus();
    };
    const label = `${FLAGS[flag] ?? "All"} (${grouped(count)})`;
    return element("button", { ariaPressed: String(flag === chosen), onclick }, label);
  });
  byId("flag-choice").replaceChildren(...(choices.length > 2 ? buttons : []));
  list("findings", (chosen ? [chosen] : order).flatMap(withFlag), (finding) => {
    const href = findingAddress(subject, finding);
    const made = waiting.get(href);
    return row(
      href,
      during(finding),
      cell("", flagLabel(finding.flag), made ? ` (${DONE[made.action].toLowerCase()} in this page)` : ""),
      cell("", words(finding.reason)),
      cell("figure minor", grouped(finding.readings)),
      cell("prose minor", finding.explanation),
    );
  });
}

const planCaption = ({ layout: { meta } }) => [
  element("strong", {}, `${meta.title}.`),
  ` In metres from ${meta.origin}. Darker squares hold more fixes.`,
];

/** A ring around the last fix of what is shown, if the plan has it. */
function ringed(plan, focus) {
  const time = focus && shortened(stamp(focus.end / 1000));
  const trace = plan.data.find(({ customdata }) => customdata?.includes(time));
  if (!trace) return plan;
  const at = trace.customdata.indexOf(time);
  const marker = { symbol: "circle-open", size: 20, color: report.template.layout.font.color };
  const ring = { x: [trace.x[at]], y: [trace.y[at]], mode: "markers", name: "Chosen", hoverinfo: "skip", marker };
  return { ...plan, data: [...plan.data, ring] };
}

function showFigures(subject, focus) {
  for (const id of ["plans", "stages", "own-stations"]) clear(byId(id));
  for (const plan of subject.plans ?? [])
    letChoose(addFigure(byId("plans"), planCaption(plan), ringed(plan, focus), "plan"), subject);
  for (const { title, about, figure } of subject.figures ?? []) {
    const plot = element("div", { className: "plot stage", role: "group", ariaLabel: `Plot: ${title}` });
    const caption = element("figcaption", {}, element("strong", {}, `${title}.`), ` ${about}`);
    byId("stages").append(element("figure", {}, caption, plot));
    letChoose(draw(plot, figure), subject);
  }
  for (const id of ["stations", "availability"]) {
    const table = byId(id)?.cloneNode(true);
    if (!table) continue;
    table.removeAttribute("id");
    for (const row of [...table.tBodies[0].rows]) if (row.dataset.subject !== subject.name) row.remove();
    if (table.tBodies[0].rows.length) byId("own-stations").append(element("h3", {}, table.ariaLabel), table);
  }
}

/** Previous and next go through the matters if one is shown, and else down the table. */
function offerSteps(subject, [type, number]) {
  for (const matter of report.matters) if (matter.state !== "closed") walk.set(matter.number, matterAddress(matter));
  const onList = type === "matter" && walk.has(Number(number));
  const stops = onList
    ? [...walk.values()]
    : [...byId("subjects").querySelectorAll("tbody th a")].map((link) => link.hash);
  const here = stops.indexOf(onList ? walk.get(Number(number)) : addressOf(subject.name));
  for (const [id, step] of Object.entries({ previous: -1, next: 1 })) {
    const href = stops[here + step];
    const textContent = `${words(id)} ${onList ? "matter" : report.name}`;
    Object.assign(byId(id), { hidden: !href, href: href ?? "#", textContent });
  }
  byId("back").href = overviewAddress;
}

async function showSubject(name, rest, isCurrent) {
  const [subject] = await Promise.all([subjectNamed(name), plotly()]);
  if (!isCurrent()) return;
  const focus = focusOf(subject, rest);
  [byId("overview").hidden, byId("subject").hidden, byId("evidence").hidden] = [true, false, !focus];
  const row = rowOf(name);
  const counts = row ? [`${words(report.noun)}: ${row.dataset.readings}`, `Complete: ${row.dataset.complete}`] : [];
  const about = [subject.about, ...counts].filter(Boolean).join(" · ");
  byId("subject-name").textContent = name;
  byId("subject-about").replaceChildren(row?.querySelector(".badge").cloneNode(true) ?? "", " ", about);
  byId("own-series").hidden = !row;
  byId("gone").hidden = Boolean(focus) || !rest.length;
  offerSteps(subject, rest);
  listRecords(subject);
  clear(byId("evidence-plots"));
  const evidence = focus && showEvidence(subject, focus);
  byId(focus ? "evidence-title" : "subject-name").focus({ preventScroll: true });
  await evidence;
  if (!isCurrent()) return;
  await showSeries(subject);
  if (isCurrent()) showFigures(subject, focus);
}
