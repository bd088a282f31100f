import { once } from "node:events";
import { get } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Request } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { title } from "./support/steps.ts";

const BUDGET = 500_000;

test("the first page downloads at most 500 KB", async ({ page, demo }) => {
  const module = await page.request.get(`${demo.url}/assets/quarterdeck-frontend_bg.wasm`, {
    headers: { "accept-encoding": "br" },
  });
  const isDebug = module.headers()["content-encoding"] !== "br";
  test.skip(isDebug && !process.env.CI, "This is a debug binary, whose console is not built for size.");

  // Gzip is the larger encoding, and all that a browser accepts from a plain-http origin.
  const requests: Request[] = [];
  page.on("requestfinished", (request) => requests.push(request));
  await demo.open("/");
  await expect(title(page)).toHaveText("Overview");
  await expect(page.getByRole("region", { name: "Needs attention" })).toBeVisible();
  const urls = [...new Set([...requests.map((request) => request.url()), `${demo.url}/assets/events.js`])];
  expect(urls).toContain(module.url());

  for (const encoding of ["br, gzip", "gzip"]) {
    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
    const sizes = await Promise.all(
      urls.map((url) => bytesOnWire(url, { cookie, "accept-encoding": encoding })),
    );
    const total = sizes.reduce((sum, size) => sum + size);
    console.log(`The first page downloads ${Math.round(total / 1000)} KB when ${encoding} is accepted.`);
    expect(total).toBeLessThanOrEqual(BUDGET);
  }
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
