// How the page asks the server of `pg-env play --browser`.
const OFFLINE = "the server does not answer. Every move is saved: start pg-env play --browser again";

class Refusal extends Error {}

const openScreen = (query) => location.assign(`/?${new URLSearchParams(query)}`);

function complain(words) {
  byId("problem").textContent = words && `${sentence(words).replace(/\.$/, "")}.`;
}

async function ask(name, body = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: isFile ? {} : { "Content-Type": "application/json" },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => {
    throw Object.assign(new Refusal(OFFLINE), { isOffline: true });
  });
  const answer = await response
    .json()
    .catch(() => ({ problem: `the server answered ${response.statusText}` }));
  if (response.ok) return answer;
  throw Object.assign(new Refusal(answer.problem), { isStale: response.status === 409, field: answer.field });
}

const COMPILING = "pg_env is compiling, which takes a minute or two, and only the first time.";

// Say what the page waits for, once that takes long enough to notice.
async function waitingFor(words, promise) {
  const started = Date.now();
  const line = byId("waiting");
  let isDone = false;
  const timer = setInterval(async () => {
    const { isCompiling } = await ask("status").catch(() => ({}));
    const seconds = Math.round((Date.now() - started) / 1000);
    if (isDone || (seconds < 3 && !isCompiling)) return;
    line.textContent = `${words} (${seconds} s). ${isCompiling ? COMPILING : ""}`;
  }, 1000);
  try {
    return await promise;
  } finally {
    isDone = true;
    clearInterval(timer);
    line.textContent = "";
  }
}

let unfinished = 0;

// Tell assistive tools that the turn's box is about to change, until a promise is settled.
async function whileBusy(promise) {
  unfinished += 1;
  byId("turn").setAttribute("aria-busy", true);
  try {
    return await promise;
  } finally {
    unfinished -= 1;
    byId("turn").setAttribute("aria-busy", unfinished > 0);
  }
}

let queue = Promise.resolve();

// Do something once all that was pressed before it is done.
function inOrder(action) {
  const done = queue.then(action);
  queue = done.catch(() => {});
  return whileBusy(done);
}

// Each option is a value and its words.
function fillSelect(select, options, chosen = select.value) {
  select.replaceChildren();
  for (const [value, words] of options) add(select, "option", { value }, words);
  if (options.some(([value]) => String(value) === String(chosen))) select.value = chosen;
  return select;
}

// What the browser remembers between visits.
const recall = (key) => JSON.parse(localStorage.getItem(key));
const remember = (key, value) => localStorage.setItem(key, JSON.stringify(value));

window.addEventListener("unhandledrejection", (event) => {
  complain(event.reason.message);
  if (event.reason instanceof Refusal) event.preventDefault();
});
byId("problem").onclick = () => complain("");
