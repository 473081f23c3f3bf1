// What the report and the live page share: links to joints, and saying when the page is outdated.
"use strict";

const outdated = document.getElementById("outdated");

function ago(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? units[3];
  return new Intl.RelativeTimeFormat("en").format(-Math.max(Math.round(seconds / size), 1), unit);
}

// Puts a warning first, and takes the colour from all that was good news. No headline lifts it.
function markOutdated(headline, detail) {
  outdated.hidden = !headline;
  outdated.querySelector("h1").textContent = headline ?? "";
  outdated.querySelector("p").textContent = detail ?? "";
  document.body.classList.toggle("outdated", Boolean(headline));
}

function warnOfOldReport() {
  const age = Date.now() / 1000 - outdated.dataset.made;
  if (age > 86400) markOutdated(`This report was made ${ago(age)}`, "It shows how the robot was then.");
}

function openLinkedJoint() {
  const joint = document.getElementById(location.hash.slice(1));
  if (!joint?.matches("details")) return;
  joint.open = true;
  joint.scrollIntoView();
}
addEventListener("hashchange", openLinkedJoint);
addEventListener("click", ({ target }) => target.hash === location.hash && openLinkedJoint());
openLinkedJoint();
