// Keys, and little else. Every screen works without this.
"use strict";

// The cookie has the token now, and an address gets copied and bookmarked.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

// Browsers focus only when they first paint. Letters typed before that would be taken for keys.
document.querySelector("[autofocus]")?.focus();

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus();
  else control.click();
});

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-back]")) history.back();
});

document.querySelector("textarea.sql")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});

// A second press would answer the same question again, perhaps otherwise.
let isSending = false;
addEventListener("pageshow", () => (isSending = false));
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isSending) event.preventDefault();
  isSending = true;
  if (event.target.dataset.slow && event.submitter) event.submitter.textContent = event.target.dataset.slow;
});

let hasTyped = false;
document.addEventListener("input", () => (hasTyped = true));

// Shows a build's progress, and says when this page has gone stale.
async function watch(drawn) {
  let status = document.getElementById("status");
  try {
    const reply = await fetch(status.dataset.source);
    if (reply.status === 403) throw new Error("Another server has this port");
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("status");
    const hasEnded = "busy" in status.dataset && !("busy" in fresh.dataset);
    const isRenewed = !("busy" in fresh.dataset) && fresh.dataset.edition !== drawn;
    // Only Home renews itself: elsewhere a key could answer a question that had just changed.
    if ((hasEnded || isRenewed) && status.closest("[data-reloads]") && !hasTyped && !isSending) return location.reload();
    if (!fresh.isEqualNode(status)) status.replaceWith((status = fresh));
    document.getElementById("renewed").hidden = !isRenewed;
    document.getElementById("gone").hidden = true;
  } catch {
    document.getElementById("gone").hidden = isSending;
  }
  setTimeout(watch, "busy" in status.dataset ? 500 : 3000, drawn);
}

const shown = document.getElementById("status");
if (shown) setTimeout(watch, "busy" in shown.dataset ? 500 : 3000, shown.dataset.edition);
