import type { Page } from "@playwright/test";
import type { Deck } from "./deck.ts";
import { test as base, expect } from "./fixtures.ts";
import { title } from "./steps.ts";

export const SIZES = {
  "1080p": { width: 1920, height: 1080 },
  "4k": { width: 3840, height: 2160 },
  "4-by-3": { width: 1024, height: 768 },
  portrait: { width: 1080, height: 1920 },
};

export const WELL = "Nothing is wrong";
export const QUIET = "No contact with Quarterdeck";

export const test = base.extend<{
  /** A browser of its own, in which nobody has signed in. */
  kiosk: Page;
}>({
  kiosk: async ({ browser, expectedErrors }, use) => {
    const context = await browser.newContext({ viewport: SIZES["1080p"] });
    const errors: string[] = [];
    // Failed requests are a screen's daily life.
    context.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        errors.push(message.text());
    });
    context.on("weberror", (thrown) => errors.push(String(thrown.error())));
    await use(await context.newPage());
    await context.close();
    expect(errors.filter((error) => !expectedErrors.some((pattern) => pattern.test(error)))).toEqual([]);
  },
});

export const code = (kiosk: Page) => kiosk.getByRole("status", { name: "Pairing code" });
export const faults = (kiosk: Page) => kiosk.getByRole("region", { name: "Faults" }).getByRole("listitem");
export const tiles = (kiosk: Page) => kiosk.getByRole("region", { name: "Clusters" }).getByRole("listitem");

/** A screen has 30 seconds to say that it is cut off. */
export async function says(kiosk: Page, words: string | RegExp, timeout = 30_000) {
  await expect(title(kiosk)).toHaveText(words, { timeout });
}

/** Opens the wall, and pairs it through the API. */
export async function pair(deck: Deck, kiosk: Page, origin = deck.url, scope = {}) {
  await kiosk.goto(`${origin}/wall`);
  const request = { name: "Hall", code: await code(kiosk).innerText(), scope };
  return (await deck.api("POST", "/screens", request)).screen;
}

/** A new link, at this origin. */
export async function linkFor(deck: Deck, origin = deck.url, scope = {}): Promise<string> {
  const { url } = await deck.api("POST", "/screens", { name: "Kiosk", scope });
  return `${origin}/wall${new URL(url).hash}`;
}
