/// <reference lib="dom" />
// Refreshes the overview in place, and adds "Choose all". Every page works without it.
/* global document, location, DOMParser, getSelection */

const REFRESH_MS = 2000;
const PATIENCE_MS = 10_000;

for (const button of /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("button.all"))) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const boxes = [...(button.form?.querySelectorAll("input") ?? [])].filter((input) => input.type === "checkbox");
    const checked = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = checked;
  });
}

/** @param {HTMLElement} live */
async function refresh(live) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.status === 401) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("live");
  if (!fresh) throw new Error(`the relay answered ${response.status}`);

  // Someone may be copying an error, or be in the middle of a click.
  const selection = getSelection();
  if ((selection?.isCollapsed === false && live.contains(selection.anchorNode)) || live.matches(":active")) return;
  const focused = [...live.querySelectorAll("a")].find((link) => link === document.activeElement)?.href;
  live.replaceChildren(...fresh.childNodes);
  [...live.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

const [live, pause, stale] = ["live", "pause", "stale"].map((id) => document.getElementById(id));
if (live && pause && stale) {
  let paused = false;
  pause.hidden = false;
  pause.addEventListener("click", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume updates" : "Pause updates";
  });
  const tick = async () => {
    if (!paused && !document.hidden) stale.hidden = await refresh(live).then(() => true, () => false);
    setTimeout(tick, REFRESH_MS);
  };
  setTimeout(tick, REFRESH_MS);
}
