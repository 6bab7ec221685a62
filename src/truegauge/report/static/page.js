// Moving between the overview and one point or buoy, and getting the page ready for paper.

const PRINTED_SERIES = 12;
const PAPER_WIDTH = 690; // CSS pixels between the margins of A4 or Letter
const PAPER_FONT = 9;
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
  fitScreen();
  if (name && name !== "today") byId(name)?.scrollIntoView();
  else scrollTo(0, name ? 0 : leftAt);
}

addEventListener("hashchange", route);
addEventListener("resize", () => matchMedia("print").matches || fitScreen());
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
  const drawn = printed.filter(({ series }) => series.data.some((trace) => trace.x.length));
  const title =
    drawn.length < report.names.length ? `${drawn.length} of the ${report.name}s, most pressing first` : "Series";
  if (drawn.length) section.append(element("h2", {}, title));
  const sized = (share, height) => ({ width: PAPER_WIDTH * share - 5, height, font: { size: PAPER_FONT } });
  for (const { name, series, plans = [] } of drawn) {
    const row = element("div", { className: "row" });
    section.append(element("div", { className: "together" }, element("h3", {}, name), row));
    for (const plan of plans) addFigure(row, planCaption(plan), plan, "", sized(0.5, 255));
    const shown = { ...series, data: series.data.filter(({ visible }) => visible !== "legendonly") };
    addFigure(row, [], shown, "", plans.length === 1 ? sized(0.5, 275) : sized(1, 190));
  }
}

let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll(".opens-on-paper:not([open])")];
  for (const details of opened) details.open = true;
  if (!byId("overview").hidden) {
    undrawn.forEach(drawOnce);
    if (!byId("printed-series").firstChild) drawPrintedSeries();
  }
  resize(
    (plot) =>
      !plot.closest(".row") &&
      (plot.closest(".pair") && !plot.dataset.figure?.startsWith("zone") ? PAPER_WIDTH / 2 - 5 : PAPER_WIDTH),
    PAPER_FONT,
  );
});
addEventListener("afterprint", () => {
  for (const details of opened) details.open = false;
  fitScreen();
});
document.body.dataset.ready = "";
