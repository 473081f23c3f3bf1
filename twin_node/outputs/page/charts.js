// Draws the figures of charts.html.j2 when they are seen or printed, and keeps their zoom.
// charts/chart.py describes their data. frame.html.j2 puts this and charts/*.js in one scope.

const RANGES = { Day: DAY, Week: 7 * DAY, Month: 30 * DAY };
// A browser tells of printing before it lays the paper out, so these are fixed, and then scaled.
const PAPER = { wide: { width: 700, height: 170, font: 9 }, small: { width: 170, height: 105, font: 8.5 } };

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
  return widened(zoom === "All" ? extent(all) : [newest - RANGES[zoom], newest]);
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
  const zoom = states.get(wanted.find((figure) => states.get(figure)?.zoom && timed(chartOf(figure))))?.zoom;
  const added = wanted.filter((figure) => !states.has(figure));
  draw(container);
  for (const figure of added) if (zoom && timed(chartOf(figure))) states.get(figure).zoom = zoom;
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
window.twinCharts = { draw, update };
