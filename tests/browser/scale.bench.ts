// Run with `./dev bench scale`. docs/performance.md has the method and the figures.

import { type Browser, expect } from "@playwright/test";
import { listCalls, spread } from "./support/bench/calls.ts";
import type { Control } from "./support/bench/control.ts";
import {
  atLeast,
  atMost,
  heading,
  judge,
  median,
  note,
  percentile,
  range,
  rounded,
  under,
} from "./support/bench/figures.ts";
import { CLUSTER_LINKS, timeFirstRows } from "./support/bench/first-row.ts";
import { runLoad, timeCall } from "./support/bench/load.ts";
import { type Rig, test } from "./support/bench/rig.ts";
import type { Server } from "./support/bench/server.ts";
import { setting, thousands } from "./support/bench/settings.ts";
import { timeTyping } from "./support/bench/typing.ts";
import type { Item } from "./support/deck.ts";

const [CLUSTERS, TASKS] = [setting("clusters", 10_000), setting("tasks", 1_000_000)];
const [SECONDS, RUNS] = [setting("seconds", 60), setting("runs", 9)];
const [FEW_CLUSTERS, CLIENTS, STARTS, KEYS] = [200, 50, 5, 60];
// ACK would hand over its share of the tasks by a request for each, which takes hours.
const PROVIDERS = ["magnum", "selectel", "cloudfleet", "kubernetes"];

type Estate = { server: Server; control: Control; clusters: Item[] };

// One test, since the estate takes longer to make than to measure.
test("a large estate is served quickly", async ({ browser, rig }) => {
  heading(`${thousands(CLUSTERS)} clusters and ${thousands(TASKS)} tasks`);
  const began = performance.now();
  const large = await storedEstate(rig, CLUSTERS, TASKS);
  const { bars } = await large.server.api.get("/tasks/histogram");
  const tasks = bars.reduce((sum: number, bar: { total: number }) => sum + bar.total, 0);
  expect(tasks).toBeGreaterThanOrEqual(TASKS);
  const held = `${thousands((await large.server.api.get("/fleets")).total)} fleets, ${thousands(tasks)} tasks`;
  note("Making the estate", (performance.now() - began) / 1000, "s", held);
  note("Peak memory, reading it at full speed", large.server.program.peakMb(), "MB");

  await measureStart(large);
  await measureCalls(large);
  const session = await large.server.signIn();
  await measureTyping(browser, large, session);
  const few = await storedEstate(rig, FEW_CLUSTERS, Math.round((TASKS * FEW_CLUSTERS) / CLUSTERS));
  await few.server.start();
  await measureFirstRow(browser, [
    { ...large, session },
    { ...few, session: await few.server.signIn() },
  ]);
  await large.server.api.get("/wall");
  await large.server.api.get("/faults");
  judge("Peak memory since the last start", large.server.program.peakMb(), "MB", under(150));
});

async function storedEstate(rig: Rig, count: number, tasks: number): Promise<Estate> {
  const { server, control } = await rig.estate(count, tasks, PROVIDERS);
  const began = Date.now();
  await server.start({ budget: 5000 });
  await server.listedSince(began, count);
  await server.readInDepth();
  return { server, control, clusters: await server.api.all("/clusters") };
}

/** Leaves the server syncing at the default budget. */
async function measureStart({ server, control }: Estate) {
  await server.program.stop();
  // With no provider answering, the list can only come from the store.
  await control.call("POST", "/faults", { effect: "hang" });
  const times = [];
  for (let start = 0; start < STARTS; start++) {
    const { ms, total } = await server.start();
    expect(total).toBe(CLUSTERS);
    times.push(ms);
  }
  judge(
    `Start to stored data, the slowest of ${STARTS}`,
    Math.max(...times),
    "ms",
    under(1000),
    range(times),
  );
  await server.program.stop();
  await control.call("DELETE", "/faults");
  const began = Date.now();
  await server.start();
  await server.listedSince(began, CLUSTERS);
  note("Peak memory, before any client", server.program.peakMb(), "MB");
}

async function measureCalls({ server, control, clusters }: Estate) {
  const calls = await listCalls(server.api, clusters);
  const alone = new Map<string, number>();
  for (const [name, ones] of Object.entries(calls)) {
    const times = [];
    for (let turn = 0; turn < 9; turn++) times.push(await timeCall(server.api, ones[turn % ones.length]));
    alone.set(name, median(times));
  }

  await control.call("DELETE", "/requests");
  const clients = Array.from({ length: CLIENTS }, () => server.client());
  const [began, before] = [performance.now(), server.program.processorSeconds()];
  const { kinds, made, kept } = await runLoad(clients, calls, 1, SECONDS);
  const cores = (server.program.processorSeconds() - before) / ((performance.now() - began) / 1000);
  for (const client of clients) client.close();
  const requests = (await control.requests()).length;
  expect(requests, "sync must run during the load").toBeGreaterThan(0);

  for (const { name, times } of kinds) {
    const remark = `median ${rounded(median(times))}; alone ${rounded(alone.get(name) ?? 0)}`;
    note(`  ${name}`, percentile(times, 95), "ms", remark);
  }
  const times = kinds.flatMap((kind) => kind.times);
  const remark = `median ${rounded(median(times))}`;
  judge(`Calls by ${CLIENTS} clients, 95th percentile`, percentile(times, 95), "ms", under(50), remark);
  judge("Calls made, of those due", kept, "%", atLeast(99), `${thousands(made)} calls`);
  note("Cores used by the server", cores, "", `sync made ${thousands(requests)} requests meanwhile`);
}

type Session = Awaited<ReturnType<Server["signIn"]>>;

async function measureTyping(browser: Browser, { server, clusters }: Estate, session: Session) {
  const page = await browser.newPage({ storageState: session });
  await page.goto(`${server.url}/clusters`);
  // Broad searches and narrow ones.
  const texts = spread(clusters, 200).flatMap(({ name }, at) => [name.slice(0, 1 + (at % 3)), name]);
  const times = await timeTyping(page, server.api, [...new Set(texts)], KEYS);
  await page.close();
  judge(
    "A key to its rows, 95th percentile",
    percentile(times, 95),
    "ms",
    under(100),
    `median ${rounded(median(times))}`,
  );
}

async function measureFirstRow(browser: Browser, estates: (Estate & { session: Session })[]) {
  const sites = estates.map(({ server, clusters, session }) => ({
    name: `${thousands(clusters.length)} clusters`,
    url: `${server.url}/clusters`,
    session,
    links: CLUSTER_LINKS,
    clusters: clusters.map((it) => it.name),
  }));
  for (const [cache, [large, few]] of Object.entries(await timeFirstRows(browser, sites, RUNS)))
    judge(`First row, ${cache} cache: large against small`, Number(large) / Number(few), "x", atMost(1.25));
}
