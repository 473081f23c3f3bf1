// Which points a view of a chart shows, and how high it must be. A view is a range of x.

const CLOSE = 5; // In a view shorter than this many times a usual pause, the pause is a gap.

// Each x, with the series that have a point there and that point's index.
function rows(chart) {
  const found = new Map();
  for (const series of chart.series) {
    series.x.forEach((x, i) => found.set(x, [...(found.get(x) ?? []), [series, i]]));
  }
  return [...found].sort(([a], [b]) => a - b);
}

// Newer points are finer, which would look like growing noise. So a view has one step
// throughout, the coarsest in it, though the newest point always stays as it is.
function evened(chart, [from, to]) {
  const steps = chart.steps.filter(([until, seconds]) => until >= from && seconds <= (to - from) / 100);
  const step = Math.max(0, ...steps.map(([, seconds]) => seconds));
  const even = (series) => {
    const { x, y } = series, gaps = new Set(series.gaps), pauses = new Set(series.pauses), cells = [];
    x.forEach((at, i) => {
      const same = i && i < x.length - 1 && !gaps.has(i) && Math.floor(at / step) === Math.floor(x[i - 1] / step);
      if (same) cells.at(-1).push(i);
      else cells.push([i]);
    });
    const over = (i) => series.over[i] ?? 0, weight = (i) => over(i) + 60;
    const sum = (cell, term) => cell.reduce((total, i) => total + term(i), 0);
    const means = (values) => cells.map((cell) => sum(cell, (i) => weight(i) * values[i]) / sum(cell, weight));
    const ends = cells.map((cell) => [x[cell[0]] - over(cell[0]) / 2, x[cell.at(-1)] + over(cell.at(-1)) / 2]);
    const starting = (set) => cells.flatMap(([first], k) => (set.has(first) ? [k] : []));
    return {
      ...series,
      x: ends.map(([first, last]) => (first + last) / 2), over: ends.map(([first, last]) => last - first),
      y: means(y), sd: series.sd.length ? means(series.sd) : [],
      low: cells.map((cell) => extent(cell.map((i) => series.low[i] ?? y[i]))[0]),
      high: cells.map((cell) => extent(cell.map((i) => series.high[i] ?? y[i]))[1]),
      gaps: starting(gaps), pauses: starting(pauses),
    };
  };
  const sensed = ({ style }) => step && style !== "forecast" && style !== "by_hand";
  return { ...chart, series: chart.series.map((series) => (sensed(series) ? even(series) : series)) };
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
