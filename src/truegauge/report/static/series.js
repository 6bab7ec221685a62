// Plots over time that a person can zoom, lay other series over, and pick readings from.

const ZONE_MEMBERS = 4;
const TIME_PLOT = { doubleClick: false, modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"]] };
const views = new Map();
let selecting = false;

/** How the reader left a point or buoy, for when they come back. */
function viewOf(name) {
  if (!views.has(name)) views.set(name, { range: null, heights: null, wild: false, others: [], flag: null, pages: 1 });
  return views.get(name);
}

/** A plot gives times to the millisecond, so the last one reaches to the end of its millisecond. */
function spanOf(first, last) {
  const [start, end] = [instant(first) * 1000, instant(last) * 1000];
  return { start, end: end % 1e6 ? end + 999 : end };
}

/** A click chooses a mark's matter or finding, or else that one reading. A selection chooses all readings in it. */
function letChoose(plot, subject) {
  plot.on("plotly_click", ({ points: [point] }) => {
    const text = [point.data.x, point.data.customdata]
      .map((times) => times?.[point.pointIndex])
      .find((time) => typeof time === "string");
    if (!text || ["overlay", "model", "expected"].includes(point.data.meta)) return;
    const span = spanOf(text, text);
    const there = subject.flags.filter(({ start, end }) => start <= span.end && span.start <= end);
    const marked = there.filter(({ flag }) => flag === point.data.meta);
    const finding = marked.find(({ value }) => Number(value) === point.y) ?? marked.at(-1) ?? there.at(-1);
    location.hash = finding && !selecting ? findingAddress(subject, finding) : readingsAddress(subject.name, span);
  });
  plot.on("plotly_selected", (selection) => {
    const [from, to] = selection?.range?.x?.map(instant).sort((a, b) => a - b) ?? [];
    const times = plot.data
      .filter(({ meta }) => meta !== "overlay")
      .flatMap(({ x }) => x.filter((time) => instant(time) >= from && instant(time) <= to))
      .sort();
    if (times.length) location.hash = readingsAddress(subject.name, spanOf(times[0], times.at(-1)));
  });
}

function addTimePlot(parent, caption, figure, className, show) {
  const mode = selecting && className !== "lane" ? { dragmode: "select", selectdirection: "h" } : {};
  const plot = addFigure(parent, caption, figure, className, mode, TIME_PLOT);
  plot.on("plotly_doubleclick", () => show(null));
  plot.on("plotly_relayout", (change) => {
    const changed = (axis) => Object.keys(change).some((key) => key.startsWith(`${axis}.range`));
    const { xaxis, yaxis } = plot.layout;
    if (changed("xaxis") || changed("yaxis")) show([...xaxis.range], changed("yaxis") ? [...yaxis.range] : null);
  });
  return plot;
}

function setSelecting(on) {
  selecting = on;
  byId("selecting").ariaPressed = String(on);
  for (const plot of document.querySelectorAll(".plot.tall, .plot.near"))
    Plotly.relayout(plot, { dragmode: on ? "select" : "zoom", selectdirection: "h" });
}
byId("selecting").onclick = () => setSelecting(!selecting);

function offerZooms(subject, change) {
  const whole = subject.series.layout.xaxis.range;
  const span = whole ? (instant(whole[1]) - instant(whole[0])) / DAY : 0;
  const hasWild = subject.series.data.some(
    ({ meta, x }) => meta === "off-scale" || x[0] < whole?.[0] || x.at(-1) > whole?.[1],
  );
  for (const button of byId("zooms").querySelectorAll("[data-days]")) {
    const [days, wild] = [Number(button.dataset.days), "wild" in button.dataset];
    button.hidden = days > span / 1.2 || (wild && !hasWild);
    button.onclick = () => {
      const end = instant(whole[1]) - (span * DAY) / 82; // less the margin that the figure came with
      const range = days ? [stamp(end - days * DAY), stamp(end + (days * DAY) / 80)] : null;
      change({ range, heights: null, wild });
    };
  }
}

function offerOthers(subject, { others }, change) {
  const known = [...report.loads.map((name) => ["load", name]), ...report.names.map((name) => [report.name, name])];
  const add = (more) =>
    change({ others: [...new Map([...others, ...more].map((one) => [String(one), one])).values()] });
  const input = byId("compare");
  input.list.replaceChildren(...known.map(([, value]) => element("option", { value })));
  input.onchange = () => {
    const found = known.filter(([, name]) => folded(name) === folded(input.value));
    if (!found.length) return;
    input.value = "";
    add(found);
  };
  // A point that is alone in its zone has only its witnesses to be compared with.
  const [word, alike] = subject.zone?.length
    ? ["zone", subject.zone]
    : ["witnesses", subject.companions?.map(([name]) => name) ?? []];
  Object.assign(byId("compare-zone"), {
    hidden: !alike.length,
    textContent: `Compare with its ${word}`,
    onclick: () => add(alike.slice(0, ZONE_MEMBERS).map((name) => [report.name, name])),
  });
  const chips = others.map((one) => {
    const onclick = () => change({ others: others.filter((other) => other !== one) });
    return element("button", { onclick, ariaLabel: `Take ${one[1]} off the plot` }, `${one[1]} ✕`);
  });
  byId("compared").replaceChildren(...chips);
}

async function showSeries(subject) {
  const [parent, view] = [byId("series"), viewOf(subject.name)];
  const change = (changes) => showSeries(subject, Object.assign(view, changes));
  const hasReadings = subject.series?.data.some((trace) => trace.x.length);
  byId("zooms").hidden = !hasReadings;
  if (!hasReadings) {
    clear(parent);
    const why = subject.series ? "No data in this period." : "The plots will come when the run has ended.";
    return parent.append(element("p", { className: "notice" }, why));
  }
  offerZooms(subject, change);
  offerOthers(subject, view, change);

  const mine = (parent.latest = {});
  const range = view.range ?? subject.series.layout.xaxis.range;
  const lanes = Object.keys(subject.weather ?? {});
  const own = [[report.name, subject.name], ...lanes.map((column) => [column, subject.name])];
  const reloaded = served && view.range && subject.series.layout.meta.thinned ? own : [];
  const wanted = [...view.others, ...reloaded];
  const loaded = wanted.length ? await seriesOf(wanted, view.range) : [];
  if (parent.latest !== mine) return; // the reader has moved on
  const [series, ...weather] = loaded.slice(view.others.length);

  let figure = structuredClone(series ?? subject.series);
  if (view.range)
    figure = zoomed(
      figure,
      range,
      figure.data.filter(({ visible }) => visible !== "legendonly"),
    );
  if (view.heights) figure.layout.yaxis.range = view.heights;
  if (view.wild) {
    figure.data = figure.data.filter((trace) => trace.meta !== "off-scale");
    delete figure.layout.xaxis.range;
    delete figure.layout.yaxis.range;
  }
  const others = view.others.map(([, name], at) => [name, loaded[at]]).filter(([, other]) => other);
  const show = (range, heights = null) => change({ range, heights, wild: false });
  clear(parent);
  const plot = addTimePlot(parent, [], overlaid(figure, others, range), "tall", show);
  plot.ariaLabel = `Plot: ${subject.name} over time. The table of flags lists its marks.`;
  letChoose(plot, subject);
  lanes.forEach((column, at) => {
    const other = weather[at] ?? subject.weather[column];
    addTimePlot(parent, [other.layout.yaxis.title.text], lane(other, [...plot.layout.xaxis.range]), "lane", show);
  });
  byId("thinned").hidden = !figure.layout.meta.thinned || subject.outline;
  byId("outline").hidden = !subject.outline;
}
