// The evidence for a matter, an event or some readings: the sentence, the numbers, and the days around it.

const MOST_WITNESSES = 4;
const FEWEST_AROUND = 8;
const flagLabel = (flag) => element("span", { className: `flag flag-${flag}` }, FLAGS[flag]);

/** The stamps between which something is shown: some readings on each side, and more around a long one. */
function windowOf({ data, layout }, focus) {
  const [start, end] = [focus.start / 1000, focus.end / 1000];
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
  // Beyond the first and the last reading there is nothing to see.
  const upTo = (held) => Math.min(room, Math.max(held, 0) + room / 8);
  return [
    stamp(start - upTo(start - instant(data[0].x[0] ?? first))),
    stamp(end + upTo(instant(data[0].x.at(-1) ?? last) - end)),
  ];
}

function highlighted(figure, focus) {
  const [x0, x1] = [stamp(focus.start / 1000), stamp(focus.end / 1000)];
  const look = { fillcolor: "#fdf1dc", line: { color: "#fbe3b8", width: x0 === x1 ? 12 : 1 }, layer: "below" };
  figure.layout.shapes.push({ type: x0 === x1 ? "line" : "rect", yref: "paper", y0: 0, y1: 1, x0, x1, ...look });
  return figure;
}

/** The points named in the verdict, the best first; or else those that are most like this one. */
function witnessesOf(subject, focus) {
  const named = (name) => `, ${focus.finding?.witnesses}, `.includes(`, ${name}, `);
  const known = new Map(subject.companions);
  const heard = new Set([...known.keys(), ...(focus.finding?.witnesses?.split(", ") ?? [])].filter(named));
  const points = [...heard].filter((name) => report.names.includes(name));
  return (points.length ? points : [...known.keys()]).slice(0, MOST_WITNESSES).map((name) => {
    const correlation = known.get(name);
    const role = points.length || correlation !== null ? "witness" : "a like point";
    return [name, correlation == null ? role : `${role}, correlation ${correlation}`];
  });
}

/** What to stand under the subject's own plot, each as [role, name, what it is]. */
function lanesOf(subject, focus) {
  if (subject.weather) return Object.keys(subject.weather).map((column) => [column, subject.name]);
  const context = report.context.filter(([, name]) => name !== subject.name);
  const witnesses = witnessesOf(subject, focus).filter(([name]) => !context.some(([, other]) => other === name));
  return [...context, ...witnesses.map(([name, what]) => [report.name, name, what])];
}

function captionOf([role, name, what], figure) {
  if (role !== "load" && role !== report.name) return [element("strong", {}, figure.layout.yaxis.title.text)];
  const unit = figure.layout.meta.unit ? ` (${figure.layout.meta.unit})` : "";
  const label = role === "load" ? element("strong", {}, name) : element("a", { href: addressOf(name) }, name);
  return [label, unit, what ? `: ${what}` : ""];
}

/** The numbers of a run of readings are those of the reading that its sentence speaks of. */
function readingFacts(subject, focus) {
  const { finding } = focus;
  const { unit, decimals } = subject.series.layout.meta;
  const amount = (value, places = decimals, suffix = unit) =>
    value === "" || value == null ? "" : `${Number.isFinite(+value) ? (+value).toFixed(places) : value} ${suffix}`;
  const which = focus.readings > 1 ? (finding.expected == null ? "Last " : "Farthest ") : "";
  const value = finding.corrected;
  const differs = finding.corrected !== finding.value;
  return {
    [words(`${which}value`)]: amount(value),
    "Raw value": differs ? amount(finding.value) : "",
    Expected: amount(finding.expected),
    Difference: finding.expected == null || !value ? "" : amount(value - finding.expected),
    LOF: finding.lof?.toFixed(1),
    Witnesses: finding.witnesses,
    [words(`${which}position`)]: finding.lat
      ? `${amount(finding.lat, 6, "").trim()}°, ${(+finding.lon).toFixed(6)}°`
      : "",
    "Wind at this fix": amount(finding.wind_used, 1, "m/s"),
    "Waves at this fix": amount(finding.wave_used, 1, "m"),
  };
}

