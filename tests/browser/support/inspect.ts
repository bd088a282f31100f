import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { keepPicture } from "./steps.ts";

const DESK = { width: 1360, height: 850 };
export const PHONE = { width: 375, height: 740 };

/** axe finds nothing serious in either theme, and on a phone nothing scrolls sideways. */
export async function inspect(page: Page, name: string) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await keepPicture(page, `${colorScheme}-${name}`);
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const { violations } = await axe.analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
  }

  await page.setViewportSize(PHONE);
  await keepPicture(page, `phone-${name}`);
  const scrolling = await page.evaluate(() => {
    const boxes = [...document.querySelectorAll("html, dialog, .table")];
    return boxes
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.className || box.tagName);
  });
  expect.soft(scrolling, `${name}, on a phone`).toEqual([]);
  await page.setViewportSize(DESK);
}
