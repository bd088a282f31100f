// Looks after the wall from outside its WebAssembly: starts it, and replaces the page when it breaks or when there
// is a new release. frontend/src/wall/keeper.rs is the other end.
//
// A reload asks the server, and so may end on an error page that nothing ever leaves. Instead the new page is
// fetched into the browser's cache, which the server allows for a year, and only then opened, from there.
//
// Time is counted in ticks, so that neither a wrong clock nor a throttled tab looks like a failure.

const cover = /** @type {HTMLElement} */ (document.getElementById("cover"));
const [unsupportedTitle = "", unsupportedText = ""] = [...cover.children].map((line) => line.textContent ?? "");
/** Going to the address that a page already has would be a reload, so the way there is through another. */
const DETOUR = "again";
const TICK_MS = 1000;
/** Ticks without a sign of life: while starting, which includes the download, and afterwards. */
const PATIENCE = { starting: 120, running: 8 };
const RETRY_TICKS = 3;
const CHECK_TICKS = 300;

/** @type {"new" | "starting" | "running" | "broken"} */
let state = "new";
let silentTicks = 0;
let ticksToCheck = 0;
let isChecking = false;

/** @type {(title: string, text: string) => void} */
function say(title, text) {
  [title, text].forEach((words, line) => cover.children[line]?.replaceChildren(words));
  document.documentElement.classList.add("covered");
  cover.hidden = false;
}

/** @type {(url: string, cache: RequestCache) => Promise<string>} */
async function get(url, cache) {
  const reply = await fetch(url, { cache, redirect: "error", signal: AbortSignal.timeout(10_000) });
  if (!reply.ok) throw new Error(`${url} answered ${reply.status}`);
  return reply.text();
}

/**
 * A proxy's own page has no build, whatever its status.
 * @type {(url: string, cache: RequestCache) => Promise<Document>}
 */
async function getPage(url, cache) {
  const page = new DOMParser().parseFromString(await get(url, cache), "text/html");
  if (!page.documentElement.dataset.build) throw new Error(`${url} is not the wall`);
  return page;
}

/** @type {() => Promise<void>} */
async function replacePage() {
  const detour = new URL(location.href);
  detour.searchParams.set(DETOUR, "");
  // The address that the browser starts with is kept current too.
  await getPage(location.href, "no-cache");
  const page = await getPage(detour.href, "no-cache");
  for (const part of page.querySelectorAll("[href], [src]")) {
    await get(part.getAttribute("href") ?? part.getAttribute("src") ?? "", "no-cache");
  }
  location.replace(detour);
}

/** @type {() => Promise<void>} */
async function check() {
  isChecking = true;
  ticksToCheck = CHECK_TICKS;
  try {
    // An error that passed through the cache would take the good page out of it.
    const latest = await getPage(location.pathname, "no-store");
    const isOld = latest.documentElement.dataset.build !== document.documentElement.dataset.build;
    if (isOld || state === "broken") await replacePage();
    else if (state === "new") start();
  } catch {
    ticksToCheck = RETRY_TICKS;
    if (state !== "running") say("No contact with Quarterdeck", "This screen keeps trying by itself.");
  }
  isChecking = false;
}

/** @type {() => Promise<void>} */
async function start() {
  state = "starting";
  silentTicks = 0;
  try {
    const module = "/assets/quarterdeck-frontend.js";
    await (await import(module)).default();
  } catch (error) {
    fail();
    if (error instanceof WebAssembly.CompileError) {
      say(unsupportedTitle, unsupportedText);
      ticksToCheck = CHECK_TICKS;
    }
  }
}

/** @type {() => void} */
function fail() {
  if (state === "broken") return;
  state = "broken";
  ticksToCheck = RETRY_TICKS;
  say("The wall has stopped", "It is starting again by itself.");
}

/** @type {() => void} */
function tick() {
  setTimeout(tick, TICK_MS);
  if ((state === "starting" || state === "running") && ++silentTicks > PATIENCE[state]) fail();
  if (--ticksToCheck <= 0 && !isChecking) check();
}

/**
 * Browsers allow this only over HTTPS and on loopback, and take it back from a page that is hidden.
 * @type {() => Promise<void>}
 */
async function keepAwake() {
  const lock = await navigator.wakeLock?.request("screen").catch(() => {});
  if (lock) await new Promise((released) => lock.addEventListener("release", released));
  setTimeout(keepAwake, 5000);
}

if (typeof WebAssembly === "object" && typeof AbortSignal.timeout === "function") {
  const own = new URL(location.href);
  if (own.searchParams.has(DETOUR)) {
    own.searchParams.delete(DETOUR);
    history.replaceState(null, "", own);
  }
  addEventListener("wall-alive", () => {
    if (state === "broken") return;
    state = "running";
    silentTicks = 0;
    document.documentElement.classList.remove("covered");
    cover.hidden = true;
  });
  addEventListener("wall-check", () => {
    if (state === "running") ticksToCheck = 0;
  });
  addEventListener("wall-broken", fail);
  // Another link has been opened in this tab.
  addEventListener("hashchange", fail);
  // An exception that passes through the WebAssembly leaves it in no state to go on.
  addEventListener("error", (event) => event.filename?.startsWith(location.origin) && fail());
  say("Quarterdeck", "Starting…");
  keepAwake();
  tick();
}
