import { once } from "node:events";
import { get } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Deck } from "./support/deck.ts";
import { expect, test } from "./support/fixtures.ts";
import { button, dialog, field, goTo, link, row, title } from "./support/steps.ts";

const BUDGET = 500_000;
const MODULE = "/assets/quarterdeck-frontend_bg.wasm";
/** The parts that are loaded on demand, in the directory of their build. */
const PARTS = /\/assets\/[0-9a-f]{16}\/\w+\.wasm/;

async function needRelease({ page, url }: Deck) {
  const module = await page.request.get(url + MODULE, { headers: { "accept-encoding": "br" } });
  const isDebug = module.headers()["content-encoding"] !== "br";
  test.skip(isDebug && !process.env.CI, "This is a debug binary, whose console is not built for size.");
}

test("the first page downloads at most 500 KB, whichever it is", async ({ page, demo }) => {
  await needRelease(demo);
  const first = async (list: string) => (await demo.api("GET", list)).items[0].id;
  const pages = {
    "/": page.getByRole("region", { name: "Needs attention" }),
    [`/clusters/${await first("/clusters")}`]: link(page, "Document"),
    [`/tasks/${await first("/tasks")}`]: page.getByRole("region", { name: "Details" }),
    "/tasks": page.getByRole("table", { name: "Tasks" }),
    "/clusters/new": button(page, "Review"),
    "/versions": page.getByRole("table", { name: "Versions" }),
    "/guards": page.getByText("No guards"),
    "/people": page.getByRole("table", { name: "People" }),
  };
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const requested = new Set<string>();
  page.on("requestfinished", (request) => requested.add(request.url()));

  for (const [path, landmark] of Object.entries(pages)) {
    await page.goto("about:blank");
    requested.clear();
    await demo.open(path);
    await expect(landmark).toBeVisible();
    const urls = [...requested.add(`${demo.url}/assets/events.js`)];
    expect(urls).toContain(demo.url + MODULE);
    expect(urls.some((url) => PARTS.test(url))).toBe(path !== "/");

    // Gzip is the larger encoding, and all that a browser accepts from a plain-http origin.
    for (const encoding of ["br, gzip", "gzip"]) {
      const sizes = await Promise.all(
        urls.map((url) => bytesOnWire(url, { cookie, "accept-encoding": encoding })),
      );
      const total = sizes.reduce((sum, size) => sum + size);
      console.log(`${path} downloads ${Math.round(total / 1000)} KB when ${encoding} is accepted.`);
      expect(total, path).toBeLessThanOrEqual(BUDGET);
    }
  }
});

test("a part that does not arrive can be tried again", async ({ page, deck, web, expectedErrors }) => {
  await needRelease(deck);
  expectedErrors.push(/net::ERR_FAILED/, /Failed to fetch/);
  const failure = page.getByRole("alert").filter({ hasText: "A part of the console did not arrive" });
  // The console also tries again by itself, so the network returns only with the press.
  const mendAndRetry = async () => {
    await button(failure, "Try again").evaluate((retry) =>
      retry.addEventListener("click", () => sessionStorage.setItem("mended", "yes")),
    );
    await button(failure, "Try again").click();
  };
  await page.route(PARTS, async (route) =>
    (await page.evaluate(() => sessionStorage.getItem("mended"))) ? route.continue() : route.abort(),
  );

  await deck.open("/clusters");
  await link(page, "web").click();
  await expect(title(page)).toHaveText("This could not be opened");
  await goTo(page, "Overview");
  await page.goBack();
  await mendAndRetry();
  await expect(title(page)).toHaveText("web");

  await page.evaluate(() => sessionStorage.clear());
  await link(row(page, web.gpu.name), "Scale").click();
  await expect(dialog(page, "This could not be opened")).toBeVisible();
  await mendAndRetry();
  await expect(field(page, "Nodes")).toBeFocused();
});

test("a tab from before an upgrade gets no part of the new build", async ({ page, deck, expectedErrors }) => {
  await needRelease(deck);
  expectedErrors.push(/status of 404/, /HTTP status code is not ok/);
  await deck.open("/");
  await expect(title(page)).toHaveText("Overview");

  // The tab now asks as one of another build would, until it is reloaded.
  let isOld = true;
  page.on("request", (request) => {
    isOld &&= !request.isNavigationRequest();
  });
  await page.route(PARTS, (route) => {
    const url = route.request().url();
    return route.continue(isOld ? { url: url.replace(/[0-9a-f]{16}/, "0".repeat(16)) } : {});
  });
  await link(page, "Tasks").click();
  await expect(page.getByRole("alert")).toContainText("has been upgraded");
  await button(page, "Reload").click();
  await expect(title(page)).toHaveText("Tasks");
});

async function bytesOnWire(url: string, headers: Record<string, string>): Promise<number> {
  const [reply] = await once(get(url, { headers }), "response");
  expect(reply.statusCode, url).toBe(200);
  return (await buffer(reply)).length;
}

test("without WebAssembly, the page says what it needs", async ({ page, deck, expectedErrors }) => {
  expectedErrors.push(/WebAssembly/);
  await page.addInitScript("delete globalThis.WebAssembly");
  await deck.open("/");
  await expect(page.getByRole("alert")).toContainText("WebAssembly turned on");
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("the page says what it needs", async ({ page, deck }) => {
    await deck.open("/");
    await expect(page.getByRole("paragraph")).toContainText("needs JavaScript");
  });
});
