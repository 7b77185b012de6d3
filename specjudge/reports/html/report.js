"use strict";

const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const checks = [...document.querySelectorAll(".check")];
const resultButtons = [...document.querySelectorAll(".results button")];
const fields = ["q", "page", "cause"].map(byId);
const unfiltered = byId("shown").textContent;
const searchable = new Map();
let result = "";

function textOf(check) {
  if (!searchable.has(check)) {
    // Without the headings and commands, which are the same in every check.
    const parts = check.querySelectorAll("summary, .ruling > :first-child, .plan, blockquote, .rows:not(.commands), dd:not(.files)");
    const texts = [check.parentElement.dataset.page, ...[...parts].map((part) => part.textContent)];
    searchable.set(check, texts.join(" ").toLowerCase());
  }
  return searchable.get(check);
}

function applyFilters() {
  const [query, page, cause] = fields.map((field) => field.value);
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = (value, actual) => !value || value === actual;
  const matches = (check) =>
    wanted(result, check.dataset.result) &&
    wanted(cause, check.dataset.cause) &&
    wanted(page, check.parentElement.dataset.page) &&
    words.every((word) => textOf(check).includes(word));
  for (const check of checks) check.hidden = !matches(check);
  const shown = checks.filter((check) => !check.hidden);
  const pages = new Set(shown.map((check) => check.parentElement));
  for (const section of document.querySelectorAll(".page")) section.hidden = !pages.has(section);
  for (const button of resultButtons) button.setAttribute("aria-pressed", button.value === result);
  byId("nothing").hidden = shown.length > 0 || checks.length === 0;
  byId("shown").textContent = shown.length === checks.length ? unfiltered : `${shown.length} of ${unfiltered}`;
}

function filtersChanged() {
  const filters = [...fields.map((field) => [field.id, field.value]), ["result", result]];
  history.replaceState(null, "", `#${new URLSearchParams(filters.filter(([, value]) => value))}`);
  applyFilters();
  if (byId("checks").getBoundingClientRect().top < 0) byId("checks").scrollIntoView();
}

// The address holds either a check or page to go to, or the filters.
function followAddress() {
  const hash = location.hash.slice(1);
  const target = byId(hash);
  const filters = new URLSearchParams(target ? "" : hash);
  for (const field of fields) field.value = filters.get(field.id) ?? "";
  result = filters.get("result") ?? "";
  applyFilters();
  if (target?.matches(".check")) {
    target.open = true;
    target.firstElementChild.focus({ preventScroll: true });
  }
  if (hash) (target ?? byId("checks")).scrollIntoView();
}

function moveFocus(by) {
  const shown = checks.filter((check) => !check.hidden);
  const next = shown[Math.max(0, shown.indexOf(document.activeElement.closest(".check")) + by)];
  next?.firstElementChild.focus();
}

async function copy(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code); // plain http has no clipboard
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function enlarge({ src, alt }) {
  Object.assign(byId("zoom").querySelector("img"), { src, alt });
  byId("zoom").showModal();
}

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("a, button, dialog");
  if (!control) return;
  if (control.closest("#zoom")) byId("zoom").close();
  else if (control.matches("#theme")) switchTheme();
  else if (control.matches(".copy")) copy(control);
  else if (control.matches(".picture")) enlarge(control.firstElementChild);
  else if (control.matches(".results button")) {
    result = control.value === result ? "" : control.value;
    filtersChanged();
  } else if (control.getAttribute("href") === location.hash) followAddress(); // no hashchange will come
});

document.addEventListener("keydown", (event) => {
  const shortcut = { "/": () => byId("q").focus(), j: () => moveFocus(1), k: () => moveFocus(-1) }[event.key];
  if (!shortcut || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  event.preventDefault();
  shortcut();
});

for (const field of fields) field.addEventListener("input", filtersChanged);
addEventListener("hashchange", followAddress);
root.classList.add("has-script");
followAddress();
