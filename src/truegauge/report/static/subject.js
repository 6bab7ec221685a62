// The view of one point or buoy: its figures, events and flags.

const PAGE = 15;
const listing = { flag: null, shown: PAGE, chosen: null };
let turn = 0;

const findingAddress = (subject, finding) => addressOf(subject.number, "flag", finding.row);

/** An address names a finding by its row or, from a list of matters or events, by its reason and last time. */
function findingNamed(subject, reason, key) {
  if (reason === "flag") return subject.findings[key];
  const covers = (each) => each.start <= key && key <= each.end;
  const alike = subject.findings.filter((each) => each.reason === reason && each.start <= key);
  const event = subject.events.find((each) => each.reason === reason && covers(each));
  // The period may end before the episode does, and an event may go on beyond its flags.
  const own = alike.find(covers) ?? alike.findLast((each) => !event || each.end >= event.start);
  if (own || reason !== "limit-exceeded") return own ?? event;
  // A limit exceeded in rejected readings is settled by a decision on them.
  const rejected = subject.findings.find(covers);
  return rejected && event ? { ...rejected, explanation: `${event.explanation} ${rejected.explanation}` } : event;
}

function chooseByClick(plot, subject) {
  plot.on("plotly_click", ({ points: [point] }) => {
    const text = [point.data.x, point.data.customdata]
      .map((times) => times?.[point.pointIndex])
      .find((time) => typeof time === "string");
    if (!text) return;
    const time = instant(text) * 1000;
    const there = subject.findings.filter(({ start, end }) => start - 1000 < time && time <= end);
    const marked = there.filter(({ flag }) => flag === point.data.meta);
    const finding = marked.find(({ value }) => Number(value) === point.y) ?? marked.at(-1) ?? there.at(-1);
    if (finding) location.hash = findingAddress(subject, finding);
  });
}

function listFindings(subject) {
  const order = [3, 4, 2, 9, 1];
  const withFlag = (flag) => subject.findings.filter((finding) => finding.flag === flag).reverse();
  const choices = [null, ...order.filter((flag) => withFlag(flag).length)].map((flag) => {
    const count = flag ? withFlag(flag).length : subject.findings.length;
    const button = element(
      "button",
      { ariaPressed: String(flag === listing.flag) },
      `${FLAGS[flag] ?? "All"} (${grouped(count)})`,
    );
    button.onclick = () => {
      Object.assign(listing, { flag, shown: PAGE });
      listFindings(subject);
      byId("flag-choice").querySelector("[aria-pressed=true]").focus();
    };
    return button;
  });
  byId("flag-choice").replaceChildren(...(choices.length > 2 ? choices : []));

  const listed = (listing.flag ? [listing.flag] : order).flatMap(withFlag);
  const rows = listed.slice(0, listing.shown).map((finding) => {
    const made = decisions.get(keyOf(subject, finding));
    return element(
      "tr",
      { className: finding.row === listing.chosen ? "chosen" : "" },
      element("td", {}, element("a", { href: findingAddress(subject, finding) }, during(finding))),
      element("td", {}, flagLabel(finding.flag), made ? ` (you ${made.decision}ed it)` : ""),
      element("td", {}, words(finding.reason)),
      element("td", { className: "figure minor" }, grouped(finding.readings)),
      element("td", { className: "prose minor" }, finding.explanation),
    );
  });
  byId("findings").tBodies[0].replaceChildren(...rows);
  byId("findings").hidden = !rows.length;
  byId("findings-count").textContent = rows.length
    ? `${rows.length} of ${grouped(listed.length)}.`
    : "None in this period.";
  byId("more-findings").hidden = rows.length === listed.length;
  byId("more-findings").onclick = () => {
    listing.shown *= 4;
    listFindings(subject);
  };
}

function listEvents(subject) {
  const entries = subject.events.slice(0, PAGE).map((event) => {
    const link = element("a", { href: addressOf(subject.number, event.reason, event.end) }, words(event.reason));
    return element(
      "li",
      {},
      link,
      `, ${event.ongoing ? `since ${clock(event.start)}` : during(event)}. ${event.explanation}`,
    );
  });
  if (subject.events.length > PAGE)
    entries.push(element("li", {}, `${subject.events.length - PAGE} earlier ones are in events.csv.`));
  byId("events").hidden = !entries.length;
  byId("events").lastChild.replaceChildren(...entries);
}

