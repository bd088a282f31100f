// Nothing here reloads or clicks a screen: it must come back alone.

import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { Deck } from "./support/deck.ts";
import { newDatabase } from "./support/processes.ts";
import { BAD_GATEWAY, ReverseProxy } from "./support/proxy.ts";
import { Relay } from "./support/relay.ts";
import { keepPicture } from "./support/steps.ts";
import { code, faults, linkFor, pair, QUIET, says, test, tiles, WELL } from "./support/wall.ts";

const build = (kiosk: Page) => kiosk.locator("html").getAttribute("data-build");

async function relayTo(port: string): Promise<Relay> {
  return Object.assign(await Relay.start(), { target: Number(port) });
}

test("a server that goes quiet with the socket open is noticed, whatever the screen's clock says", async ({
  deck,
  web: _,
  kiosk,
}) => {
  const relay = await relayTo(new URL(deck.url).port);
  await kiosk.addInitScript("Date.now = () => 1e12");
  await kiosk.goto(await linkFor(deck, `http://deck.test:${relay.port}`));
  await says(kiosk, WELL);
  await expect(kiosk.locator("footer")).toContainText(`${new Date().getUTCFullYear()}`);
  relay.freeze();
  await says(kiosk, QUIET);
  await expect(tiles(kiosk)).toHaveCount(0);
  await keepPicture(kiosk, "wall-quiet");
  relay.restore();
  await says(kiosk, WELL);
  relay.stop();
});

test("it recovers from a lost network, and shows what happened meanwhile", async ({
  deck,
  sandbox,
  web: _,
  kiosk,
}) => {
  await pair(deck, kiosk);
  await says(kiosk, WELL);
  await kiosk.context().setOffline(true);
  await says(kiosk, QUIET);
  await sandbox.magnum("add_cluster", { name: "sick-db" });
  await kiosk.context().setOffline(false);
  await expect(faults(kiosk)).toHaveText([/sick-db/]);
});

test("a provider's outage turns its clusters unknown, with their age", async ({
  deck,
  sandbox,
  web: _,
  kiosk,
}) => {
  await kiosk.addInitScript("const real = Date.now; Date.now = () => real() + 3e10");
  await pair(deck, kiosk);
  await says(kiosk, WELL);
  await sandbox.breakMagnum("The database is on fire");
  await says(kiosk, "State of 1 cluster unknown");
  await expect(tiles(kiosk)).toHaveText([/web\s*Unknown \d+s/]);
  await expect(faults(kiosk).first()).toContainText("The database is on fire");
  await keepPicture(kiosk, "wall-stale");
  await sandbox.mend();
  await says(kiosk, WELL);
});

test("a database outage is shown, and does not unpair it", async ({ page, processes, sandbox, kiosk }) => {
  const database = newDatabase();
  const relay = await relayTo(database.port);
  database.port = `${relay.port}`;
  await sandbox.magnum("add_cluster", { name: "web" });
  const top = `listen = "127.0.0.1:0"\ndatabase = "${database}"`;
  const deck = await (await Deck.serve(page, processes, sandbox.connections, top)).enter();
  await pair(deck, kiosk);
  await says(kiosk, WELL);
  relay.cut();
  await says(kiosk, QUIET);
  relay.restore();
  await says(kiosk, WELL);
  relay.stop();
});

test("nor does a server that runs on the wrong database for a while", async ({
  deck,
  processes,
  sandbox,
  web: _,
  kiosk,
}) => {
  await pair(deck, kiosk);
  const linked = await kiosk.context().newPage();
  await linked.goto(await linkFor(deck));
  await says(kiosk, WELL);
  await processes.endLatest();
  await deck.resume(processes, sandbox.connections, 'database = "empty.db"');
  await expect(code(kiosk)).toBeVisible();
  await says(linked, "This wall cannot be shown");
  await deck.restart(processes, sandbox.connections);
  await says(kiosk, WELL);
  await says(linked, WELL);
});

test("it outlasts a restart of the server, and of the browser while the server is away", async ({
  deck,
  processes,
  sandbox,
  web: _,
  playwright,
  launchOptions,
}) => {
  const launch = () =>
    playwright.chromium.launchPersistentContext(join(processes.dir, "profile"), launchOptions);
  let browser = await launch();
  let kiosk = await browser.newPage();
  await pair(deck, kiosk);
  await says(kiosk, WELL);
  await sandbox.magnum("add_cluster", { name: "before" });
  await deck.restart(processes, sandbox.connections);
  await sandbox.magnum("add_cluster", { name: "later" });
  await expect(tiles(kiosk)).toHaveCount(3);

  await browser.close();
  await processes.endLatest();
  browser = await launch();
  kiosk = await browser.newPage();
  await deck.open("/wall", kiosk);
  await says(kiosk, QUIET);
  await deck.resume(processes, sandbox.connections);
  await says(kiosk, WELL);
  await browser.close();
});

test("after a panic in the wasm it covers the picture and starts again", async ({
  deck,
  sandbox,
  web: _,
  kiosk,
  expectedErrors,
}) => {
  expectedErrors.push(/panicked at/, /RuntimeError/);
  const url = await linkFor(deck);
  await kiosk.goto(url);
  await says(kiosk, WELL);
  // Leptos unwraps the result of this call.
  await kiosk.evaluate("document.createElement = () => { throw new Error('broken') }; 0");
  const panic = kiosk.waitForEvent("console", (message) => message.text().includes("panicked at"));
  await sandbox.magnum("add_cluster", { name: "sick-db" });
  await panic;
  await says(kiosk, "The wall has stopped");
  await expect(kiosk.getByText(WELL)).toBeHidden();
  await says(kiosk, "1 fault needs attention");
  expect(kiosk.url()).toBe(url);
});

