// The theme, the keys, and buttons that wait.
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

addEventListener("click", ({ target }) => {
  if (target.id !== "theme") return;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=range])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const rows = [...document.querySelectorAll("[data-row]")].filter((each) => each.checkVisibility());
  const move = { j: 1, k: -1 }[event.key];
  const bound = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  if (move) rows[Math.max(0, rows.indexOf(document.activeElement) + move)]?.focus();
  else if (bound) bound.matches("input") ? bound.focus() : bound.click();
  if (move || bound) event.preventDefault();
});

addEventListener("submit", ({ submitter: button }) => {
  if (!button?.dataset.busy) return;
  const label = button.textContent;
  Object.assign(button, { textContent: button.dataset.busy, disabled: true });
  addEventListener("pageshow", () => Object.assign(button, { textContent: label, disabled: false }), { once: true });
});