function showSeries(subject, { days, wild } = {}) {
  const parent = byId("series");
  clear(parent);
  const hasReadings = subject.series.data.some((trace) => trace.x.length);
  byId("zooms").hidden = !hasReadings;
  byId("thinned").hidden = !subject.series.layout.meta.thinned;
  if (!hasReadings) return parent.append(element("p", { className: "notice" }, "No data in this period."));

  const whole = subject.series.layout.xaxis.range;
  const span = whole ? (instant(whole[1]) - instant(whole[0])) / DAY : 0;
  const hasWild = subject.series.data.some(
    ({ meta, x }) => meta === "off-scale" || x[0] < whole?.[0] || x.at(-1) > whole?.[1],
  );
  for (const button of byId("zooms").querySelectorAll("button")) {
    const choice = { days: Number(button.dataset.days), wild: "wild" in button.dataset };
    button.hidden = choice.days > span / 1.2 || (choice.wild && !hasWild);
    button.onclick = () => showSeries(subject, choice);
  }
  let figure = structuredClone(subject.series);
  if (days) {
    const end = instant(whole[1]) - (span * DAY) / 82; // less the margin that the figure came with
    figure = zoomed(figure, [stamp(end - days * DAY), stamp(end + (days * DAY) / 80)]);
  } else if (wild) {
    figure.data = figure.data.filter((trace) => trace.meta !== "off-scale");
    delete figure.layout.xaxis.range;
    delete figure.layout.yaxis.range;
  }
  const plot = addFigure(parent, [], figure, "tall");
  plot.ariaLabel = `Plot: ${subject.name} over time. The table of flags lists its marks.`;
  chooseByClick(plot, subject);
  const range = plot.layout.xaxis.range;
  const weather = (subject.weather ?? []).map(({ title, figure }) =>
    addFigure(parent, [title], lane(figure, [...range]), "lane"),
  );
  linkTimes([plot, ...weather]);
}

const planCaption = ({ layout: { meta } }) => [
  element("strong", {}, `${meta.title}.`),
  ` In metres from ${meta.origin}.`,
];

/** A ring around the chosen finding's last fix, if the plan shows it. */
function ringed(plan, finding) {
  const time = finding && shortened(stamp(finding.end / 1000));
  const trace = plan.data.find(({ meta, customdata }) => meta === finding?.flag && customdata?.includes(time));
  if (!trace) return plan;
  const at = trace.customdata.indexOf(time);
  const marker = { symbol: "circle-open", size: 20, color: report.template.layout.font.color };
  return {
    ...plan,
    data: [
      ...plan.data,
      { x: [trace.x[at]], y: [trace.y[at]], mode: "markers", name: "Chosen", hoverinfo: "skip", marker },
    ],
  };
}

function showFigures(subject, finding) {
  for (const plan of subject.plans ?? []) {
    chooseByClick(addFigure(byId("plans"), planCaption(plan), ringed(plan, finding), "plan"), subject);
  }
  showSeries(subject);
  const stages = [
    ["Reachability plot.", " OPTICS takes as candidates the readings that are hardest to reach.", subject.reachability],
    ["LOF of the candidates.", " Near 1 is ordinary; far above, the reading stands alone.", subject.lof],
  ];
  for (const [title, about, figure] of stages) {
    if (figure) chooseByClick(addFigure(byId("stages"), [element("strong", {}, title), about], figure), subject);
  }
  const stations = byId("stations")?.cloneNode(true);
  if (stations) {
    stations.removeAttribute("id");
    for (const row of stations.querySelectorAll(`tbody tr:not([data-subject="${subject.number}"])`)) row.remove();
    if (stations.tBodies[0].rows.length) byId("own-stations").append(element("h3", {}, "Stations"), stations);
  }
}

/** Previous and next go down the first screen's list if the reader came from it, and else down the table. */
function offerSteps(number) {
  const items = [...document.querySelectorAll("a.item")].map((item) => item.hash);
  const onList = items.includes(location.hash);
  const stops = onList ? items : [...byId("subjects").querySelectorAll("tbody th a")].map((link) => link.hash);
  const here = stops.indexOf(onList ? location.hash : addressOf(number));
  for (const [id, step] of [
    ["previous", -1],
    ["next", 1],
  ]) {
    const href = stops[here + step];
    Object.assign(byId(id), {
      hidden: !href,
      href: href ?? "#",
      textContent: `${words(id)} ${onList ? "matter" : report.name}`,
    });
  }
}

async function showSubject(number, reason, key) {
  const mine = ++turn;
  const [subject] = await Promise.all([subjectAt(number), plotly()]);
  const finding = reason && findingNamed(subject, reason, key);
  const evidence = finding && (await lanesOf(subject, finding));
  if (mine !== turn) return; // the reader has moved on

  for (const id of ["evidence-plots", "plans", "stages", "own-stations"]) clear(byId(id));
  [byId("overview").hidden, byId("subject").hidden, byId("evidence").hidden] = [true, false, !finding];
  const row = byId("subjects").querySelector(`tr[data-subject="${number}"]`);
  const [, status, complete, , readings] = row.cells;
  if (byId("subject-name").textContent !== subject.name) Object.assign(listing, { flag: null, shown: PAGE });
  listing.chosen = finding?.row;
  byId("subject-name").textContent = subject.name;
  const about = [subject.about, `${words(report.noun)}: ${readings.textContent}`, `Complete: ${complete.textContent}`];
  byId("subject-about").replaceChildren(status.firstChild.cloneNode(true), " ", about.filter(Boolean).join(" · "));
  offerSteps(number);
  if (finding) showEvidence(subject, finding, evidence);
  showFigures(subject, finding);
  listEvents(subject);
  listFindings(subject);
  byId(finding ? "evidence-title" : "subject-name").focus({ preventScroll: true });
  scrollTo(0, 0);
}
