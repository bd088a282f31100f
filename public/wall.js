// Looks after the wall from outside its WebAssembly: starts it, and replaces the page when it breaks or when there
// is a new release. frontend/src/wall/keeper.rs is the other end. server/build writes this into the page.
//
// A reload asks the server, and so may end on an error page that nothing ever leaves. Instead the new page is
// fetched into the browser's cache, which the server allows for a year, and only then opened, from there.
//
// Time is counted in ticks, so that neither a wrong clock nor a throttled tab looks like a failure.

const cover = /** @type {HTMLElement} */ (document.getElementById("cover"));
const [unsupportedTitle = "", unsupportedText = ""] = [...cover.children].map((line) => line.textContent ?? "");
/**
 * Going to the address that a page already has would be a reload, so the way there is through another. Its value
 * counts the failures in a row.
 */
const DETOUR = "again";
const TICK_MS = 1000;
/** Ticks without a sign of life: while starting, which includes the download, and afterwards. */
const PATIENCE = { starting: 120, running: 8 };
const RETRY_TICKS = 3;
const CHECK_TICKS = 300;
/** The longest wait before starting again, and how long a wall must run for its failures to be forgotten. */
const RESTART_TICKS = 60;
const FROZEN_MS = 12_000;

const address = new URL(location.href);
/** After a detour, the browser's cache still has the old page under the address that it starts with. */
let isStartPageOld = address.searchParams.has(DETOUR);
let failures = Number(address.searchParams.get(DETOUR)) || 0;
let signsOfLife = 0;
/**
 * Each tick puts it back to its start. If the page hangs, so do the ticks, but browsers animate on another thread.
 * @type {Animation | undefined}
 */
let curtain;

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

/**
 * The build of the page at an address. A proxy's own page has none, whatever its status.
 * @type {(url: string, cache: RequestCache) => Promise<string>}
 */
async function buildAt(url, cache) {
  const reply = await fetch(url, { cache, redirect: "error", signal: AbortSignal.timeout(10_000) });
  const { build } = new DOMParser().parseFromString(await reply.text(), "text/html").documentElement.dataset;
  if (!reply.ok || !build) throw new Error(`${url} is not the wall`);
  return build;
}

/** @type {() => Promise<void>} */
async function replacePage() {
  const detour = new URL(location.href);
  detour.searchParams.set(DETOUR, `${failures}`);
  await buildAt(detour.href, "no-cache");
  location.replace(detour);
}

/** @type {() => Promise<void>} */
async function check() {
  isChecking = true;
  ticksToCheck = CHECK_TICKS;
  try {
    // An error that passed through the cache would take the good page out of it.
    const isOld = (await buildAt(location.pathname, "no-store")) !== document.documentElement.dataset.build;
    if (isOld || state === "broken") await replacePage();
    else if (state === "new") start();
    else if (isStartPageOld) isStartPageOld = !(await buildAt(location.href, "no-cache"));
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
  failures = signsOfLife > RESTART_TICKS ? 1 : Math.min(failures + 1, 9);
  ticksToCheck = Math.min(RETRY_TICKS * 2 ** (failures - 1), RESTART_TICKS);
  say("The wall has stopped", "It is starting again by itself.");
}

/** @type {() => void} */
function tick() {
  setTimeout(tick, TICK_MS);
  if (curtain) curtain.currentTime = 0;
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
  if (isStartPageOld) {
    address.searchParams.delete(DETOUR);
    history.replaceState(null, "", address);
  }
  addEventListener("wall-alive", () => {
    if (state === "broken") return;
    state = "running";
    signsOfLife += 1;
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
  const falling = { opacity: [0, 0, 1], offset: [0, 0.95, 1] };
  curtain = document.getElementById("frozen")?.animate(falling, { duration: FROZEN_MS, fill: "forwards" });
  keepAwake();
  tick();
}