test("so it does when the wasm only falls silent", async ({ deck, web: _, kiosk }) => {
  await kiosk.addInitScript(
    "const start = setInterval; timers = []; setInterval = (...all) => timers[timers.push(start(...all)) - 1]",
  );
  await pair(deck, kiosk);
  await says(kiosk, WELL);
  await kiosk.evaluate("timers.forEach(clearInterval)");
  await says(kiosk, "The wall has stopped");
  await says(kiosk, WELL);
});

test("a page that hangs is covered, though no script can run", async ({ deck, web: _, kiosk }) => {
  await pair(deck, kiosk);
  await says(kiosk, WELL);
  const debug = await kiosk.context().newCDPSession(kiosk);
  const frames: { at: number; png: string }[] = [];
  debug.on("Page.screencastFrame", ({ data, sessionId }) => {
    frames.push({ at: Date.now(), png: data });
    debug.send("Page.screencastFrameAck", { sessionId }).catch(() => {});
  });
  await debug.send("Page.startScreencast", { format: "png", maxWidth: 192 });
  const began = Date.now();
  await kiosk.evaluate("for (const end = Date.now() + 18_000; Date.now() < end; );");
  await debug.send("Page.stopScreencast");

  const isGreen = (by: number) =>
    kiosk.evaluate(
      async (png) => {
        const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
        const canvas = new OffscreenCanvas(192, 108).getContext("2d");
        canvas?.drawImage(await createImageBitmap(new Blob([bytes])), 0, 0);
        // In the band at the top.
        const [, green = 0, blue = 0] = canvas?.getImageData(170, 10, 1, 1).data ?? [];
        return green > blue;
      },
      frames.findLast(({ at }) => at < began + by)?.png ?? "",
    );
  expect([await isGreen(8000), await isGreen(17_000)]).toEqual([true, false]);
});

test("it moves to a new release, and never onto a proxy's error page", async ({
  deck,
  web: _,
  kiosk,
  expectedErrors,
}) => {
  expectedErrors.push(/Failed to load module script/);
  const proxy = await ReverseProxy.start(deck.url);
  const url = await linkFor(deck, proxy.url);
  await kiosk.goto(url);
  await says(kiosk, WELL);
  const [old, next] = [(await build(kiosk)) ?? "", "2".repeat(16)];

  // Not one of these is our server's word, so none may unpair the screen or replace its page.
  let refused = 0;
  const pages = [
    BAD_GATEWAY,
    { status: 401, body: "Who are you?" },
    { status: 200, body: "<h1>Back soon</h1>" },
  ];
  proxy.intercept = ({ url }) => pages[(url?.startsWith("/api") ? refused++ : refused) % pages.length];
  await says(kiosk, QUIET);
  expect(refused).toBeGreaterThan(pages.length);

  // The worst luck: the server is away at just the moments when a browser would load a page.
  proxy.disguise = [old, next];
  let assets: typeof BAD_GATEWAY | undefined = { status: 200, body: "<h1>Back soon</h1>" };
  proxy.intercept = ({ headers, url }) => {
    if (headers["sec-fetch-mode"] === "navigate") return BAD_GATEWAY;
    return url?.startsWith("/assets") ? assets : undefined;
  };
  await expect(kiosk.locator("html")).toHaveAttribute("data-build", next);
  await says(kiosk, "The wall has stopped");
  assets = undefined;
  await says(kiosk, WELL);
  expect(kiosk.url()).toBe(url);

  // The start page has been brought up to date too.
  const started = await kiosk.context().newPage();
  await expect
    .poll(async () => (await started.goto("about:blank").then(() => started.goto(url)))?.text())
    .toContain(next);
  proxy.stop();
});

test("it asks to stay awake, and asks again when that is taken back", async ({ deck, kiosk }) => {
  await kiosk.addInitScript(
    "locks = []; navigator.wakeLock.request = async () => locks[locks.push(new EventTarget()) - 1]",
  );
  await deck.open("/wall", kiosk);
  await expect(code(kiosk)).toBeVisible();
  await kiosk.evaluate("locks[0].dispatchEvent(new Event('release'))");
  await expect.poll(() => kiosk.evaluate("locks.length")).toBe(2);
});

test("a browser that drops its cookies, or cannot run the wasm, is told what it needs", async ({
  deck,
  browser,
  kiosk,
}) => {
  await deck.open("/wall", kiosk);
  const forget = async () => {
    await kiosk.context().clearCookies();
    return kiosk.locator("main").innerText();
  };
  await expect.poll(forget, { intervals: [200] }).toContain("does not keep cookies");

  const tooOld =
    "WebAssembly.instantiateStreaming = async () => { throw new WebAssembly.CompileError('opcode') }";
  for (const handicap of ["delete globalThis.WebAssembly", tooOld, undefined]) {
    const context = await browser.newContext({ javaScriptEnabled: handicap !== undefined });
    if (handicap) await context.addInitScript(handicap);
    const page = await context.newPage();
    await deck.open("/wall", page);
    await expect(page.getByRole("alert")).toContainText("It needs JavaScript and WebAssembly turned on");
    await context.close();
  }
});
