// Sends forms without leaving the page, so that a failure never loses what was
// typed, and swaps in the parts of the answer that are marked data-region.
// Every page also works without it.

const byId = (id) => document.getElementById(id);
let reading = null; // the question under way, which a newer one cancels
let typing = 0;
let polling = 0;
let refresh = byId("main").dataset.refresh; // seconds, while the page has progress to show
let troubled = false; // the alert is from polling, which may also take it away

export function warn(message, link) {
  const box = document.createElement("div");
  box.className = "verdict bad";
  const heading = box.appendChild(document.createElement("h2"));
  heading.textContent = message;
  if (link) {
    const a = box.appendChild(document.createElement("a"));
    Object.assign(a, link);
  }
  byId("alerts").replaceChildren(box);
}

function swap(page, keepAlerts) {
  const focused = document.activeElement;
  for (const old of document.querySelectorAll("[data-region]")) {
    const fresh = page.getElementById(old.id);
    if (!fresh || "keep" in fresh.dataset || (keepAlerts && old.id === "alerts")) continue;
    old.removeAttribute("data-stale");
    // A region of fields stays while its shape does: the user may be typing in it.
    if ("shape" in old.dataset ? old.dataset.shape === fresh.dataset.shape : old.isEqualNode(fresh)) continue;
    const summaries = (region) => [...region.querySelectorAll("details > summary")];
    const open = new Set(summaries(old).filter((s) => s.parentNode.open).map((s) => s.textContent));
    const secrets = new Map([...old.querySelectorAll("[type=password]")].map((field) => [field.name, field.value]));
    Object.assign(old.dataset, fresh.dataset);
    old.replaceChildren(...fresh.childNodes);
    for (const summary of summaries(old)) summary.parentNode.open ||= open.has(summary.textContent);
    for (const field of old.querySelectorAll("[type=password]")) field.value = secrets.get(field.name) ?? "";
    const news = old.querySelector("[data-announce]");
    if (news) byId("announcer").textContent = news.textContent;
  }
  if (!focused.isConnected) (byId(focused.id) ?? byId("answer") ?? byId("main")).focus({ preventScroll: true });
}

// Like ask and send, it reports whether the page now shows the answer.
function show(page, { polled, pressed }) {
  const main = page.getElementById("main");
  if (main?.dataset.page === "sign-in") {
    warn("You are signed out. What you typed is still here.", { href: "/sign-in", target: "_blank", textContent: "Sign in, in a new tab" });
    return false;
  }
  if (!main) throw new Error("not a page");
  const failed = main.dataset.page !== byId("main").dataset.page;
  swap(page, polled && !failed && !troubled);
  troubled = polled && failed;
  if (failed) {
    poll(refresh && 10);
    return false;
  }
  refresh = main.dataset.refresh;
  if (main.dataset.address) history.replaceState(history.state, "", main.dataset.address);
  document.dispatchEvent(new CustomEvent("answered", { detail: { page, pressed } }));
  poll(refresh);
  return true;
}

async function ask(url, options, how = {}) {
  try {
    const response = await fetch(url, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const signedOut = page.getElementById("main")?.dataset.page === "sign-in";
    if (response.redirected && (options.method === "POST" || !signedOut)) {
      location.assign(response.url);
      return false;
    }
    return show(page, how);
  } catch (error) {
    if (error.name === "AbortError") return false;
    if (how.polled) {
      warn("The server does not answer, so this page may be out of date. It keeps trying.");
      troubled = true;
      poll(5);
    } else {
      warn("The server did not answer. What you typed is still here; try again.");
    }
    return false;
  }
}

function cancelReading() {
  clearTimeout(typing);
  clearTimeout(polling);
  reading?.abort();
  reading = new AbortController();
  return reading.signal;
}

function poll(seconds) {
  clearTimeout(polling);
  if (seconds) polling = setTimeout(() => ask(location.href, { signal: cancelReading() }, { polled: true }), seconds * 1000);
}

export async function send(form, pressed) {
  if (form.ariaBusy === "true") return false;
  const action = pressed?.getAttribute("formaction") ?? form.getAttribute("action");
  const fields = new URLSearchParams(new FormData(form, pressed));
  const signal = cancelReading();
  if (!form.hasAttribute("data-live") || pressed?.hasAttribute("formaction")) {
    form.ariaBusy = "true"; // it changes something, so it is neither cancelled nor sent twice
    const shown = await ask(action, { method: "POST", body: fields }, { pressed });
    form.ariaBusy = null;
    return shown;
  }
  for (const field of form.querySelectorAll("[type=password]")) fields.delete(field.name);
  byId("answer")?.setAttribute("data-stale", "");
  if (form.getAttribute("method") === "post") return ask(action, { method: "POST", body: fields, signal }, { pressed });
  return ask(`${action}?${fields}`, { signal }, { pressed });
}

document.addEventListener("input", ({ target }) => {
  if (!target.form?.hasAttribute("data-live") || target.hasAttribute("data-quiet")) return;
  cancelReading();
  typing = setTimeout(() => send(target.form), 180);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.hasAttribute("data-plain") || (form.getAttribute("method") !== "post" && !form.hasAttribute("data-live"))) return;
  event.preventDefault();
  send(form, event.submitter);
});

poll(refresh);

// A shared template's text is in the fragment, which signing in would lose. The tab keeps it meanwhile.
if (byId("sign-in")) {
  if (location.hash) sessionStorage.setItem("fragment", location.hash);
} else if (sessionStorage.getItem("fragment")) {
  if (!location.hash) history.replaceState(history.state, "", sessionStorage.getItem("fragment"));
  sessionStorage.removeItem("fragment");
}