function factsOf(subject, focus) {
  const hasLength = focus.end > focus.start;
  const facts = {
    [hasLength ? "From" : focus.going ? "Since" : "Time"]: clock(focus.start),
    To: hasLength ? `${clock(focus.end)}${focus.going ? ", and going on" : ""}` : "",
    [words(report.noun)]:
      focus.readings > 1 ? `${grouped(focus.readings)}${focus.others?.length ? " in the whole matter" : ""}` : "",
    ...focus.facts,
    ...(focus.finding ? readingFacts(subject, focus) : {}),
  };
  return Object.entries(facts)
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
}

async function drawEvidence(subject, focus, zoom = null, heights = null) {
  const [parent, mine] = [byId("evidence-plots"), {}];
  parent.latest = mine;
  if (!subject.series) return clear(parent);
  const [range, lanes] = [zoom ?? windowOf(subject.series, focus), lanesOf(subject, focus)];
  const held = subject.weather && !served ? [subject.series, ...Object.values(subject.weather)] : null;
  const [series, ...others] = held ?? (await seriesOf([[report.name, subject.name], ...lanes], range));
  if (parent.latest !== mine) return; // the reader has moved on

  const own = highlighted(zoomed(series ?? subject.series, range), focus);
  if (heights) own.layout.yaxis.range = heights;
  // One yardstick: the model's band for what lasts, and else the value that a reading was judged against.
  const against = own.data.some(({ meta }) => meta === "model") && !focus.finding ? "model" : "expected";
  own.data = own.data.filter(({ meta }) => !["model", "expected"].includes(meta) || meta === against);
  for (const trace of own.data) {
    trace.visible = true;
    if (!countWithin(trace, range)) trace.showlegend = false;
  }
  own.layout.margin.b = 46;
  const show = (range, heights) => drawEvidence(subject, focus, range, heights);
  const note = (...parts) => parent.append(element("p", { className: "note" }, ...parts));
  clear(parent);
  const caption = [element("strong", {}, subject.name), ", around the shaded time"];
  letChoose(addTimePlot(parent, caption, own, "near", show), subject);
  others.forEach((figure, at) => {
    if (!figure) return;
    // A line between the extremes of a thinned series would only look like evidence.
    if (countWithin(figure.data[0], range) >= (figure.layout.meta.thinned ? 3 : 1))
      addTimePlot(parent, captionOf(lanes[at], figure), highlighted(lane(figure, range), focus), "lane", show);
    else note(...captionOf(lanes[at], figure), ". Too few readings at this time to draw.");
  });
  if (own.layout.meta.thinned) note("Series are thinned, except beside a flag and at their extremes.");
  if (subject.weather ? !lanes.length : !report.context.length)
    note(subject.weather ? "No weather was given (--weather)." : "No reservoir level was given (--loads).");
}

/** A decision on a matter covers all of its parts, so the person must see them. */
function listOtherParts(subject, { number, others = [] }) {
  const entries = others.map((part) => {
    const link = element("a", { href: addressOf(part.name, "matter", number) }, part.name);
    const size = part.facts?.Size ? `, ${part.facts.Size}` : "";
    const when = element("span", { className: "time" }, during(part));
    return element(
      "li",
      {},
      ...(part.name === subject.name ? [] : [link, ": "]),
      `${words(part.reason)}${size}, `,
      when,
    );
  });
  byId("other-parts").hidden = !entries.length;
  byId("other-parts")
    .querySelector("ul")
    .replaceChildren(...entries);
}

function showEvidence(subject, focus) {
  const lead = focus.flag ? [flagLabel(focus.flag), ": "] : focus.number ? [`Matter ${focus.number}: `] : [];
  byId("evidence-title").replaceChildren(...lead, focus.reason ? words(focus.reason) : `Chosen ${report.noun}`);
  byId("evidence-why").textContent = [focus.explanation, focus.note].filter(Boolean).join(" ");
  listOtherParts(subject, focus);
  byId("evidence-facts").replaceChildren(...factsOf(subject, focus));
  offerDecision(subject, focus);
  // A silence has no readings, and lasts until the end of the report.
  const isSilence = focus.going && focus.reason === "silent";
  return drawEvidence(subject, isSilence ? { ...focus, end: Math.max(focus.end, report.last) } : focus);
}
