// Draws the figures of charts.html.j2 with Plotly. charts/chart.py describes their data.
window.twinCharts = (() => {
  "use strict";

  const DAY = 86400;
  const RANGES = { Day: DAY, Week: 7 * DAY, Month: 30 * DAY };
  const DOTTED = 40; // Up to this many points in view, each has a dot.
  const CLOSE = 5; // In a view shorter than this many times a usual pause, the pause is a gap.
  const LINES = {
    forecast: { dash: "6px,4px" },
    sensitivity: { width: 1.2 },
    spectrum: { width: 1 },
    by_hand: { width: 1 },
  };
  // A browser tells of printing before it lays the paper out, so these are fixed, and then scaled.
  const PAPER = { wide: { width: 700, height: 170, font: 9 }, small: { width: 170, height: 105, font: 8.5 } };
  const PICTURE = { width: 1100, height: 420, font: 13 };
  const CONFIG = {
    displayModeBar: false, showTips: false, showAxisDragHandles: false,
    showAxisRangeEntryBoxes: false, doubleClick: false, typesetMath: false,
  };

  // ---- Words and numbers

  const palette = getComputedStyle(document.documentElement);
  const colour = (style) => palette.getPropertyValue(`--chart-${style}`).trim();
  const timed = (chart) => chart.x.name === "time";
  // Plotly shows a number of milliseconds in the local zone, but a date's text as it is.
  const iso = (t) => new Date(1000 * Math.min(Math.max(t, 0), 2.5e11)).toISOString().slice(0, 19);
  const utc = (t) => `${iso(t).replace("T", " ")} UTC`;
  const clamp = (value, [low, high]) => Math.min(Math.max(value, low), high);
  const extent = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
  const figures = (value, digits = 3) =>
    String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits)).replace("-", "−");
  const amount = (value, unit) => figures(value) + (unit === "%" ? "" : " ") + unit;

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

  // ---- From a chart's data to Plotly's

  // Each x, with the series that have a point there and that point's index.
  function rows(chart) {
    const found = new Map();
    for (const series of chart.series) {
      series.x.forEach((x, i) => found.set(x, [...(found.get(x) ?? []), [series, i]]));
    }
    return [...found].sort(([a], [b]) => a - b);
  }

  // The indices of each unbroken part of a line.
  function runs(series, [from, to]) {
    const { x } = series;
    const cuts = new Set([0, ...series.gaps, ...series.pauses.filter((i) => CLOSE * (x[i] - x[i - 1]) > to - from)]);
    const found = [];
    x.forEach((_, i) => (cuts.has(i) ? found.push([i]) : found.at(-1).push(i)));
    return found;
  }

  function bounds(series, i) {
    const sd = series.sd[i] ?? 0, y = series.y[i];
    return [Math.min(series.low[i] ?? y, y - sd), Math.max(series.high[i] ?? y, y + sd)];
  }

  // The y range: zoomed in it fits what is in view. A forecast may run off the top.
  function heights(chart, view, zoomed) {
    const seen = chart.series
      .filter((series) => series.style !== "forecast")
      .flatMap((series) => series.x.flatMap((x, i) => (x >= view[0] && x <= view[1] ? bounds(series, i) : [])));
    if (zoomed && !seen.length) return heights(chart, chart.view, false);
    const ahead = chart.series.some(({ style, x }) => style === "forecast" && view[1] - x[0] > (view[1] - view[0]) / 10);
    const [low, high] = extent([...seen, ...(zoomed && timed(chart) && !ahead ? [] : chart.include)]);
    const margin = Math.max(0.08 * (high - low), (chart.least - (high - low)) / 2, 1e-3 * Math.abs(high)) || 1;
    const below = low >= 0 ? Math.min(margin, low) : margin;
    return [low - below, high + 2 * margin - below - (low === 0 && high > chart.least ? margin : 0)];
  }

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
    return [
      banded && {
        name: "band", mode: "none", fill: "toself", fillcolor: colour(series.style === "forecast" ? "fan" : "band"),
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
      const sd = series.sd[i] ? ` ± ${figures(series.sd[i], 2)}` : "";
      lines.push(`${series.name}: ${amount(series.y[i], chart.unit).replace(/^\S*\d/, `$&${sd}`)}`);
      const range = i < series.low.length && `${figures(series.low[i])} to ${amount(series.high[i], chart.unit)}`;
      if (series.style === "forecast") lines.push(`80% interval: ${range}`);
      else if (series.over[i] && series === points[0][0]) lines.push(`mean of ${duration(series.over[i] + 60)}`, `from ${range}`);
    }
    return lines.map(plain).join("<br>");
  }

  // One unseen trace holds all the values, so that there is one label, with one time.
  function hoverTraces(chart, view, range, place) {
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
        marker: { symbol: "triangle-down", size: 8, color: colour("event") },
        x: notes.map(({ at }) => place(at)), y: notes.map(() => range[1]),
        hovertext: notes.map(({ note }) => hoverText(note)),
      },
    ];
  }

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
      const fitting = [names.join("·"), `…${last.label}`].find((each) => ruler.measureText(each).width < 0.7 * width);
      const text = fitting ?? last.label, half = ruler.measureText(text).width / 2 + 2;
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

  function plotted(chart, zoom, { width, height, font: size }, wide) {
    const place = timed(chart) ? iso : (x) => x;
    const slack = timed(chart) ? (chart.view[1] - chart.view[0]) / 100 : 0;
    const view = zoom ?? [chart.view[0] - slack, chart.view[1] + slack];
    const range = heights(chart, view, Boolean(zoom));
    const font = { size, family: getComputedStyle(document.body).fontFamily, color: colour("dim") };
    const digits = Math.max(...range.map((y) => figures(y, 2).length), 3);
    const margin = { l: Math.ceil(size * (0.65 * digits + 1)), r: 10, t: 2 * size, b: size * (timed(chart) ? 3.2 : 2), pad: 2 };
    const across = width - margin.l - margin.r;
    const marks = [...chart.marks.filter(({ at }) => at >= view[0] && at <= view[1]), ...today(chart, view, zoom)];
    const levels = chart.levels.filter(({ at }) => at >= range[0] && at <= range[1]);
    const rule = (style) => ({ type: "line", line: { color: colour(style), width: 1, dash: style === "today" ? "solid" : "3px,4px" } });
    const text = (words, style) => ({ text: plain(words), showarrow: false, borderpad: 0, font: { size, color: colour(style) } });
    // A small chart has no room to name its maintenance, which the pointer and the wide one do.
    const named = marks.filter(({ note }) => wide || !note);
    const traces = [...chart.series.flatMap((series) => lineTraces(series, view, place)), ...hoverTraces(chart, view, range, place)];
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
          nticks: Math.max(Math.floor(across / (size * (timed(chart) ? 6 : 4))), 3),
          ticklabeloverflow: "hide past div",
        },
        yaxis: {
          range, fixedrange: true, zeroline: false, gridcolor: colour("rule"), exponentformat: "none",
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
          ...levels.filter(({ label }) => label).map(({ at, style, label }) => (
            { ...text(label, style), xref: "paper", x: 0, xshift: 4, xanchor: "left", y: at, yanchor: "bottom" }
          )),
          ...labels(named, view, across, font).map((group) => ({
            ...text(group.text, group.style), xref: "paper", x: 0, xshift: group.x, xanchor: "center",
            yref: "paper", y: 1, yshift: 3, yanchor: "bottom",
          })),
        ],
      },
    };
  }

  // ---- Downloads

  // All of a chart's points. Its cells are numbers, times and our own words, never a user's.
  function csv(chart) {
    const columns = chart.series.flatMap((series) => {
      const [low, high] = series.style === "forecast" ? ["10th percentile", "90th percentile"] : ["lowest", "highest"];
      const parts = { y: "", sd: " sd", low: ` ${low}`, high: ` ${high}`, over: " averaged over" };
      return Object.entries(parts).filter(([part]) => series[part].length).map(([part, suffix]) => (
        { series, part, title: `${series.name}${suffix} (${part === "over" ? "s" : chart.unit})` }
      ));
    });
    const lines = rows(chart).map(([x, points]) => {
      const index = new Map(points);
      return [timed(chart) ? `${iso(x)}Z` : x, ...columns.map(({ series, part }) => series[part][index.get(series)] ?? "")];
    });
    const header = [`${chart.x.name} (${chart.x.unit})`, ...columns.map(({ title }) => title)];
    const text = [header, ...lines].map((line) => `${line.join(",")}\r\n`).join("");
    // The byte order mark tells Excel that ° and × are UTF-8.
    return `data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${text}`)}`;
  }

  function picture(chart, zoom) {
    const { data, layout } = plotted(chart, zoom, PICTURE, true);
    const title = `${chart.subject}: ${chart.title}${timed(chart) ? " (times in UTC)" : ""}`;
    layout.title = { text: plain(title), x: 0.01, y: 0.97, font: { size: 16, color: colour("ink") } };
    Object.assign(layout, { showlegend: true, legend: { orientation: "h", y: -0.15 } });
    Object.assign(layout.margin, { t: 60, b: 80 });
    return Plotly.toImage({ data, layout, config: CONFIG }, { format: "png", width: layout.width, height: layout.height, scale: 2 });
  }

  function save(chart, address, ending) {
    const name = `${chart.subject} ${chart.kind}`.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_/, "");
    Object.assign(document.createElement("a"), { href: address, download: `${name}.${ending}` }).click();
  }

  // ---- The figures on the page

  const states = new WeakMap(); // By figure: its `chart` once read, its `zoom`, and what is `drawn`.
  const source = (figure) => figure.querySelector("script");
  const plotOf = (figure) => figure.querySelector(".plot");
  const chartOf = (figure) => (states.get(figure).chart ??= JSON.parse(source(figure).textContent));
  const shown = (figure) => !figure.closest("details:not([open])") && plotOf(figure).clientWidth > 0;
  const within = (root) => [...root.querySelectorAll("figure.chart")];
  let printing = false;
  let held = null; // The figure that is being dragged over, which a redraw would interrupt.

  // A zoom is a range, or a button's name, which follows the data as it grows.
  function zoomed(figure) {
    const { zoom } = states.get(figure), chart = chartOf(figure);
    if (typeof zoom !== "string") return zoom;
    const ends = (keep) => chart.series.filter(keep).flatMap(({ x }) => [x[0], x.at(-1)]);
    const newest = Math.max(...ends(({ style }) => style !== "forecast"));
    const all = [...chart.view, ...ends(() => true), ...chart.marks.map(({ at }) => at)];
    const [from, to] = zoom === "All" ? extent(all) : [newest - RANGES[zoom], newest];
    return [from - (to - from) / 100, to + (to - from) / 100];
  }

  // A joint's trends zoom together, so that one can be read against another.
  function setZoom(figure, zoom) {
    const row = timed(chartOf(figure)) && figure.closest(".charts");
    for (const each of row ? within(row).filter((other) => timed(chartOf(other))) : [figure]) {
      Object.assign(states.get(each), { zoom, drawn: null });
      if (each === figure) render(each);
      else refresh(each);
    }
  }

  function addTools(figure) {
    const tools = Object.assign(document.createElement("div"), { className: "tools" });
    const add = (textContent, title, onclick) =>
      tools.append(Object.assign(document.createElement("button"), { type: "button", textContent, title, onclick }));
    for (const name of timed(chartOf(figure)) ? [...Object.keys(RANGES), "All"] : []) {
      add(name, name === "All" ? "Show everything" : `Show the last ${name.toLowerCase()} of data`, () => setZoom(figure, name));
    }
    add("Reset", "Drag across the chart to zoom. This undoes it", () => setZoom(figure, null));
    add("CSV", "Download the data", () => save(chartOf(figure), csv(chartOf(figure)), "csv"));
    add("PNG", "Download a picture", async () => save(chartOf(figure), await picture(chartOf(figure), zoomed(figure)), "png"));
    figure.querySelector(".under").append(tools);
  }

  function addGestures(figure) {
    const plot = plotOf(figure);
    const zoomTo = (ends) => {
      const [from, to] = extent(ends);
      setZoom(figure, [from, timed(chartOf(figure)) ? Math.max(to, from + 60) : to]);
    };
    plot.on("plotly_relayout", (change) => {
      const ends = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
      if (ends.includes(undefined)) return;
      // Plotly leaves out the parts of a date that are zero.
      const seconds = (date) => Date.parse(`${(date + "0000-01-01 00:00:00".slice(date.length)).replace(" ", "T").slice(0, 19)}Z`) / 1000;
      queueMicrotask(() => zoomTo(timed(chartOf(figure)) ? ends.map(seconds) : ends));
    });
    plot.on("plotly_click", ({ event }) => event.detail === 2 && setZoom(figure, null));
    // Plotly would take every touch for a zoom, and the page could not be scrolled over a chart.
    plot.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
    plot.addEventListener("pointerdown", (down) => {
      held = figure;
      const over = new AbortController();
      const release = (up) => {
        over.abort();
        held = null;
        if (up.type === "pointerup" && up.pointerType === "touch" && Math.abs(up.clientX - down.clientX) > 24) {
          const box = plot.querySelector(".nsewdrag").getBoundingClientRect(), [from, to] = states.get(figure).view;
          zoomTo([down, up].map(({ clientX }) => from + (to - from) * clamp((clientX - box.left) / box.width, [0, 1])));
        }
        setTimeout(() => refresh(figure));
      };
      for (const type of ["pointerup", "pointercancel"]) addEventListener(type, release, { signal: over.signal });
    });
  }

  function render(figure) {
    const state = states.get(figure), plot = plotOf(figure), wide = figure.classList.contains("wide");
    if (!window.Plotly) {
      plot.textContent = "This chart cannot be drawn: its library did not load. Reload the page.";
      return;
    }
    const size = printing ? PAPER[wide ? "wide" : "small"] : { width: plot.clientWidth, height: plot.clientHeight, font: 11 };
    const drawn = JSON.stringify(size);
    if (state.drawn === drawn) return;
    const { data, layout, view } = plotted(chartOf(figure), zoomed(figure), size, wide);
    Object.assign(state, { drawn, view });
    Plotly.react(plot, data, layout, CONFIG);
    for (const svg of plot.querySelectorAll(".main-svg")) svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
    if (!figure.querySelector(".tools")) {
      addTools(figure);
      addGestures(figure);
    }
    figure.classList.toggle("zoomed", Boolean(state.zoom));
    for (const button of figure.querySelectorAll(".tools button")) {
      const name = button.textContent;
      if (name === "Reset") button.disabled = !state.zoom;
      else if (name === "All" || name in RANGES) button.setAttribute("aria-pressed", name === state.zoom);
    }
  }

  // Figures in view are drawn one at a time, so that the page answers in between.
  const waiting = new Set();
  function refresh(figure) {
    if (!states.get(figure)?.near) return;
    if (!waiting.size) setTimeout(drawNext);
    waiting.add(figure);
  }

  function drawNext() {
    const [figure] = waiting;
    waiting.delete(figure);
    if (waiting.size) setTimeout(drawNext);
    if (states.get(figure)?.near && figure !== held && !printing && shown(figure)) render(figure);
  }

  const sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => refresh(target)));
  const sight = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries.filter((entry) => states.has(entry.target))) {
      states.get(target).near = isIntersecting;
      refresh(target);
    }
  }, { rootMargin: "300px" });

  const known = new Set();
  function draw(root) {
    for (const figure of known) {
      if (figure.isConnected) continue;
      sight.unobserve(figure);
      sizes.unobserve(figure);
      window.Plotly?.purge(plotOf(figure));
      figure.querySelector(".tools")?.remove();
      known.delete(figure);
      states.delete(figure);
    }
    for (const figure of within(root).filter((each) => !known.has(each))) {
      known.add(figure);
      states.set(figure, { zoom: null });
      sight.observe(figure);
      sizes.observe(figure);
    }
  }

  function update(container, freshContainer) {
    const old = new Map(within(container).map((figure) => [figure.id, figure]));
    const wanted = within(freshContainer).map((fresh) => {
      const figure = old.get(fresh.id);
      if (!figure) return document.importNode(fresh, true);
      old.delete(fresh.id);
      if (source(figure).textContent !== source(fresh).textContent) {
        for (const part of ["script", "figcaption", ".key"]) {
          figure.querySelector(part).replaceWith(document.importNode(fresh.querySelector(part), true));
        }
        plotOf(figure).setAttribute("aria-label", plotOf(fresh).getAttribute("aria-label"));
        Object.assign(states.get(figure) ?? {}, { chart: null, drawn: null });
        refresh(figure);
      }
      return figure;
    });
    old.forEach((figure) => figure.remove());
    // Only what is out of place is moved, since a move takes the focus off a button.
    wanted.forEach((figure, i) => {
      const there = within(container)[i];
      if (!there) container.append(figure);
      else if (there !== figure) there.before(figure);
    });
    draw(container);
  }

  document.addEventListener("toggle", ({ target }) => within(target).forEach(refresh), true);
  addEventListener("beforeprint", () => {
    printing = true;
    draw(document);
    within(document).filter(shown).forEach(render);
  });
  addEventListener("afterprint", () => {
    printing = false;
    known.forEach(refresh);
  });
  draw(document);
  return { draw, update };
})();
