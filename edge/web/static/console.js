// Sends forms, keeps parts of a page fresh, and shows the cameras. All HTML comes escaped from
// the terminal; anything else is set as text.

const VIEW_PAUSE_MS = 250;
const FOLLOW_PAUSE_MS = 300;
const RETRY_MS = 2000;
const LOST = "The terminal does not answer. Check the connection; a share lasts 30 minutes.";
const token = document.querySelector("meta[name=csrf-token]").content;

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const go = (url) => (url ? location.assign(url) : location.reload());

async function ask(url, options = {}) {
  const reply = await fetch(url, { ...options, headers: { "X-CSRF-Token": token } });
  if (reply.status === 401) return { go: "/sign-in" };
  if (reply.headers.get("Content-Type") === "application/json") return reply.json();
  if (!reply.ok) throw new Error(reply.statusText);
  return { html: await reply.text() };
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const note = (tone, content) => make("p", { className: `note ${tone}` }, make("span", content));

// Forms

async function upload(form, output) {
  const inputs = [...form.querySelectorAll("[type=file]")];
  const files = inputs.flatMap((input) => [...input.files]).filter((file) => file.name[0] !== ".");
  const batch = crypto.getRandomValues(new Uint32Array(2)).join("");
  const most = Number(form.dataset.maxFileBytes);
  const large = files.find((file) => file.size > most);
  if (large) return { refusal: `${large.name} is over ${most / 2 ** 20} MB. Save a smaller copy.` };
  if (inputs.length && !files.length) return { refusal: "Choose the files first." };
  for (const [value, file] of files.entries()) {
    const bar = make("progress", { max: files.length, value });
    output.replaceChildren(make("label", {}, `Sending ${value + 1} of ${files.length}`, bar));
    // Without the name of the folder that was chosen.
    const path = encodeURIComponent(file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name);
    const answer = await ask(`/uploads/${batch}/${value}?path=${path}`, { method: "PUT", body: file });
    if (Object.keys(answer).length) return answer;
  }
  return { batch };
}

async function send(form, fields, output) {
  let answer = await upload(form, output);
  if (answer.batch) {
    fields.append("batch", answer.batch);
    answer = await ask(form.getAttribute("action"), { method: "POST", body: fields });
  }
  while (answer.follow) {
    if (output.shown !== answer.html) output.innerHTML = output.shown = answer.html;
    await pause(FOLLOW_PAUSE_MS);
    // The job goes on while a phone sleeps or loses the network.
    answer = await ask(answer.follow).catch(() => answer);
  }
  return answer;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const entries = [...new FormData(form, event.submitter)];
  const output = make("output", { className: "stack" });
  const buttons = form.querySelectorAll("button");
  form.querySelector("output")?.remove();
  form.append(output);
  buttons.forEach((button) => (button.disabled = true));
  const answer = await send(form, new URLSearchParams(entries), output).catch(() => ({ refusal: LOST }));
  if ("go" in answer) return go(answer.go);
  buttons.forEach((button) => (button.disabled = false));
  output.innerHTML = answer.html ?? "";
  if (answer.error) output.append(note("bad", { innerHTML: answer.error }));
  if (answer.refusal) output.append(note("bad", { textContent: answer.refusal }));
  if (answer.said) output.append(note("good", { textContent: answer.said }));
  output.firstElementChild?.scrollIntoView({ block: "nearest" });
});

// Parts that change. A page that nobody looks at asks for nothing.

async function keepAsking(url, everyMs, show, lost = () => {}) {
  for (;;) {
    const answer = document.hidden ? null : await ask(url).catch(() => ({ error: LOST }));
    if (answer && "go" in answer) return go(answer.go);
    if (answer) (answer.error ? lost : show)(answer);
    await pause(answer?.error ? RETRY_MS : everyMs);
  }
}

async function refresh(part) {
  const everyMs = 1000 * part.dataset.every;
  let shown;
  if (!("atOnce" in part.dataset)) await pause(everyMs);
  const show = ({ html }) => {
    part.classList.remove("stale");
    if (html === shown) return;
    part.innerHTML = shown = html;
    part.querySelector("[autofocus]")?.focus({ preventScroll: true });
  };
  keepAsking(part.dataset.refresh, everyMs, show, () => part.classList.add("stale"));
}

function showView(viewer, view) {
  viewer.querySelector("[data-hint]").textContent = view.hint;
  viewer.dataset.tone = view.tone;
  for (const figure of viewer.querySelectorAll("[data-band]")) {
    const band = view.bands[figure.dataset.band];
    const box = figure.querySelector(".box");
    figure.classList.toggle("stale", !band);
    if (band) figure.querySelector("img").src = band.picture;
    box.hidden = !band?.box;
    Object.assign(box.style, band?.box);
  }
  for (const line of document.querySelectorAll("[data-stage]")) {
    const verdict = view.stages?.find(({ stage }) => stage === line.dataset.stage);
    line.dataset.tone = verdict?.tone ?? "idle";
    line.lastElementChild.textContent = verdict?.text ?? "";
  }
  for (const label of document.querySelectorAll("[data-mode]")) label.textContent = view.mode ?? "";
}

document.querySelectorAll("[data-refresh]").forEach(refresh);
for (const viewer of document.querySelectorAll("[data-view]")) {
  const bands = viewer.querySelector(".bands");
  bands.addEventListener("click", () => bands.classList.toggle("large"));
  const lost = () => showView(viewer, { hint: LOST, tone: "bad", bands: {} });
  keepAsking(viewer.dataset.view, VIEW_PAUSE_MS, (view) => showView(viewer, view), lost);
}

// A share's QR code carries its one-time code after the #.
const code = document.querySelector("[name=code]");
if (code && location.hash) {
  code.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}
