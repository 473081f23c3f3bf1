// Acknowledges alerts and records work.

const [work, asking, said] = ["work", "token", "said"].map((id) => document.getElementById(id));
let saying;

function say(text) {
  Object.assign(said, { textContent: text, hidden: false });
  clearTimeout(saying);
  saying = setTimeout(() => (said.hidden = true), 10000);
}

// Resolves to the token, or rejects if none is given. It is kept until the tab is closed.
function askForToken(problem) {
  asking.querySelector("form").reset();
  asking.querySelector(".problem").textContent = problem;
  asking.returnValue = "";
  asking.showModal();
  return new Promise((resolve, reject) => {
    asking.onclose = () => asking.returnValue
      ? resolve(asking.querySelector("input").value.trim())
      : reject(new Error("Nothing was recorded."));
  });
}

// Rejects with what to tell the user.
async function post(route, body) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(route, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The twin does not answer, so this may not have been recorded.");
  });
  if (response.status === 401) {
    sessionStorage.removeItem("token");
    sessionStorage.setItem("token", await askForToken(token ? "That token was refused." : ""));
    return post(route, body);
  }
  if (!response.ok) throw new Error(await response.text());
  say(await response.text());
  refresh(route === "maintenance");
}

async function whileDisabled(button, action, complain) {
  button.disabled = true;
  await action().catch((error) => complain(error.message));
  button.disabled = false;
}

document.addEventListener("click", ({ target }) => {
  const { acknowledge, joint } = target.dataset ?? {};
  if (target.matches?.(".cancel")) target.closest("dialog").close();
  if (acknowledge) whileDisabled(target, () => post("acknowledge", { alerts: [+acknowledge] }), say);
  if (joint) {
    work.querySelector("form").reset();
    work.querySelector(".problem").textContent = "";
    work.querySelector("h2 span").textContent = joint;
    work.showModal();
  }
});

work.addEventListener("submit", (event) => {
  event.preventDefault();
  const { kind, note, time } = Object.fromEntries(new FormData(event.target));
  const joints = [work.querySelector("h2 span").textContent];
  const body = { action: kind, joints, note, time: time ? new Date(time) / 1000 : null };
  whileDisabled(
    work.querySelector(".primary"),
    () => post("maintenance", body).then(() => work.close()),
    (problem) => (work.querySelector(".problem").textContent = problem),
  );
});
