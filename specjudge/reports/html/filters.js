"use strict";

// The filters, and the address that keeps them.

const byId = (id) => document.getElementById(id);
const checks = [...document.querySelectorAll(".check")];
const resultButtons = [...document.querySelectorAll(".results button")];
const fields = ["q", "page", "change", "cause"].map(byId);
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

// A check that a link leads to is shown whatever the filters say.
function applyFilters(linked) {
  const [query, page, change, cause] = fields.map((field) => field.value);
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = (value, actual) => !value || value === actual;
  const matches = (check) =>
    wanted(result, check.dataset.result) &&
    wanted(change, check.dataset.change) &&
    wanted(cause, check.dataset.cause) &&
    wanted(page, check.parentElement.dataset.page) &&
    words.every((word) => textOf(check).includes(word));
  for (const check of checks) check.hidden = check !== linked && !matches(check);
  const shown = checks.filter((check) => !check.hidden);
  const pages = new Set(shown.map((check) => check.parentElement));
  for (const section of document.querySelectorAll(".page")) section.hidden = !pages.has(section);
  for (const button of resultButtons) button.setAttribute("aria-pressed", button.value === result);
  byId("nothing").hidden = shown.length > 0 || checks.length === 0;
  byId("shown").textContent = shown.length === checks.length ? unfiltered : `${shown.length} of ${unfiltered}`;
}

function filtersInUse() {
  return [...fields.map((field) => [field.id, field.value]), ["result", result]].filter(([, value]) => value);
}

function filtersChanged() {
  history.replaceState(null, "", `#${new URLSearchParams(filtersInUse())}`);
  applyFilters();
  if (byId("checks").getBoundingClientRect().top < 0) byId("checks").scrollIntoView();
}

// The address is a place (#check-ID), the filters (#result=fail), or both (#result=fail&at=check-ID).
function followAddress() {
  const hash = location.hash.slice(1);
  const filters = new URLSearchParams(byId(hash) ? { at: hash } : hash);
  const target = byId(filters.get("at"));
  for (const field of fields) field.value = filters.get(field.id) ?? "";
  result = filters.get("result") ?? "";
  applyFilters(target);
  if (target?.matches(".check")) target.open = true;
  (target?.querySelector(":scope > summary") ?? target)?.focus({ preventScroll: true });
  if (hash) (target ?? byId("checks")).scrollIntoView();
}

function followLink(link, event) {
  const place = link.getAttribute("href").slice(1);
  const filters = byId(place) ? filtersInUse() : [];
  const address = `#${filters.length ? new URLSearchParams([...filters, ["at", place]]) : place}`;
  event.preventDefault();
  if (address === location.hash) followAddress(); // no hashchange will come
  else location.hash = address;
}

function chooseResult(button) {
  result = button.value === result ? "" : button.value;
  filtersChanged();
}

for (const field of fields) field.addEventListener("input", filtersChanged);
addEventListener("hashchange", followAddress);
