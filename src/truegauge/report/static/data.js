// Unpacking what report/packing.py packed, and writing it into the page. Users' text is only ever set as text.

const DAY = 86_400_000;
const FLAGS = { 3: "For review", 4: "Rejected", 2: "Not evaluated", 9: "Missing", 1: "Kept" };

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function inflate(name) {
  const text = atob(byId(`packed-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

// Every time is the site's wall clock, handled as if it were UTC, so the reader's own zone changes nothing.
const stamp = (milliseconds) => new Date(milliseconds).toISOString().slice(0, -1).replace("T", " ");
const instant = (text) =>
  Date.parse(text.length <= 10 ? text : `${text.replace(" ", "T").padEnd(16, ":00").slice(0, 23)}Z`);
const shortened = (text) => text.replace(/\.000$/, "").replace(/(:\d\d):00$/, "$1");
const clock = (microseconds) => shortened(stamp(microseconds / 1000)).replace(/ 00:00$/, "");
const during = ({ start, end }) => (end > start ? `${clock(start)} to ${clock(end)}` : clock(start));
const words = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("-", " ");
const grouped = (number) => number.toLocaleString("en");

function withTimes(value) {
  if (value?.steps) {
    let [time] = value.since;
    return value.steps.map((step) => shortened(stamp((time += step * value.interval))));
  }
  if (value && typeof value === "object" && typeof value[0] !== "number") {
    for (const key of Object.keys(value)) value[key] = withTimes(value[key]);
  }
  return value;
}

const unpacked = new Map();

function unpack(name) {
  if (!unpacked.has(name))
    unpacked.set(
      name,
      inflate(name).then((text) => withTimes(JSON.parse(text))),
    );
  return unpacked.get(name);
}

function complain(error) {
  byId("trouble").textContent =
    `A part of this report could not be shown. It needs a browser from 2023 or later, and the whole file. (${error})`;
  byId("trouble").hidden = false;
}
addEventListener("unhandledrejection", (event) => complain(event.reason));

const report = await unpack("index");
const numberOf = new Map(report.names.map((name, number) => [name, number]));

/** Columns of spans, as a list of them. */
function spansIn(columns) {
  return columns.start.map((start, row) => ({
    ...Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[row]])),
    end: start + columns.duration[row],
    row,
  }));
}

async function subjectAt(number) {
  const [subject, events] = await Promise.all([unpack(number), unpack("events")]);
  if (!subject.name) {
    const findings = spansIn(subject.findings);
    Object.assign(subject, { number, name: report.names[number], events: events[number], findings });
  }
  return subject;
}

const addressOf = (number, ...parts) => `#${[report.name, number, ...parts].join("/")}`;
