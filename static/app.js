// Conveniences on top of plain links and forms. Every page works without this file.

const SHORTCUTS_OFF = "genetree-shortcuts-off";
const find = (selector) => document.querySelector(selector);

document.cookie = `time_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; samesite=lax`;

let failedInBackground = false;

function showFailure(text, source) {
  failedInBackground = source.matches("[data-poll]");
  find("#failure span").textContent = text;
  find("#failure").hidden = false;
}

// htmx leaves the page as it is when a request fails, so what was typed stays; say why it failed.
document.addEventListener("htmx:responseError", ({ detail: { xhr, elt } }) => {
  const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showFailure(explained ? xhr.responseText : `The server answered ${xhr.status}. Reload and try again.`, elt);
});
document.addEventListener("htmx:sendError", ({ detail }) => {
  showFailure("The server cannot be reached. What you typed is still here.", detail.elt);
});
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, elt } }) => {
  if (xhr.status < 400 && (failedInBackground || !elt.matches("[data-poll]"))) find("#failure").hidden = true;
});

// A tab that nobody sees does not poll.
document.addEventListener("htmx:confirm", (event) => {
  if (event.detail.elt.matches("[data-poll]") && document.hidden) event.preventDefault();
});

// An update waits while it would discard something that the reader has filled in.
document.addEventListener("htmx:beforeSwap", (event) => {
  const { requestConfig, target } = event.detail;
  if (requestConfig.elt.matches("[data-poll]") && target.querySelector("[data-edited]")) event.preventDefault();
});
document.addEventListener("input", ({ target }) => {
  if (!target.closest("[hx-preserve]")) target.toggleAttribute("data-edited", true);
});

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.closest("#failure button")) find("#failure").hidden = true;
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-help]")) showHelp();
  const button = target.closest(".copy button");
  if (button) {
    const text = button.parentElement.querySelector("pre");
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "single-keys") localStorage.setItem(SHORTCUTS_OFF, target.checked ? "" : "yes");
  if (target.dataset.selectAll) {
    for (const box of document.querySelectorAll(`[form="${target.dataset.selectAll}"]`)) box.checked = target.checked;
  }
});

function showHelp() {
  find("#single-keys").checked = !localStorage.getItem(SHORTCUTS_OFF);
  find("#shortcuts").showModal();
}

function step(by) {
  const items = [...document.querySelectorAll("[data-item]")].filter((item) => item.checkVisibility());
  let at = items.findIndex((item) => item.contains(document.activeElement));
  if (at < 0) at = items.findIndex((item) => item.hasAttribute("aria-current"));
  items[at < 0 ? 0 : at + by]?.focus();
}

function press(key) {
  const controls = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)];
  const control = controls.find((each) => each.checkVisibility());
  // Keys only move around: a button, which might decide something, is never pressed by one.
  if (control?.matches("a")) control.click();
  else if (control) control.focus();
  else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (key === "x") document.activeElement.closest("li")?.querySelector(".select input")?.click();
  else if (key === "?") showHelp();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (key === "Enter" && (ctrlKey || metaKey) && target.form) {
    event.preventDefault();
    const button = target.matches("button") ? target : target.form.querySelector("button");
    // htmx learns which button was meant only from a click.
    if (button) button.click();
    else target.form.requestSubmit();
    return;
  }
  const busy = target.matches("input:not(.select *, [data-select-all]), textarea, select") || find("dialog[open]");
  if (busy || ctrlKey || metaKey || altKey || localStorage.getItem(SHORTCUTS_OFF)) return;
  if (press(key)) event.preventDefault();
});

htmx.onLoad(() => {
  for (const element of document.querySelectorAll("[data-needs-script]")) element.hidden = false;
  for (const element of document.querySelectorAll("[data-without-script]")) element.hidden = true;
});

htmx.onLoad((root) => {
  for (const link of root.querySelectorAll(":is(.tabs, .side-menu) [aria-current]")) {
    link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.offsetLeft - 64;
  }
  // On a phone, a form's error may be far down the page.
  const fault = root.querySelector("[aria-invalid=true], form .errorlist, form [role=alert]");
  fault?.closest("form").querySelector("[aria-invalid=true]")?.focus({ preventScroll: true });
  fault?.scrollIntoView({ block: "center" });
});

// The tree and the open node are replaced separately; carry over what the reader did to them.
let folds = new Map();
let nodeScroll, lastLeaf;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isUpdate = detail.requestConfig.elt.matches("[data-poll], [data-in-place], [data-in-place] *");
  const kept = isUpdate ? detail.target.querySelectorAll("details[id]") : [];
  folds = new Map([...kept].map((fold) => [fold.id, fold.open]));
  nodeScroll = isUpdate ? find(".node")?.scrollTop : undefined;
});
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  const node = find(".node");
  if (node && nodeScroll) node.scrollTop = nodeScroll;
  for (const leaf of document.querySelectorAll(".leaf[data-gene]")) {
    if (leaf.dataset.gene === node?.dataset.gene) leaf.setAttribute("aria-current", "true");
    else leaf.removeAttribute("aria-current");
  }
  if (detail.target.id !== "node") return;
  const { elt, verb } = detail.requestConfig;
  if (verb === "post") htmx.trigger("#tree", "refresh");
  if (elt.matches(".leaf")) {
    lastLeaf = elt.id;
    node.focus();
  } else if (verb === "post" && document.activeElement === document.body) node?.focus({ preventScroll: true });
  else if (!node) document.getElementById(lastLeaf)?.focus();
});
