// How a chart's numbers, times and text are put, to people and to Plotly.

const DAY = 86400;

const palette = getComputedStyle(document.documentElement);
const colour = (style) => palette.getPropertyValue(`--chart-${style}`).trim();
const timed = (chart) => chart.x.name === "time";
// Plotly shows a number of milliseconds in the local zone, but a date's text as it is.
const iso = (t) => new Date(1000 * Math.min(Math.max(t, 0), 2.5e11)).toISOString().slice(0, 19);
const utc = (t) => `${iso(t).replace("T", " ")} UTC`;
const clamp = (value, [low, high]) => Math.min(Math.max(value, low), high);
const widened = ([from, to]) => [from - (to - from) / 100, to + (to - from) / 100];
const extent = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
const figures = (value, digits = 3) =>
  String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits)).replace("-", "−");

function amount(value, unit, sd) {
  const fixed = (number) => number.toFixed(clamp(1 - Math.floor(Math.log10(sd)), [0, 9])).replace("-", "−");
  return (sd ? `${fixed(value)} ± ${fixed(sd)}` : figures(value)) + (unit === "%" ? "" : " ") + unit;
}

function duration(seconds) {
  const units = [["years", 365.25 * DAY], ["months", 30.44 * DAY], ["days", DAY], ["hours", 3600]];
  const [unit, size] = units.find(([, each]) => seconds >= 2 * each) ?? ["minutes", 60];
  return `${Math.max(Math.round(seconds / size), 2)} ${unit}`;
}

// Plotly reads tags and entities in all its text. None goes into a template, where %{…} counts too.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

// In lines that fit a phone's chart.
function hoverText(text) {
  const lines = text.match(/\S.{0,31}(?=\s|$)|\S{32}/gu) ?? [];
  return (lines.length > 9 ? [...lines.slice(0, 8), "…"] : lines).map(plain).join("<br>");
}
