// Keeps the page current in place, so that zoom, scroll and half-filled forms survive.

const EVERY = 2000, CHARTS_EVERY = 60000, TIMEOUT = 8000; // ms
let answered = Date.now(), charted = Date.now(), dataAge = outdated.dataset.age;
let newest = 0, timer;

function take(fresh, charts) {
  const joints = (page) => [...page.querySelectorAll("details.joint")];
  const names = (page) => JSON.stringify(joints(page).map((j) => [j.id, j.dataset.name]).sort());
  if (names(fresh) !== names(document)) return location.reload(); // Restarted with other joints.
  document.title = fresh.title;
  dataAge = fresh.getElementById("outdated").dataset.age;
  joints(fresh).forEach((next, place) => {
    const shown = document.getElementById(next.id), all = shown.parentElement;
    if (shown.className !== next.className) shown.open ||= next.open;
    shown.className = next.className;
    if (all.children[place] !== shown) all.insertBefore(shown, all.children[place]);
    if (charts) twinCharts.update(shown.querySelector(".charts"), next.querySelector(".charts"));
  });
  for (const next of fresh.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(next.id), focused = document.activeElement.id;
    if (shown.isEqualNode(next)) continue;
    shown.replaceWith(next);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

async function refresh(charts = !document.hidden && Date.now() - charted > CHARTS_EVERY) {
  clearTimeout(timer);
  const turn = ++newest;
  try {
    const signal = AbortSignal.timeout(charts ? 3 * TIMEOUT : TIMEOUT);
    const response = await fetch(charts ? "?" : "?charts=0", { signal });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== newest) return;
    take(fresh, charts);
    answered = Date.now();
    if (charts) charted = answered;
    markOutdated();
  } catch {
    if (turn !== newest) return;
    const silence = (Date.now() - answered) / 1000;
    const data = dataAge ? `the last data came ${ago(silence + Number(dataAge))}` : "no data has come";
    markOutdated(
      `The twin does not answer: ${data}`,
      "It has stopped, or cannot be reached. All below is from before that. This page keeps trying.",
    );
    document.title = "The twin does not answer";
  }
  timer = setTimeout(refresh, EVERY);
}

timer = setTimeout(refresh, EVERY);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
