// The fleet's page: its filter, its folded rows, and its own age. Without this, all rows show.
"use strict";

const main = document.querySelector("main");
const { made, old, refresh } = main.dataset;
const input = document.querySelector("#filter input");
const sections = [...document.querySelectorAll(".ranking")];
const texts = new Map(
  [...document.querySelectorAll(".ranking tbody tr")].map((row) => [
    row,
    `${row.dataset.words} ${row.textContent}`.toLowerCase(),
  ]),
);

// The filter and what is unfolded are kept in the address, so that they outlast a reload.
const kept = new URLSearchParams(location.hash.slice(1));

function keep(name, value) {
  if (value) kept.set(name, value);
  else kept.delete(name);
  location.replace(`#${kept}`);
  show();
}

function show() {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  let matching = 0;
  for (const section of sections) {
    const rows = [...section.querySelectorAll("tbody tr")];
    const most = words.length || kept.has(section.id) ? Infinity : Number(section.dataset.most);
    let found = 0, others = 0, folded = 0;
    for (const row of rows) {
      row.hidden = !words.every((word) => texts.get(row).includes(word));
      found += !row.hidden;
      const foldable = !row.hidden && !("pinned" in row.dataset);
      folded += row.classList.toggle("folded", foldable && ++others > most);
    }
    matching += found;
    section.hidden = !found;
    section.querySelector("table").hidden = folded === found;
    section.querySelector(".count").textContent = words.length ? `${found} of ${rows.length}` : found;
    section.querySelector(".rest").hidden = !folded;
    section.querySelector(".rest span").textContent = `${folded} ${folded < found ? "more" : "not listed"}.`;
  }
  const said = `${matching || "None"} of ${texts.size} rows match “${input.value.trim()}”`;
  document.querySelector("#filter span").textContent = words.length ? said : "";
}

function duration(seconds) {
  const units = [["days", 86400], ["hours", 3600], ["minutes", 60], ["seconds", 1]];
  const [unit, size] = units.find(([, each]) => seconds >= 2 * each) ?? units[3];
  return `${Math.round(seconds / size)} ${unit}`;
}

// A screen's clock may be wrong, but the page is at least as old as it has been open.
function age() {
  const byClock = Date.now() / 1000 - made;
  const seconds = Math.max(byClock, performance.now() / 1000);
  const warning =
    seconds > old ? `This page is ${duration(seconds)} old`
    : byClock < -Math.max(old, 60) ? "This page's age is unknown: this screen's clock is behind it"
    : "";
  const banner = document.querySelector("#outdated");
  banner.hidden = !warning;
  if (banner.firstElementChild.textContent !== warning) banner.firstElementChild.textContent = warning;
  document.body.classList.toggle("outdated", Boolean(warning));
  document.querySelector("#age").textContent = seconds < 120 ? "" : `, ${duration(seconds)} ago`;
}

input.value = kept.get("filter") ?? "";
input.addEventListener("input", () => keep("filter", input.value));
for (const section of sections) {
  section.querySelector("button").addEventListener("click", () => keep(section.id, "all"));
}
document.querySelector("#filter").hidden = false;
show();
age();
setInterval(age, 1000);
if (Number(refresh)) setInterval(() => location.reload(), 1000 * refresh);
