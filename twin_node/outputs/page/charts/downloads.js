// A chart as a file.

const PICTURE = { width: 1100, height: 420, font: 13 };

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
