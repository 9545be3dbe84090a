// A decision belongs to what was on the screen. When a page or a fragment replaces another, the spot
// where a click meant for the old one would land is covered for a moment. A click anywhere else
// goes through, and an automated browser waits for the cover to lift.
// This file blocks rendering, so that no button is painted before its cover.
(() => {
  const COVER_MS = 600; // Longer than the slowest double click.
  const SLOWEST_PAGE_MS = 30_000;
  const LAST_CLICK = "genetree-last-click";
  const BUTTONS = "form[method=post] :is(button, [type=submit], [type=checkbox])";

  function cover({ x, y, width, height }) {
    const element = document.createElement("div");
    element.dataset.cover = "";
    element.style.cssText = `position: fixed; z-index: 99; cursor: progress;
      left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
    document.documentElement.append(element);
    return () => setTimeout(() => element.remove(), COVER_MS);
  }

  function coverLastClick() {
    const click = JSON.parse(sessionStorage.getItem(LAST_CLICK));
    sessionStorage.removeItem(LAST_CLICK);
    return click && Date.now() - click.at < SLOWEST_PAGE_MS ? cover(click) : () => {};
  }

  addEventListener("click", ({ target, detail, pointerType, clientX, clientY }) => {
    if (!detail || !target.closest("a[href], button, [type=submit]")) return;
    const size = pointerType === "touch" ? 64 : 24; // A finger's second tap strays further.
    const spot = { x: clientX - size / 2, y: clientY - size / 2, width: size, height: size };
    sessionStorage.setItem(LAST_CLICK, JSON.stringify({ ...spot, at: Date.now() }));
  }, true);
  addEventListener("DOMContentLoaded", coverLastClick());

  // An update that nobody asked for covers each button that is new, moved, or decides something else.
  function buttons() {
    return new Map([...document.querySelectorAll(BUTTONS)].map((button) => {
      const { form, name, value } = button;
      const box = button.getBoundingClientRect();
      const subject = [...form.querySelectorAll("[type=hidden]:not([name^=csrf])")].map((field) => field.value);
      return [JSON.stringify([form.getAttribute("action"), subject, name, value, box.x, box.y]), box];
    }));
  }

  const isPoll = ({ requestConfig }) => requestConfig?.elt.matches("[data-poll]");
  let before = new Map();
  addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (isPoll(detail)) before = buttons();
  });
  addEventListener("htmx:afterSwap", ({ detail }) => {
    if (!isPoll(detail)) return coverLastClick()();
    const after = buttons();
    for (const [key, box] of after) if (box.width && !before.has(key)) cover(box)();
    before = after;
  });

  // A form is not sent again while its answer is awaited.
  addEventListener("submit", (event) => {
    if (!event.target.matches("[method=post]:is(.htmx-request, .sending)")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }, true);
  addEventListener("submit", ({ target, defaultPrevented }) => {
    if (defaultPrevented || !target.matches("[method=post]")) return;
    target.classList.add("sending");
    // Nothing tells a page that its navigation was stopped.
    setTimeout(() => target.classList.remove("sending"), SLOWEST_PAGE_MS / 3);
  });
})();
