// The server draws every page. This sends each change at once, and swaps in the parts that differ while work goes on.
"use strict";

const POLL_MILLISECONDS = 400;
const FOCUSABLE = "a, button, input, select, textarea, summary, [tabindex]";
const ALREADY_STARTED = 409;
const options = document.getElementById("options");
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let queue = Promise.resolve();
let waiting = 0;
let timer;

function complain(text) {
  const trouble = document.getElementById("trouble");
  trouble.textContent = text;
  trouble.hidden = !text;
}

function reveal(name, focuses) {
  const control = document.getElementById(`control-${name}`);
  if (!control) return;
  const folded = control.closest("details");
  if (folded) folded.open = true;
  control.scrollIntoView({ block: "center" });
  if (focuses) control.querySelector("select, input, textarea")?.focus({ preventScroll: true });
}

function swap(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const isTyping = focused?.matches("input[type=text], textarea") && "typing" in focused.dataset;
  if (isTyping) return;
  const gainsError = fresh.matches(".has-error") && !part.matches(".has-error");
  const ticks = part.querySelector(".ticks")?.scrollTop;
  shown.set(fresh.id, fresh.outerHTML);
  for (const open of part.querySelectorAll("details[open][data-chosen]")) {
    fresh.querySelector(`#${open.id}`)?.setAttribute("open", "");
    fresh.querySelector(`#${open.id}`)?.setAttribute("data-chosen", "");
  }
  const place = [...part.querySelectorAll(FOCUSABLE)].indexOf(focused);
  part.replaceWith(fresh);
  if (ticks) fresh.querySelector(".ticks")?.scrollTo(0, ticks);
  const stops = fresh.querySelectorAll(FOCUSABLE);
  if (focused) (document.getElementById(focused.id) ?? stops[place] ?? stops[0])?.focus({ preventScroll: true });
  if (gainsError) reveal(fresh.id.replace("control-", ""), false);
}

async function exchange(body) {
  let response;
  try {
    response = await fetch(location.pathname, body ? { method: "POST", body } : {});
  } catch {
    return complain("The page has been stopped. Run 'markersift app' again, and open its new address. Nothing is lost.");
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status === ALREADY_STARTED) return location.reload();
  if (!response.ok) return complain((page.getElementById("problem") ?? page.body).textContent);
  if (waiting > 1) return; // A later change is on its way, and this answer would undo it on the screen.
  complain("");
  document.body.dataset.form = page.body.dataset.form;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    const wasSent = body && part?.matches(".control") && part.querySelector("input[type=file]");
    if (part && (wasSent || shown.get(fresh.id) !== fresh.outerHTML)) swap(part, fresh);
  }
  watch(page.body.hasAttribute("data-busy"));
}

function send(body) {
  clearTimeout(timer);
  waiting += 1;
  if (body) document.body.setAttribute("data-busy", "");
  queue = queue.then(() => exchange(body)).finally(() => (waiting -= 1));
}

function watch(isBusy) {
  document.body.toggleAttribute("data-busy", isBusy);
  clearTimeout(timer);
  if (isBusy) timer = setTimeout(send, POLL_MILLISECONDS);
}

function sendWords(name, words) {
  const body = new FormData();
  body.append("changed", name);
  for (const word of words) body.append(name, word);
  send(body);
}

function isTooLarge(form) {
  const files = [...form.querySelectorAll("input[type=file]")].flatMap((input) => [...input.files]);
  const isOver = files.reduce((sum, file) => sum + file.size, 0) >= Number(document.body.dataset.uploadLimit);
  complain(isOver ? "That is too large to upload. Give its path on this computer instead." : "");
  return isOver;
}

options?.addEventListener("submit", (event) => event.preventDefault());
options?.addEventListener("input", ({ target }) => (target.dataset.typing = ""));
options?.addEventListener("change", ({ target }) => {
  delete target.dataset.typing;
  if (target.type === "file" && isTooLarge(options)) return (target.value = "");
  sendWords(target.name, new FormData(options).getAll(target.name));
});

// A study must not start before the last change to its settings has arrived.
document.addEventListener("submit", (event) => {
  if (!options || event.target === options) return;
  event.preventDefault();
  const { action } = event.target;
  queue.then(() => {
    const form = Object.assign(document.createElement("form"), { action, method: "post" });
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "seen", value: document.body.dataset.form }));
    document.body.appendChild(form).submit();
  });
});

const first = document.getElementById("new");
first?.addEventListener("change", ({ target }) => {
  if (target.files?.length) target.nextElementSibling.textContent = [...target.files].map((file) => file.name).join(", ");
});
first?.addEventListener("submit", (event) => {
  const hasData = first.elements["upload-data"].files.length || first.elements["path-data"].value.trim();
  if (isTooLarge(first) || !hasData) event.preventDefault();
  if (!hasData) complain("Give a file of measurements first, or try the demo.");
});

document.addEventListener("click", (event) => {
  const { dataset } = event.target;
  if (event.target.matches("summary")) {
    event.target.parentElement.dataset.chosen = "";
  } else if (dataset?.show) {
    event.preventDefault();
    reveal(dataset.show, true);
  } else if (dataset?.words) {
    sendWords(dataset.name, JSON.parse(dataset.words));
  } else if (dataset?.remove) {
    sendWords("remove", [dataset.remove]);
  } else if (dataset?.again !== undefined) {
    sendWords("again", []);
  } else if (dataset?.copy) {
    navigator.clipboard.writeText(document.getElementById(dataset.copy).textContent);
    event.target.textContent = "Copied";
  }
});

if (options) addEventListener("focus", () => send()); // Another tab may have changed the study.

if (location.search) history.replaceState(null, "", location.pathname); // The token is in a cookie by now.
const wanted = document.querySelector(".has-error")?.id ?? location.hash.slice(1);
if (wanted) reveal(wanted.replace("control-", ""), true);
watch(document.body.hasAttribute("data-busy"));
