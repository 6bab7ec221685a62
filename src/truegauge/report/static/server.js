// Talking to `truegauge web`: sending decisions, and following what runs and other people do to the archive.

const WATCH_EVERY = 2000;
let state = { edition: report.edition, busy: false, queued: [], refused: [] };

function tell(message, refused = false) {
  Object.assign(byId("told"), { textContent: message, hidden: !message });
  byId("told").classList.toggle("refused", refused);
}

async function send(request, address) {
  const body = JSON.stringify({ ...request, timezone: report.timezone });
  let receipt;
  try {
    const answer = await fetch("decisions", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!answer.ok) return tell(`Not stored. ${await answer.text()}`, true);
    receipt = await answer.json();
  } catch {
    return tell("Not stored, as the server did not answer. Start truegauge web again, and open its new address.", true);
  }
  if (receipt.state === "queued" && address && request.action !== "correct") waiting.set(address, request);
  if (receipt.state !== "refused") byId("decide").elements.why.value = "";
  await askState();
  await route();
  tell(receipt.state === "refused" ? `Not stored. ${receipt.message}` : receipt.message, receipt.state === "refused");
}

async function askState(path = "state", options = {}) {
  const wasBusy = state.busy;
  state = await (await fetch(path, options)).json();
  if (!state.queued.length) waiting.clear();
  for (const request of state.queued.filter(({ action }) => action !== "correct")) {
    const matter = report.matters.find(({ number }) => number === request.matter);
    if (matter) waiting.set(matterAddress(matter), request);
  }
  showWaiting();
  showState();
  return wasBusy && !state.busy;
}

const isOutdated = () => state.edition !== report.edition && !state.busy;

function showState() {
  const notices = state.refused.map(({ id, who, why }) => {
    const onclick = () => askState(`refusals/${encodeURIComponent(id)}`, { method: "DELETE" });
    return [
      `A decision by ${who} waited for a run, and was then not stored. ${why} `,
      element("button", { onclick }, "Dismiss"),
    ];
  });
  const queued = state.queued.length ? ` Waiting to be stored: ${state.queued.length}.` : "";
  if (state.busy) notices.push([`A run is using the archive. You can go on deciding: nothing is lost.${queued}`]);
  else if (isOutdated()) notices.push(["The archive has changed. ", element("button", { onclick: route }, "Show it")]);
  const shown = notices.map((parts) => element("p", { className: "notice" }, ...parts));
  if (shown.map(({ textContent }) => textContent).join("") !== byId("state").textContent)
    byId("state").replaceChildren(...shown);
}

/** Replace the overview with the server's latest, keeping what the reader had opened, sorted and sought. */
async function refresh() {
  const answer = await fetch(".");
  if (!answer.ok) return;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const summaries = (parent) => [...parent.querySelectorAll("details[id]")];
  for (const { id, open } of summaries(byId("overview"))) page.getElementById(id)?.toggleAttribute("open", open);
  clear(byId("overview"));
  byId("overview").append(...page.getElementById("overview").children);
  byId("dates").replaceChildren(...page.getElementById("dates").children);
  byId("packed-index").textContent = page.getElementById("packed-index").textContent;
  const checked = report.checked;
  Object.assign(report, await read("index"));
  state.edition = report.edition;
  for (const part of unpacked.keys()) if (part !== "figures" || checked !== report.checked) outdated.add(part);
  prepareOverview();
  showState();
  preparePaper();
}

/** The page follows the archive by itself, except under the eyes of someone who has begun to decide. */
async function watch() {
  try {
    const runEnded = await askState();
    if (runEnded) prepareOverview();
    const isTyping = document.activeElement.matches("input, select");
    const isDeciding = !byId("subject").hidden && byId("decide").dataset.begun;
    if ((isOutdated() || runEnded) && !isTyping && !isDeciding) await route();
  } catch {
    byId("state").replaceChildren(element("p", { className: "notice" }, "truegauge web has stopped."));
  }
  setTimeout(watch, WATCH_EVERY);
}
