// One flag's evidence: the sentence, the numbers, the days around it with its witnesses or the weather, and a decision.

const MOST_WITNESSES = 4;
const FEWEST_AROUND = 8;
const flagLabel = (flag) => element("span", { className: `flag flag-${flag}` }, FLAGS[flag]);

/** The stamps between which a finding is shown: some readings on each side, and more around a long one. */
function windowOf(subject, finding) {
  const { data, layout } = subject.series;
  // A move is flagged on arrival, but its event began at the old station.
  const event = subject.events.find(({ reason, end }) => reason === finding.reason && end === finding.end);
  const [start, end] = [Math.min(finding.start, event?.start ?? Infinity) / 1000, finding.end / 1000];
  const [first, last] = [start, end].map((time) => shortened(stamp(time)));
  const before = data[0].x.filter((time) => time < first).slice(-layout.meta.reach);
  const after = data[0].x.filter((time) => time > last).slice(0, layout.meta.reach);
  // The closer side sets the pace, so that a long gap on the other does not.
  const paces = [];
  if (before.length) paces.push((start - instant(before[0])) / before.length);
  if (after.length) paces.push((instant(after.at(-1)) - end) / after.length);
  const room = Math.max(
    paces.length ? Math.min(...paces) * Math.max(layout.meta.reach, FEWEST_AROUND) : DAY,
    end - start,
  );
  // Beyond the last reading there is nothing to see, unless the silence is the point.
  const left = finding.flag ? Math.max(instant(data[0].x.at(-1) ?? last) - end, 0) + room / 8 : room;
  return [stamp(start - room), stamp(end + Math.min(room, left))];
}

function highlighted(figure, finding) {
  const [x0, x1] = [stamp(finding.start / 1000), stamp(finding.end / 1000)];
  const look = { fillcolor: "#fdf1dc", line: { color: "#fbe3b8", width: x0 === x1 ? 12 : 1 }, layer: "below" };
  figure.layout.shapes.push({ type: x0 === x1 ? "line" : "rect", yref: "paper", y0: 0, y1: 1, x0, x1, ...look });
  return figure;
}

/** The points named in the verdict, the best first; or else those that are most like this one. */
function witnessesOf(subject, finding) {
  const named = (name) => `, ${finding.witnesses}, `.includes(`, ${name}, `);
  const known = new Map(subject.companions);
  const heard = new Set([...known.keys(), ...(finding.witnesses?.split(", ") ?? [])].filter(named));
  const points = [...heard].filter((name) => numberOf.has(name));
  return (points.length ? points : [...known.keys()]).slice(0, MOST_WITNESSES).map((name) => {
    const correlation = known.get(name);
    const role = points.length || correlation !== null ? "witness" : "a like point";
    return [name, correlation == null ? role : `${role}, correlation ${correlation}`];
  });
}

async function lanesOf(subject, finding) {
  const { loads, level } = await unpack("overview");
  const context = subject.weather ?? loads;
  const lanes = context.map(({ title, figure }) => [[element("strong", {}, title)], figure]);
  const points = new Map(level && level !== subject.name ? [[level, "reservoir level"]] : []);
  for (const [name, role] of subject.companions ? witnessesOf(subject, finding) : []) points.set(name, role);
  for (const [name, role] of points) {
    const witness = await subjectAt(numberOf.get(name));
    lanes.push([[element("a", { href: addressOf(witness.number) }, name), `: ${role}`], witness.series]);
  }
  const lacking = subject.weather ? "No weather was given (--weather)." : "No reservoir level was given (--loads).";
  return { lanes, note: context.length || level ? "" : lacking };
}

function factsOf(subject, finding) {
  const withUnit = (value, unit) => (value === "" || value == null ? "" : `${value} ${unit ?? ""}`);
  const several = finding.readings > 1;
  // The expected value is given as finely as the reading is.
  const decimals = Math.min(Math.max(finding.value?.split(".")[1]?.length ?? 0, 2), 6);
  const expected = finding.expected == null ? "" : Number(finding.expected.toFixed(decimals)) || finding.expected;
  const facts = {
    [finding.end > finding.start ? "From" : "Time"]: clock(finding.start),
    To: finding.end > finding.start ? clock(finding.end) : "",
    [words(report.noun)]: several ? grouped(finding.readings) : "",
    [several ? "Last value" : "Value"]: withUnit(finding.value, subject.unit),
    // It follows the readings on each side, so within a lasting movement it is no yardstick.
    Expected: several && finding.flag === 3 ? "" : withUnit(expected, subject.unit),
    LOF: finding.lof?.toFixed(1),
    Witnesses: finding.witnesses,
    [several ? "Last position" : "Position"]: finding.lat
      ? `${Number((+finding.lat).toFixed(6))}°, ${Number((+finding.lon).toFixed(6))}°`
      : "",
    Wind: withUnit(finding.wind_used?.toFixed(1), "m/s"),
    Waves: withUnit(finding.wave_used?.toFixed(1), "m"),
  };
  return Object.entries(facts)
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
}

function offerDecision(subject, finding) {
  const [form, decided] = [byId("decide"), byId("decided")];
  const made = decisions.get(keyOf(subject, finding));
  form.hidden = Boolean(made) || !isDecidable(subject, finding);
  decided.hidden = !made;
  if (made) decided.firstChild.textContent = `${words(made.decision)}ed by ${made.who}: ${made.why}`;
  const settle = (decision, focus) => {
    setDecision(subject, finding, decision);
    offerDecision(subject, finding);
    listFindings(subject);
    focus.focus();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const [who, why] = [form.elements.who.value.trim(), form.elements.why.value.trim()];
    settle({ decision: event.submitter.value, who, why }, decided.lastChild);
  };
  decided.lastChild.onclick = () => settle(null, form.elements.why);
}

/** `finding` may be an event that flags no reading, such as a silence. */
function showEvidence(subject, finding, { lanes, note }) {
  const title = finding.flag ? [flagLabel(finding.flag), ": "] : [];
  byId("evidence-title").replaceChildren(...title, words(finding.reason));
  byId("evidence-why").textContent = finding.explanation;
  byId("evidence-facts").replaceChildren(...factsOf(subject, finding));
  byId("decide").elements.why.value = "";
  offerDecision(subject, finding);

  const [parent, range] = [byId("evidence-plots"), windowOf(subject, finding)];
  const own = highlighted(zoomed(subject.series, range), finding);
  const inView = ({ x, y }) => x.filter((time, at) => y[at] !== null && time >= range[0] && time <= range[1]).length;
  for (const trace of own.data) {
    trace.visible = true;
    if (!inView(trace)) trace.showlegend = false;
  }
  own.layout.margin.b = 46;
  const plots = [addFigure(parent, [element("strong", {}, subject.name), ", around the shaded time"], own, "near")];
  chooseByClick(plots[0], subject);
  for (const [caption, figure] of lanes) {
    // A line between the extremes of a thinned series would only look like evidence.
    if (inView(figure.data[0]) >= (figure.layout.meta.thinned ? 3 : 1))
      plots.push(addFigure(parent, caption, highlighted(lane(figure, range), finding), "lane"));
    else
      parent.append(
        element("p", { className: "note" }, ...caption, ". This file holds too few readings of it at this time."),
      );
  }
  linkTimes(plots);
  if (subject.series.layout.meta.thinned) {
    parent.append(
      element("p", { className: "note" }, "Series are thinned, except beside the flag and at their extremes."),
    );
  }
  if (note) parent.append(element("p", { className: "note" }, note));
}
