// Moving between the overview and one point or buoy.

const places = new Map();
let shownAddress = null;
let overviewAddress = "#today";
let turn = 0;

/** Show what the address names. An address that was shown before opens at the place where it was left. */
async function route() {
  const [address, mine] = [location.hash || "#today", ++turn];
  const returning = history.state?.seen || (address === overviewAddress && byId("overview").hidden);
  if (shownAddress) places.set(shownAddress, scrollY);
  history.replaceState({ seen: true }, "");
  if (served && isOutdated()) await refresh();
  if (served && address !== shownAddress) tell("");
  const [section, name, ...rest] = address.slice(1).split("/");
  const isCurrent = () => mine === turn;
  if (section === report.name && name) {
    const place = (returning && places.get(address)) || 0;
    await showSubject(decodeURIComponent(name), rest, isCurrent);
    if (isCurrent()) scrollTo(0, place);
  } else if (isCurrent()) {
    [byId("overview").hidden, byId("subject").hidden] = [false, true];
    walk.clear();
    fitScreen();
    overviewAddress = address;
    if (returning && places.has(address)) scrollTo(0, places.get(address));
    else if (section === "today") scrollTo(0, 0);
    else byId(section)?.scrollIntoView();
  }
  if (isCurrent()) document.body.dataset.shown = shownAddress = address;
}

const undrawn = new Set();

function drawOnce(plot) {
  const figure = report.figures[plot.dataset.figure] ?? unpacked.get("figures")?.figures[plot.dataset.figure];
  if (!figure || !undrawn.delete(plot)) return;
  draw(plot, figure).on("plotly_click", ({ points: [{ data, customdata }] }) => {
    if (data.meta === "subjects") location.hash = addressOf(customdata);
  });
}

const nearing = new IntersectionObserver(
  async (entries) => {
    const plots = entries.filter(({ isIntersecting }) => isIntersecting).map(({ target }) => target);
    if (plots.length) await Promise.all([plotly(), unpack("figures").catch(complain)]);
    plots.filter((plot) => plot.clientWidth).forEach(drawOnce);
  },
  { rootMargin: "400px" },
);

function prepareOverview() {
  prepareTable();
  showWaiting();
  nearing.disconnect();
  undrawn.clear();
  for (const plot of document.querySelectorAll("[data-figure]:empty")) {
    undrawn.add(plot);
    nearing.observe(plot);
  }
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("resize", () => matchMedia("print").matches || fitScreen());
prepareOverview();
if (served) await askState();
await route();
if (served) setTimeout(watch, WATCH_EVERY);
