// Keeps the entry form's files, and a page that holds no data, for when the server cannot be reached.
// The view that serves this file defines KEPT in front of it: the cache's name, that page, and the files.

const PATIENCE_MS = 6000;
// The pages that work without the server: a draft's form, and the form for a critical finding.
const URGENT = /^\/field\/.*\/(edit|finding)\/$/;

self.addEventListener("install", (event) => {
  // A redirect is the login page, which must not be kept in their place.
  const requests = [KEPT.shell, ...KEPT.files].map((url) => new Request(url, { cache: "reload", redirect: "error" }));
  event.waitUntil(caches.open(KEPT.cache).then((cache) => cache.addAll(requests)).then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => {
  const stale = (name) => name.startsWith("fieldwork-") && name !== KEPT.cache;
  const removed = caches.keys().then((names) => Promise.all(names.filter(stale).map((name) => caches.delete(name))));
  event.waitUntil(removed.then(() => self.clients.claim()));
});

self.addEventListener("message", (event) => event.data === "claim" && event.waitUntil(self.clients.claim()));

let failedAt = 0;

// The server's answer, or else what is kept. With `hurry`, a signal too weak to answer counts as none.
async function answer(request, kept, hurry) {
  const stored = await caches.match(kept, { cacheName: KEPT.cache, ignoreVary: true });
  if (!stored) return fetch(request);
  if (request.mode !== "navigate" && Date.now() - failedAt < PATIENCE_MS) return stored;
  const late = new Promise((resolve) => hurry && setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fetch(request).catch(() => null), late]);
  // Spankeep's own page about a full disk or a missing database has Retry-After. A proxy's error has not.
  if (response && (response.status < 502 || (!hurry && response.headers.has("Retry-After")))) return response;
  failedAt = Date.now();
  return stored;
}

self.addEventListener("fetch", (event) => {
  const { request } = event;
  const path = new URL(request.url).pathname;
  if (request.method !== "GET") return;
  if (request.mode === "navigate") event.respondWith(answer(request, KEPT.shell, URGENT.test(path)));
  else if (KEPT.files.includes(path)) event.respondWith(answer(request, path, true));
});
