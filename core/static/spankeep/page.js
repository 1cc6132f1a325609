// Behaviour that every page has: live job progress, confirmations, and forms that submit on change.

const POLL_MS = 1500;

// An element with data-live holds a fragment that is fetched again until it says that it is done.
async function follow(element) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  const response = await fetch(element.dataset.live).catch(() => null);
  if (response?.redirected) return location.reload();
  if (response?.ok) {
    const ended = response.headers.get("Jobs-Ended");
    if (ended !== element.dataset.ended && "reload" in element.dataset) return location.reload();
    element.innerHTML = await response.text();
    if (!element.children.length) return;
  }
  follow(element);
}
document.querySelectorAll("[data-live]").forEach(follow);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});
