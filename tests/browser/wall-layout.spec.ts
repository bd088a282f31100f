// Set QUARTERDECK_SCREENSHOTS to a directory to keep a picture of each size.

import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { Deck } from "./support/deck.ts";
import { keepPicture } from "./support/steps.ts";
import { linkFor, SIZES, test, tiles } from "./support/wall.ts";

/** What is off the screen, over the footer, cut at the top or the bottom, or too small for across a room. */
function misfits(kiosk: Page): Promise<string[]> {
  return kiosk.evaluate(() => {
    const foot = document.querySelector("footer")?.getBoundingClientRect();
    const found = foot && foot.bottom <= innerHeight ? [] : ["the footer"];
    for (const box of document.querySelectorAll("li, h1, .tally")) {
      const { left, right, top, bottom } = box.getBoundingClientRect();
      const isOff = left < 0 || top < 0 || right > innerWidth || bottom > (foot?.top ?? 0) + 1;
      const isCut =
        box.tagName === "LI" ? box.scrollHeight > box.clientHeight + 2 : box.scrollWidth > box.clientWidth;
      if (isOff || isCut) found.push(`${box.textContent}`);
    }
    for (const words of document.querySelectorAll("main :is(h2, h3, p)")) {
      const share = Number.parseFloat(getComputedStyle(words).fontSize) / Math.min(innerWidth, innerHeight);
      if (share < 20 / 1080) found.push(`small: ${words.textContent}`);
    }
    return found;
  });
}

for (const clusters of [5, 200, 5000]) {
  test(`${clusters} clusters fit each size of screen`, async ({ page, processes, kiosk }) => {
    test.setTimeout(300_000);
    processes.start("demo", "--listen", "127.0.0.1:0", "--clusters", `${clusters}`, "--tasks", "0");
    const demo = await (await Deck.started(page, processes)).enter();
    await kiosk.goto(await linkFor(demo));
    await expect(kiosk.getByText(`${clusters} clusters`, { exact: true })).toBeVisible({ timeout: 120_000 });
    for (const [name, size] of Object.entries(SIZES)) {
      await kiosk.setViewportSize(size);
      // The layout follows the size once a second.
      await kiosk.waitForTimeout(1100);
      await expect.poll(() => misfits(kiosk), { message: name }).toEqual([]);
      await keepPicture(kiosk, `wall-${clusters}-${name}`);
    }
    const { violations } = await new AxeBuilder({ page: kiosk }).setLegacyMode().analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
  });
}

test("what does not fit takes turns, and the picture drifts", async ({ demo, kiosk }) => {
  await kiosk.goto(await linkFor(demo));
  await expect(kiosk.getByText(/page 1 of \d/)).toBeVisible();
  const names = () => tiles(kiosk).getByRole("heading").allInnerTexts();
  const seen = new Set<string>();
  const gather = async () => (await names()).reduce((all, name) => all.add(name), seen).size;
  await expect.poll(gather, { timeout: 60_000, intervals: [1000] }).toBe(60);

  const before = await kiosk.locator("main").boundingBox();
  await kiosk.evaluate("document.getAnimations()[0].currentTime += 61_000");
  expect(await kiosk.locator("main").boundingBox()).not.toEqual(before);
  expect(await misfits(kiosk)).toEqual([]);
});
