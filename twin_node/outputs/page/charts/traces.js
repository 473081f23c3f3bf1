// A chart's series as Plotly's traces. `place` turns an x into what Plotly's axis takes.

const DOTTED = 40; // Up to this many points in view, each has a dot.
const LINES = {
  forecast: { dash: "6px,4px" },
  sensitivity: { width: 1.2 },
  spectrum: { width: 1 },
  by_hand: { width: 1 },
};

function lineTraces(series, view, place) {
  const parts = runs(series, view), color = colour(series.style);
  const along = (lists, value) => lists.flatMap((list) => [...list.map(value), null]);
  const x = (i) => place(series.x[i]), y = (i) => series.y[i];
  const few = series.x.filter((at) => at >= view[0] && at <= view[1]).length <= DOTTED;
  const byHand = series.style === "by_hand";
  const all = byHand || (few && series.style === "measured" && place === iso);
  // A part that is too short to see as a line must show all the same.
  const speck = (run) => series.x[run.at(-1)] - series.x[run[0]] < (view[1] - view[0]) / 300;
  const dots = parts.flatMap((run) => (all ? run : speck(run) ? run.slice(-1) : []));
  const banded = !byHand && series.style !== "sensitivity" && (series.sd.length || series.low.length);
  const peaks = series.over.length && !series.sd.length; // A short one is too thin to see unless outlined.
  return [
    banded && {
      name: "band", mode: "lines", line: { color: colour("peaks"), width: peaks ? 0.7 : 0 },
      fill: "toself", fillcolor: colour(series.style === "forecast" ? "fan" : "band"),
      x: parts.flatMap((run) => [...run.map(x), ...run.map(x).reverse(), null]),
      y: parts.flatMap((run) => [...run.map((i) => bounds(series, i)[0]), ...run.map((i) => bounds(series, i)[1]).reverse(), null]),
    },
    {
      name: plain(series.name), mode: "lines", showlegend: true, x: along(parts, x), y: along(parts, y),
      line: { color, width: 1.7, ...LINES[series.style] },
    },
    dots.length && {
      name: "dots", mode: "markers", x: dots.map(x), y: dots.map(y), marker: { color, size: byHand ? 6 : 4 },
      error_y: { visible: byHand, array: dots.map((i) => series.sd[i] ?? 0), color, thickness: 1, width: 2 },
    },
  ].filter(Boolean);
}

function reading(chart, x, points) {
  const lines = [timed(chart) ? utc(x) : `${chart.x.name} ${figures(x, 4)} ${chart.x.unit}`];
  for (const [series, i] of points) {
    lines.push(`${series.name}: ${amount(series.y[i], chart.unit, series.sd[i])}`);
    const range = i < series.low.length && `${figures(series.low[i])} to ${amount(series.high[i], chart.unit)}`;
    if (series.style === "forecast") lines.push(`80% interval: ${range}`);
    else if (series.over[i] && series === points[0][0]) lines.push(`mean of ${duration(series.over[i] + 60)}`, `from ${range}`);
  }
  return lines.map(plain).join("<br>");
}

// One unseen trace holds all the values, so that there is one label, with one time.
function hoverTraces(chart, view, range, place, wide) {
  const points = rows(chart).filter(([x]) => x >= view[0] && x <= view[1]);
  const notes = chart.marks.filter(({ at, note }) => note && at >= view[0] && at <= view[1]);
  return [
    {
      name: "values", mode: "lines", line: { width: 0 }, hoverinfo: "text",
      x: points.map(([x]) => place(x)),
      y: points.map(([, [[series, i]]]) => clamp(series.y[i], range)),
      hovertext: points.map(([x, own]) => reading(chart, x, own)),
    },
    {
      name: "notes", mode: "markers", hoverinfo: "text", cliponaxis: false,
      marker: { symbol: "triangle-down", size: wide ? 8 : 5, color: colour("event") },
      x: notes.map(({ at }) => place(at)), y: notes.map(() => range[1]),
      hovertext: notes.map(({ note }) => hoverText(note)),
    },
  ];
}
