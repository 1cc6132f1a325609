// On every page that an inspector sees: send this user's unsent work, and draw the entry form where there is one.

import * as device from "./device.js";
import { el, period } from "./dom.js";
import { Draft } from "./draft.js";
import { holdTextWhileOffline, lastBridge, queueFindings, unsentFinding } from "./forms.js";
import { Outbox } from "./outbox.js";

const RETRY_MS = 10_000;
const KEPT_MS = 60 * 24 * 3600_000;

const notices = document.getElementById("unsent");
const page = notices.dataset;
const root = document.getElementById("editor");
const fresh = JSON.parse(document.getElementById("draft")?.textContent ?? "null");
if (page.owner) device.confirmUser(page.owner);
if (page.worker) navigator.serviceWorker?.register(page.worker, { scope: "/" }).catch(() => null);
// A page that was on its way while the worker started is not yet the worker's, and has to ask.
navigator.serviceWorker?.ready.then(({ active }) => navigator.serviceWorker.controller || active.postMessage("claim"));
const owner = device.user();
const outbox = new Outbox(owner);
const bridge = owner && lastBridge(owner);
const raising = owner && queueFindings(outbox, bridge);
holdTextWhileOffline(page.worker);

// This user's drafts. Other users', and finished ones, are cleared away unless they hold unsent work.
function storedDrafts() {
  const found = [];
  for (const name of device.draftNames()) {
    const [, writer, id] = name.split("/");
    const draft = new Draft(writer, id);
    const wanted = writer === owner && draft.server?.editable && Date.now() - draft.data.opened < KEPT_MS;
    if (!wanted && !draft.unsent && !draft.data.typing) device.write(name, null);
    else if (writer === owner && draft.setup.id !== fresh?.setup.id) found.push(draft);
  }
  return found;
}

const stored = owner ? storedDrafts() : [];
const current = fresh ? new Draft(owner, fresh.setup.id, fresh)
  : root && stored.find((draft) => [draft.setup.urls.edit, draft.setup.urls.inspection].includes(location.pathname));
const others = stored.filter((draft) => draft !== current);
const link = (draft) => el("a", { href: draft.setup.urls.edit }, draft.setup.title);

// Most pages need neither of these.
const { editor } = current ? await import("./editor.js") : {};
const { stranded } = others.length ? await import("./unsent.js") : {};

function showUnsent() {
  const waiting = device.user() === owner ? others.filter((draft) => draft.unsent) : [];
  const lines = waiting.map((draft) => {
    const raised = Object.keys(draft.data.findings).length;
    if (raised && draft.trouble !== "refused") return el("p.alert.alert-danger", {}, "A critical finding on ", link(draft), " is not sent yet, so nobody else can see it.");
    if (draft.trouble !== "refused") return el("p.alert.alert-warning", {}, "This device holds unsent work on ", link(draft), ".");
    const left = stranded(draft);
    left.update();
    return el("div", {}, el("p.alert.alert-danger", {}, `The server no longer takes your work on ${draft.setup.title}.`), left.node);
  });
  const findings = device.user() === owner ? outbox.findings : [];
  const sent = outbox.sent.map(({ bridge, page }) => el("p.alert.alert-success", {}, el("a", { href: page }, `Your critical finding on ${bridge}`), " has reached the server."));
  notices.replaceChildren(...sent, ...findings.map((finding) => unsentFinding(outbox, finding)), ...lines);
}

if (current) {
  const amended = others.find((draft) => draft.setup.id === current.setup.amends);
  if (amended?.unsent && current.server.editable) current.adopt(amended);
  navigator.storage?.persist?.();
  editor(current, root);
} else if (root && !raising) {
  const help = !owner ? "The server cannot be reached, and logging in needs it. Unsent work stays on this device for its writer."
    : `This page needs the server. ${others.length ? "These drafts work without it:" : "A draft works without it once it has been opened on this device."}`;
  const about = (draft) => [draft.get("kind"), draft.get("date") ? period(draft.get("date")) : "undated"].join(", ");
  const line = (draft) => el("div.line", {}, link(draft), el("span.fine", {}, about(draft)));
  const retry = el("div.line", {}, el("a.btn.btn-plain", { href: location.pathname + location.search }, "Try the server again"));
  const raise = bridge && el("div.line", {}, el("a", { href: bridge.url }, `Raise a critical finding on ${bridge.number}`));
  root.append(el("div.card", {}, el("p.line.m-0", {}, help), others.map(line), raise, retry));
}

function sync() {
  outbox.sync();
  if (current && (current.unsent || !document.hidden)) current.sync();
  current?.announce();
  others.filter((draft) => draft.unsent).forEach((draft) => draft.sync());
}

[outbox, ...others].forEach((queue) => queue.addEventListener("change", showUnsent));
showUnsent();
sync();
setInterval(sync, RETRY_MS);
for (const name of ["online", "offline", "visibilitychange"]) addEventListener(name, sync);
addEventListener("pageshow", (event) => event.persisted && root && location.reload());
addEventListener("beforeunload", (event) => {
  if (outbox.unkept.size || (current?.unsent && !current.safe)) event.preventDefault();
});
