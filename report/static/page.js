// Moving between the overview and one point or buoy, and getting the page ready for paper.

const PRINTED_SERIES = 8;
let leftAt = 0;

async function route() {
  const [name, number, reason, key] = location.hash.slice(1).split("/");
  if (name === report.name && report.names[number] !== undefined) {
    if (!byId("overview").hidden) leftAt = scrollY;
    return showSubject(Number(number), reason, Number(key));
  }
  turn++;
  if (!byId("overview").hidden) return;
  [byId("overview").hidden, byId("subject").hidden] = [false, true];
  resize((plot) => plot.clientWidth);
  if (name && name !== "today") byId(name)?.scrollIntoView();
  else scrollTo(0, name ? 0 : leftAt);
}

addEventListener("hashchange", route);
addEventListener("resize", () => matchMedia("print").matches || resize((plot) => plot.clientWidth));
await route();

// Printing cannot wait for anything, so what it needs is unpacked now, after the first screen has been painted.
await new Promise((painted) => setTimeout(painted, 50));
const awaited = new Set([...document.querySelectorAll("a.item")].map((item) => Number(item.dataset.subject)));
const others = [...table.tBodies[0].rows].map((row) => Number(row.dataset.subject));
const printed = await Promise.all([...new Set([...awaited, ...others])].slice(0, PRINTED_SERIES).map(subjectAt));
const { figures } = await unpack("overview");
await plotly();

const undrawn = new Set(document.querySelectorAll("[data-figure]"));
const drawOnce = (plot) => undrawn.delete(plot) && draw(plot, figures[plot.dataset.figure]);
const nearing = new IntersectionObserver(
  (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && drawOnce(target)),
  { rootMargin: "400px" },
);
undrawn.forEach((plot) => nearing.observe(plot));

function drawPrintedSeries() {
  const section = byId("printed-series");
  const some = printed.length < report.names.length ? `The first ${printed.length} ${report.name}s, most pressing first` : "Series";
  section.append(element("h2", {}, some));
  for (const subject of printed.filter(({ series }) => series.data.some((trace) => trace.x.length))) {
    const group = element("div", { className: "together" });
    const pair = element("div", { className: "pair" });
    section.append(group);
    addFigure(group, [element("strong", {}, subject.name)], subject.series, "brief", { width: PAPER_WIDTH, height: 210 });
    group.append(pair);
    for (const plan of subject.plans ?? []) addFigure(pair, planCaption(plan), plan, "plan", { width: 340, height: 400 });
  }
}

let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("main details:not([open])")];
  for (const details of opened) details.open = true;
  if (!byId("overview").hidden) {
    undrawn.forEach(drawOnce);
    if (!byId("printed-series").firstChild) drawPrintedSeries();
  }
  resize((plot) => (plot.closest(".pair") ? PAPER_WIDTH / 2 - 5 : PAPER_WIDTH));
});
addEventListener("afterprint", () => {
  for (const details of opened) details.open = false;
  resize((plot) => plot.clientWidth);
});
document.body.dataset.ready = "";
