// Drawing figures with Plotly, which is inflated only once the first screen is up.

const MOST_DOTS = 150;
const PHONE_WIDTH = 560;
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
function draw(plot, figure, more = {}, config = {}) {
  const { data, layout } = structuredClone(figure);
  if (innerWidth < PHONE_WIDTH && !more.font) layout.legend = { font: { size: 10 }, x: -0.2 };
  // On a touch screen, a drag scrolls the page until the reader picks a tool.
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  Plotly.newPlot(
    plot,
    data,
    { template: report.template, dragmode, ...layout, width: plot.clientWidth, height: plot.clientHeight, ...more },
    { ...CONFIG, ...config },
  );
  return plot;
}

const fitScreen = () => resize((plot) => plot.clientWidth);

/** Add a captioned plot to a part of the page. */
function addFigure(parent, caption, figure, className = "", more = {}, config = {}) {
  const plot = element("div", { className: `plot ${className}`, role: "group" });
  parent.append(element("figure", {}, element("figcaption", {}, ...caption), plot));
  plot.ariaLabel = `Plot: ${plot.previousSibling.textContent}`;
  return draw(plot, figure, more, config);
}

function clear(parent) {
  for (const plot of parent.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  parent.replaceChildren();
}

function resize(widthOf, fontSize = report.template.layout.font.size) {
  for (const plot of document.querySelectorAll(".js-plotly-plot")) {
    const width = plot.offsetParent && widthOf(plot);
    if (width && width !== plot.layout.width) Plotly.relayout(plot, { width, "font.size": fontSize });
  }
}

/** The least and greatest value between two stamps, less those that are off even the widest scale. */
function extentWithin(traces, [least, most], [from, to]) {
  let [low, high] = [Infinity, -Infinity];
  for (const { x, y } of traces.filter(({ yaxis }) => yaxis !== "y2")) {
    y.forEach((value, at) => {
      if (value !== null && value >= least && value <= most && x[at] >= from && x[at] <= to) {
        [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    });
  }
  return low > high ? [least, most] : [low, high];
}

/** A copy of a series that shows the time between two stamps, scaled to what `traces` hold there. */
function zoomed(figure, range, traces = figure.data) {
  const copy = structuredClone(figure);
  const { widest } = figure.layout.meta;
  const [low, high] = extentWithin(traces, widest, range);
  const room = (high - low) * 0.14 || (widest[1] - widest[0]) / 20;
  copy.layout.xaxis.range = range;
  copy.layout.yaxis.range = [low - room, high + room];
  copy.layout.meta.extent = [low, high];
  const arrows = copy.data.find(({ meta }) => meta === "off-scale");
  if (arrows)
    arrows.y = arrows.customdata.map((value, at) =>
      value !== null && value >= low && value <= high ? null : arrows.y[at],
    );
  const [readings] = copy.data;
  if (readings.x.filter((time) => time >= range[0] && time <= range[1]).length <= MOST_DOTS) {
    Object.assign(readings, { mode: "lines+markers", marker: { size: 4, color: readings.line.color } });
  }
  return copy;
}

/** A low plot to stand under another, on the same time axis. Its own errors do not set its scale, and only flags 3 and up are marked. */
function lane(figure, range) {
  const copy = zoomed(figure, range, figure.data.slice(0, 1));
  copy.data = copy.data.filter((trace) => !["expected", "model", 1, 2].includes(trace.meta));
  Object.assign(copy.layout, { showlegend: false, margin: { ...copy.layout.margin, t: 4, b: 4 } });
  Object.assign(copy.layout.xaxis, { showticklabels: false, ticks: "" });
  const [low, high] = copy.layout.meta.extent;
  const decimals = Math.min(Math.max(1 - Math.floor(Math.log10(high - low || 0.1)), 0), copy.layout.meta.decimals);
  const ticks = { tickvals: [low, high], ticktext: [low, high].map((value) => value.toFixed(decimals)) };
  Object.assign(copy.layout.yaxis, { title: { text: "" }, fixedrange: true, automargin: false, ...ticks });
  return copy;
}

const countWithin = ({ x, y }, [from, to]) =>
  x.filter((time, at) => y[at] !== null && time >= from && time <= to).length;

/** The figure with other series laid over it, each on a scale of its own. `others` are [name, figure]. */
function overlaid(figure, others, range) {
  const { colorway } = report.template.layout;
  others.forEach(([name, other], place) => {
    const { data, layout } = zoomed(other, range, other.data.slice(0, 1));
    const color = colorway[2 + (place % (colorway.length - 2))];
    const label = [name, layout.meta.unit && `(${layout.meta.unit})`].filter(Boolean).join(" ");
    const look = { line: { color, width: 1 }, marker: { color, size: 3 }, meta: "overlay", yaxis: `y${3 + place}` };
    const text = label.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`); // Plotly reads tags
    figure.data.push({ ...data[0], ...look, name: text, hovertemplate: "%{x}<br>%{y}<extra>%{fullData.name}</extra>" });
    const beside = {
      overlaying: "y",
      side: "right",
      anchor: "free",
      autoshift: true,
      tickmode: "auto",
      showgrid: false,
    };
    figure.layout[`yaxis${3 + place}`] = { ...layout.yaxis, ...beside, title: { text: "" }, tickfont: { color } };
  });
  return figure;
}
