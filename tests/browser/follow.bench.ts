// Run with `./dev bench follow`. docs/performance.md has the method and the figures.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, type Page } from "@playwright/test";
import type { Client } from "./support/bench/client.ts";
import { heading, judge, median, note, range, under } from "./support/bench/figures.ts";
import { test } from "./support/bench/rig.ts";
import { setting, thousands } from "./support/bench/settings.ts";
import type { Item } from "./support/deck.ts";

const [CLUSTERS, RUNS, RUNNING] = [setting("clusters", 1000), setting("runs", 30), 10];
/** Long enough for the server to have seen the work begin. */
const HOLD_MS = 4000;

test("a task's end soon shows on the page", async ({ browser, rig }) => {
  heading(`${RUNNING} running tasks, beside a sweep of ${thousands(CLUSTERS)} clusters`);
  const { server, control } = await rig.estate(CLUSTERS, 0, ["magnum"]);
  const names = Array.from({ length: RUNNING }, (_, n) => `followed-${n}`);
  for (const name of names) await control.magnum("add_cluster", { name });
  const launched = Date.now();
  // The first reads of troubled and busy clusters come before ours, and take minutes at the default budget.
  await server.start({ budget: 100 });
  await server.listedSince(launched, CLUSTERS + RUNNING);
  const fleets = await Promise.all(
    names.map(async (cluster) => ({ cluster, fleet: await workersOf(server.api, cluster) })),
  );
  await server.start();
  const page = await browser.newPage({ storageState: await server.signIn() });
  await page.goto(`${server.url}/tasks?origin=console`);

  await control.magnum("hold_operations");
  const begin = async (fleet: string, size: number) => {
    const task = await scale(server.api, fleet, size);
    await expect(rowOf(page, task)).toContainText(/running/i, { timeout: 60_000 });
    return task;
  };
  const running = await Promise.all(
    fleets.map(async ({ cluster, fleet }) => ({ cluster, fleet, task: await begin(fleet, 2) })),
  );
  /** Seconds from the provider's ending them until each shows. */
  const end = async (some: typeof running) => {
    await page.evaluate(
      watchForEnds,
      some.map((it) => it.task),
    );
    const ended = Date.now();
    for (const { cluster } of some) await control.magnum("end_operation", { cluster });
    const ends = await page.waitForFunction(() => Reflect.get(globalThis, "ends"), null, {
      polling: 200,
      timeout: 60_000,
    });
    const times: number[] = await ends.jsonValue();
    expect(Math.min(...times), "no task may show as ended before it has").toBeGreaterThan(ended);
    return times.map((at) => (at - ended) / 1000);
  };

  const delays = [];
  for (let run = 0; run < RUNS; run++) {
    // Each ends at another moment between the server's reads.
    await sleep(HOLD_MS + ((run * 730) % 2000));
    const [first] = running.splice(0, 1);
    if (!first) throw new Error("no task is running");
    delays.push(...(await end([first])));
    running.push({ ...first, task: await begin(first.fleet, 3 + Math.floor(run / RUNNING)) });
  }
  await sleep(HOLD_MS);
  const together = await end(running);
  await page.close();
  const unread = (await server.api.all("/clusters")).filter((it) => !it.fleets_synced_at).length;
  note("From the provider to the page, median", median(delays), "s", `the sweep has ${unread} to go`);
  judge(`The slowest of ${delays.length}`, Math.max(...delays), "s", under(5), range(delays));
  note(`The last of ${RUNNING} that end together`, Math.max(...together), "s", range(together));
});

const rowOf = (page: Page, task: string) => page.locator(`tr:has(a[href="/tasks/${task}"])`);

async function workersOf(api: Client, name: string): Promise<string> {
  const [cluster] = (await api.get(`/clusters?q=${name}`)).items;
  const look = async () =>
    (await api.get(`/clusters/${cluster.id}/fleets`)).items.find((it: Item) => it.name === "default-worker");
  await expect.poll(look, { timeout: 120_000 }).toBeDefined();
  return (await look()).id;
}

async function scale(api: Client, target: string, size: number): Promise<string> {
  const plan = await api.post("/plans", { action: "fleet.scale", target, input: { size } });
  return (await api.post(`/plans/${plan.id}/apply`)).id;
}

/** Runs in the page, and notes when each task's row first says that it succeeded. */
function watchForEnds(tasks: string[]) {
  const seen = new Map<string, number>();
  const observer = new MutationObserver(() => {
    for (const task of tasks) {
      const row = document.querySelector(`tr:has(a[href="/tasks/${task}"])`);
      if (!seen.has(task) && /succeeded/i.test(row?.textContent ?? "")) seen.set(task, Date.now());
    }
    if (seen.size < tasks.length) return;
    observer.disconnect();
    Object.assign(globalThis, { ends: [...seen.values()] });
  });
  Object.assign(globalThis, { ends: undefined });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
}
