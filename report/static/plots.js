// Drawing figures with Plotly, which is inflated only once the first screen is up.

const PAPER_WIDTH = 690; // CSS pixels between the margins of A4 or Letter
let library;

function plotly() {
  library ??= inflate("library").then((textContent) => document.head.append(element("script", { textContent })));
  return library;
}

const CONFIG = {
  displaylogo: false,
  doubleClick: "reset",
  showTips: false,
  // Named one by one: the stock bar also offers to upload the figure.
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
};

/** Draw a copy, since Plotly writes into what it is given. */
function draw(plot, figure, { width = plot.clientWidth, height = plot.clientHeight } = {}) {
  const { data, layout } = structuredClone(figure);
  // On a touch screen, a drag scrolls the page until the reader picks a tool.
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  Plotly.newPlot(plot, data, { template: report.template, dragmode, ...layout, width, height }, CONFIG);
  return plot;
}

/** Add a captioned plot to a part of the page. */
function addFigure(parent, caption, figure, className = "", size = {}) {
  const plot = element("div", { className: `plot ${className}`, role: "group" });
  parent.append(element("figure", {}, element("figcaption", {}, ...caption), plot));
  plot.ariaLabel = `Plot: ${plot.previousSibling.textContent}`;
  return draw(plot, figure, size);
}

function clear(parent) {
  for (const plot of parent.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  parent.replaceChildren();
}

function resize(widthOf) {
  for (const plot of document.querySelectorAll(".js-plotly-plot")) {
    const width = plot.offsetParent && widthOf(plot);
    if (width && width !== plot.layout.width) Plotly.relayout(plot, { width });
  }
}

/** The scale for the part of a series between two times: what lies there, less what is off the whole scale. */
function scaleWithin(figure, [from, to]) {
  const [least, most] = figure.layout.yaxis.range;
  let [low, high] = [Infinity, -Infinity];
  for (const { x, y, yaxis } of figure.data) {
    if (yaxis === "y2") continue;
    y.forEach((value, at) => {
      if (value !== null && value >= least && value <= most && x[at] >= from && x[at] <= to) {
        [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    });
  }
  if (low > high) return [least, most];
  const room = (high - low) * 0.14 || (most - least) / 20;
  return [low - room, high + room];
}

/** A copy of a series that shows the time between two stamps. */
function zoomed(figure, range) {
  const copy = structuredClone(figure);
  copy.layout.xaxis.range = range;
  copy.layout.yaxis.range = scaleWithin(figure, range);
  const [readings] = copy.data;
  if (readings.x.filter((time) => time >= range[0] && time <= range[1]).length <= 150) {
    Object.assign(readings, { mode: "lines+markers", marker: { size: 4, color: readings.line.color } });
  }
  return copy;
}

/** A low plot to stand under another, on the same time axis. */
function lane(figure, range) {
  const copy = zoomed(figure, range);
  copy.data = copy.data.filter((trace) => trace.meta !== "expected");
  Object.assign(copy.layout, { showlegend: false, margin: { t: 2, b: 4 } });
  Object.assign(copy.layout.xaxis, { showticklabels: false, ticks: "" });
  Object.assign(copy.layout.yaxis, { title: { text: "" }, nticks: 4, fixedrange: true, automargin: false });
  return copy;
}

/** Zooming one of these plots moves them all. */
function linkTimes(plots) {
  for (const plot of plots) {
    plot.on("plotly_relayout", () => {
      const { range } = plot.layout.xaxis;
      for (const other of plots) {
        if (String(other.layout.xaxis.range) !== String(range)) Plotly.update(other, {}, { "xaxis.range": [...range] });
      }
    });
  }
}
