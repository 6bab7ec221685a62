// Getting the page ready for paper.

const PAPER_WIDTH = 690; // CSS pixels between the margins of A4 or Letter
const PAPER_FONT = 9;

function drawPrintedSeries() {
  const section = byId("printed-series");
  const held = report.pressing.map((name) => [name, unpacked.get(partOf(name))]);
  const drawn = held.filter(([, subject]) => subject?.series.data.some((trace) => trace.x.length));
  const some = drawn.length < report.names.length ? `${drawn.length} of the ${report.name}s` : "Series";
  if (drawn.length) section.append(element("h2", {}, `${some}, most pressing first`));
  const sized = (share, height) => ({ width: PAPER_WIDTH * share - 5, height, font: { size: PAPER_FONT } });
  for (const [name, { series, plans = [] }] of drawn) {
    const row = element("div", { className: "row" });
    const heading = element("h3", {}, name, " ", rowOf(name).querySelector(".badge").cloneNode(true));
    section.append(element("div", { className: "together" }, heading, row));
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
  const isHalf = (plot) => plot.closest(".pair") && !plot.closest(".wide-on-paper");
  resize((plot) => !plot.closest(".row") && (isHalf(plot) ? PAPER_WIDTH / 2 - 5 : PAPER_WIDTH), PAPER_FONT);
});
addEventListener("afterprint", () => {
  for (const details of opened) details.open = false;
  fitScreen();
});

/**
 * Printing cannot wait for anything, so what it needs is unpacked beforehand. These views then also open during a run.
 * They come one at a time, so that a server has a turn free for the reader.
 */
async function preparePaper() {
  await new Promise((painted) => setTimeout(painted, 50));
  await plotly();
  for (const name of report.pressing) if (!unpacked.has(partOf(name))) await subjectNamed(name);
  await unpack("figures").catch(complain);
}

await preparePaper();
document.body.dataset.ready = "";
