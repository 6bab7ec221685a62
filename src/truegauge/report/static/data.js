// Unpacking what report/packing.py packed, and writing it into the page. Users' text is only ever set as text.

const DAY = 86_400_000;
const FLAGS = { 3: "For review", 4: "Rejected", 2: "Not evaluated", 9: "Missing", 1: "Kept" };

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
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
/** A name as it is searched for. */
const folded = (text) => text.toLowerCase().replace(/\s/g, "");

/** A run holds the archive, so the server has nothing to give. */
class Busy extends Error {}

/** A part that the file carries or, in `truegauge web`, that the server makes on request. */
async function inflate(part) {
  let packed = byId(`packed-${part}`)?.textContent;
  if (packed === undefined) {
    const answer = await fetch(part);
    packed = await answer.text();
    if (!answer.ok) throw answer.status === 503 ? new Busy() : new Error(packed);
  }
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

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

const read = async (part) => withTimes(JSON.parse(await inflate(part)));
const unpacked = new Map();
const outdated = new Set();

/** Read a part once. While a run holds the archive, an outdated part is better than none. */
async function unpack(part) {
  if (!unpacked.has(part) || outdated.has(part)) {
    try {
      unpacked.set(part, await read(part));
      outdated.delete(part);
    } catch (error) {
      if (!(error instanceof Busy && unpacked.has(part))) throw error;
    }
  }
  return unpacked.get(part);
}

function complain(error) {
  if (error instanceof Busy) return;
  const needs = document.body.dataset.served
    ? "Is truegauge web still running?"
    : "It needs a browser from 2023 or later, and the whole file.";
  byId("trouble").textContent = `A part of this report could not be shown. ${needs} (${error})`;
  byId("trouble").hidden = false;
}
addEventListener("unhandledrejection", (event) => complain(event.reason));

const report = await read("index");
const served = Boolean(document.body.dataset.served);

/** Columns of spans, as a list of them. */
function spansIn(columns) {
  return columns.start.map((start, row) => ({
    ...Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[row]])),
    end: start + columns.duration[row],
  }));
}

const partOf = (name) => (served ? `subject?${new URLSearchParams({ name })}` : report.names.indexOf(name));

/** A point or buoy. If a run keeps it from us, it has a name and no `series`. */
async function subjectNamed(name) {
  const bare = { name, flags: [], events: [], decisions: [] };
  if (!report.names.includes(name)) return bare; // a feed or a file can have a matter too
  try {
    const subject = await unpack(partOf(name));
    return Object.assign(subject, { name, flags: (subject.flags ??= spansIn(subject.findings)) });
  } catch (error) {
    if (error instanceof Busy) return bare;
    throw error;
  }
}

/**
 * The figures of some points, buoys or loads, each given as [role, name]; null for one that cannot be had.
 * The server gives every reading between the two stamps of `range`.
 */
async function seriesOf(wanted, range) {
  if (served) {
    const bounds = range ? range.map((time, end) => [end ? "to" : "from", stamp(instant(time))]) : [];
    try {
      return await read(
        `series?${new URLSearchParams([...wanted.map(([role, name]) => ["of", `${role}:${name}`]), ...bounds])}`,
      );
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
      return wanted.map(([role, name]) => (role === "load" ? null : (unpacked.get(partOf(name))?.series ?? null)));
    }
  }
  const { loads } = await unpack("figures");
  return Promise.all(
    wanted.map(async ([role, name]) => (role === "load" ? loads[name] : (await subjectNamed(name)).series)),
  );
}

const addressOf = (name, ...parts) => `#${[report.name, encodeURIComponent(name), ...parts].join("/")}`;
const matterAddress = (matter) => addressOf(matter.name, "matter", matter.number);
/** The value tells apart readings that share a time. */
const readingsAddress = (name, { start, end, shared, value, lat }) =>
  addressOf(name, "readings", start, end, ...(shared ? [value ?? lat] : []));
