// Times a navigation until its first row is on the screen, in the same way for any console.

import type { Browser, BrowserContext, Page } from "@playwright/test";
import { median, note, range } from "./figures.ts";

export type Site = {
  name: string;
  url: string;
  session: Awaited<ReturnType<BrowserContext["storageState"]>>;
  /** Selects the link in each row of the list. */
  links: string;
  /** The first link must have one of these as its text. */
  clusters: string[];
};

type Visit = { ms: number; kilobytes: number };

export const CLUSTER_LINKS = 'table[aria-label="Clusters"] tbody a[href^="/clusters/"]';

/** Prints each site's times, and returns the medians in the sites' order. */
export async function timeFirstRows(browser: Browser, sites: Site[], runs: number) {
  const timed = sites.map((site) => ({ site, empty: [] as Visit[], warm: [] as Visit[] }));
  // The first run only warms the servers. The sites take turns, so that a busy moment falls on each alike.
  for (let run = 0; run <= runs; run++) {
    for (const { site, empty, warm } of run % 2 ? timed : timed.toReversed()) {
      const context = await browser.newContext({ storageState: site.session });
      await context.addInitScript(watchForRow, site.links);
      const page = await context.newPage();
      const [first, second] = [await visit(page, site), await visit(page, site)];
      await context.close();
      if (second.kilobytes > first.kilobytes / 2)
        throw new Error(`${site.name} was not served from the cache.`);
      if (run === 0) continue;
      empty.push(first);
      warm.push(second);
    }
  }
  const summarise = (cache: "empty" | "warm") =>
    timed.map(({ site, [cache]: visits }) => {
      const [times, sizes] = [visits.map((it) => it.ms), visits.map((it) => it.kilobytes)];
      const remark = `${range(times)} ms; ${Math.round(median(sizes))} KB`;
      note(`First row, ${cache} cache: ${site.name}`, median(times), "ms", remark);
      return median(times);
    });
  return { empty: summarise("empty"), warm: summarise("warm") };
}

async function visit(page: Page, site: Site): Promise<Visit> {
  await page.goto("about:blank");
  await page.goto(site.url, { waitUntil: "commit" });
  const shown = await page.waitForFunction(() => Reflect.get(globalThis, "firstRow"), null, {
    polling: 100,
    timeout: 60_000,
  });
  const { text, ...figures } = (await shown.jsonValue()) as Visit & { text: string };
  if (!site.clusters.includes(text)) throw new Error(`${site.name} showed "${text}", which is no cluster.`);
  // Whatever else the page fetches must fill the cache, and not slow the next visit.
  // Playwright's "networkidle" may never come on a page that has a shared worker.
  await page.waitForLoadState("load");
  await page.waitForTimeout(700);
  return figures;
}

/** Runs in the page, whose clock starts with the navigation. */
function watchForRow(links: string) {
  const look = () => {
    const link = document.querySelector(links);
    if (!link?.checkVisibility() || !link.textContent.trim()) return void requestAnimationFrame(look);
    // A timer that is set during a frame runs once that frame is painted.
    setTimeout(() => {
      const fetched = ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type));
      const bytes = fetched.reduce((sum, it) => sum + (it as PerformanceResourceTiming).transferSize, 0);
      const firstRow = { ms: performance.now(), kilobytes: bytes / 1000, text: link.textContent.trim() };
      Object.assign(globalThis, { firstRow });
    });
  };
  requestAnimationFrame(look);
}
