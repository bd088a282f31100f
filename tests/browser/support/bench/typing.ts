// Times the cluster filter, from a key to the frame that shows its rows.

import { expect, type Page } from "@playwright/test";
import type { Item } from "../deck.ts";
import { field } from "../steps.ts";
import type { Client } from "./client.ts";
import { CLUSTER_LINKS } from "./first-row.ts";

/** Types the last letter of each text. One whose rows that letter does not change is passed over. */
export async function timeTyping(page: Page, api: Client, texts: string[], samples: number) {
  const rowsFor = async (text: string): Promise<string[]> =>
    (await api.get(`/clusters?q=${encodeURIComponent(text)}`)).items.map((it: Item) => it.name);
  const [filter, times] = [field(page, "Search clusters"), [] as number[]];
  for (const text of texts) {
    const start = text.slice(0, -1);
    const [before, after] = [await rowsFor(start), await rowsFor(text)];
    expect(after, text).not.toEqual([]);
    if (`${before}` === `${after}`) continue;
    await filter.fill(start);
    await expect(page.locator(CLUSTER_LINKS)).toHaveText(before);
    await page.waitForTimeout(300);
    await page.evaluate(watchForRows, { links: CLUSTER_LINKS, rows: `${after}` });
    await filter.press(text.slice(-1));
    const took = await page.waitForFunction(() => Reflect.get(globalThis, "took"), null, { polling: 100 });
    if (times.push(Number(await took.jsonValue())) === samples) return times;
  }
  throw new Error(`Only ${times.length} of the texts change the rows with their last letter.`);
}

/** Runs in the page. */
function watchForRows({ links, rows }: { links: string; rows: string }) {
  const report = (took?: number) => Object.assign(globalThis, { took });
  const shown = () => `${[...document.querySelectorAll(links)].map((link) => link.textContent)}`;
  const look = (key: Event) =>
    requestAnimationFrame(() => {
      if (shown() !== rows) look(key);
      else setTimeout(() => report(performance.now() - key.timeStamp));
    });
  report();
  addEventListener("keydown", look, { once: true, capture: true });
}
