// A whole chart as Plotly's figure: its traces, axes, marks and labels.

const CONFIG = {
  displayModeBar: false, showTips: false, showAxisDragHandles: false,
  showAxisRangeEntryBoxes: false, doubleClick: false, typesetMath: false,
};

// Today's line; or, where that would squeeze the data aside, how far off it is.
function today(chart, view, zoomed) {
  if (chart.now === null) return [];
  const { now } = chart;
  // A report may be opened long after it was made.
  const label = Math.abs(Date.now() / 1000 - now) < DAY ? "today" : iso(now).slice(0, 10);
  if (now >= view[0] && now <= view[1]) return [{ at: now, style: "today", label }];
  if (zoomed) return [];
  const [at, words] = now > view[1] ? [view[1], "later →"] : [view[0], "earlier"];
  return [{ at, style: "today", label: `${label}: ${duration(Math.abs(now - at))} ${words}`, lineless: true }];
}

// The labels above the plot, in its pixels. Neighbours that would touch become one.
const ruler = document.createElement("canvas").getContext("2d");
function labels(marks, view, width, font) {
  ruler.font = `${font.size}px ${font.family}`;
  const placed = (members) => {
    const names = [...new Set(members.map(({ label }) => label))], last = members.at(-1);
    const joined = names.join(last.note ? ", " : "·");
    const fits = names.length === 1 || ruler.measureText(joined).width < 0.7 * width;
    const text = fits ? joined : last.note ? "maintenance" : `${names[0]}…${last.label}`;
    const half = ruler.measureText(text).width / 2 + 2;
    const middle = ((members[0].at + last.at) / 2 - view[0]) / (view[1] - view[0]);
    const style = members.every((each) => each.style === last.style) ? last.style : "event";
    return { members, text, half, style, x: clamp(middle * width, [half - 20, width - half + 6]) };
  };
  const groups = [];
  for (const mark of marks.toSorted((a, b) => a.at - b.at)) {
    let group = placed([mark]);
    while (groups.length && groups.at(-1).x + groups.at(-1).half > group.x - group.half) {
      group = placed([...groups.pop().members, ...group.members]);
    }
    groups.push(group);
  }
  return groups;
}

// For an axis that is so many font sizes long. Plotly rounds the step between ticks up.
function timeTicks([from, to], length) {
  const months = to - from > 300 * DAY, nticks = Math.max(Math.floor(length / (months ? 5.5 : 4)), 2);
  const step = (to - from) / nticks, hours = step < 60 ? "%H:%M:%S" : "%H:%M";
  return { nticks, tickformat: step <= DAY / 2 ? `${hours}\n%-d %b` : months && step > 16 * DAY ? "%b %Y" : "%-d %b" };
}

function plotted(whole, zoom, { width, height, font: size }, wide) {
  const place = timed(whole) ? iso : (x) => x;
  const view = zoom ?? (timed(whole) ? widened(whole.view) : whole.view);
  const chart = evened(whole, view);
  const range = heights(chart, view, Boolean(zoom));
  const font = { size, family: getComputedStyle(document.body).fontFamily, color: colour("dim") };
  const digits = Math.max(...range.map((y) => figures(y, 2).length), 3);
  const margin = { l: Math.ceil(size * (0.65 * digits + 1)), r: 10, t: 2 * size, pad: 2 };
  const across = width - margin.l - margin.r;
  const ticks = timed(chart) ? timeTicks(view, across / size) : { nticks: Math.ceil(across / size / 4) };
  margin.b = size * (ticks.tickformat?.includes("\n") ? 3.4 : 2.2);
  const fixed = chart.marks.filter(({ at }) => at >= view[0] && at <= view[1]), now = today(chart, view, zoom);
  const marks = [...fixed, ...now];
  const levels = chart.levels.filter(({ at }) => at >= range[0] && at <= range[1]);
  const rule = (style) => ({ type: "line", line: { color: colour(style), width: 1, dash: style === "today" ? "solid" : "3px,4px" } });
  const text = (words, style) => ({ text: plain(words), showarrow: false, borderpad: 0, font: { size, color: colour(style) } });
  // A small chart has no room to name its maintenance, which the pointer and the wide one do.
  const named = labels(fixed.filter(({ note }) => wide || !note), view, across, font);
  // Today's label goes above any in its way: joined to one, it would misdate the work.
  for (const own of labels(now, view, across, font)) {
    const lift = named.some(({ x, half }) => Math.abs(x - own.x) < half + own.half + 4) ? 1.2 * size : 0;
    named.push({ ...own, lift });
    margin.t += lift;
  }
  const traces = [...chart.series.flatMap((series) => lineTraces(series, view, place)), ...hoverTraces(chart, view, range, place, wide)];
  return {
    view,
    data: traces.map((trace) => ({ type: "scatter", hoverinfo: "skip", showlegend: false, ...trace })),
    layout: {
      width, height, margin, font, showlegend: false, paper_bgcolor: "#fff", plot_bgcolor: "#fff",
      dragmode: "zoom", hovermode: "x", hoverdistance: 24,
      hoverlabel: { bgcolor: "#fff", bordercolor: colour("dim"), align: "left", font: { ...font, size: 12, color: colour("ink") } },
      xaxis: {
        type: timed(chart) ? "date" : "linear", range: view.map(place), showgrid: false, zeroline: false,
        ticks: "outside", ticklen: 3, tickcolor: colour("rule"), tickangle: 0,
        ticklabeloverflow: "hide past div", ...ticks,
      },
      yaxis: {
        range, fixedrange: true, gridcolor: colour("rule"), zerolinecolor: colour("rule"), exponentformat: "none",
        nticks: Math.max(Math.floor(height / (3 * size)), 4),
      },
      shapes: [
        ...chart.spans.map(({ start, end, style, name }, i) => ({
          type: "rect", name, layer: "below", line: { width: 0 }, fillcolor: colour(style),
          showlegend: chart.spans.findIndex((span) => span.style === style) === i,
          x0: place(start), x1: place(end), yref: "paper", y0: 0, y1: 1,
        })),
        ...levels.map(({ at, style }) => ({ ...rule(style), name: style, xref: "paper", x0: 0, x1: 1, y0: at, y1: at })),
        ...marks.filter(({ lineless }) => !lineless).map(({ at, style }) => (
          { ...rule(style), name: style, x0: place(at), x1: place(at), yref: "paper", y0: 0, y1: 1 }
        )),
      ],
      annotations: [
        ...levels.filter(({ label }) => label).map(({ at, style, label }) => ({
          ...text(label, style), xref: "paper", x: 0, xshift: 4, xanchor: "left", y: at,
          // Under its line where there is room, since the sensitivity runs just above the warning.
          yanchor: at > (4 * range[0] + range[1]) / 5 ? "top" : "bottom",
        })),
        ...named.map((group) => ({
          ...text(group.text, group.style), xref: "paper", x: 0, xshift: group.x, xanchor: "center",
          yref: "paper", y: 1, yshift: 3 + (group.lift ?? 0), yanchor: "bottom",
        })),
      ],
    },
  };
}
