// Run with `./dev bench sync`. docs/performance.md has the method and the figures.

import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@playwright/test";
import type { Logged } from "./support/bench/control.ts";
import { atMost, heading, judge, median, note, range, rounded } from "./support/bench/figures.ts";
import { type Rig, test } from "./support/bench/rig.ts";
import { senders } from "./support/bench/senders.ts";
import type { Server } from "./support/bench/server.ts";
import { setting, thousands } from "./support/bench/settings.ts";
import type { Item } from "./support/deck.ts";

const [CLUSTERS, SECONDS] = [setting("clusters", 10_000), setting("seconds", 60)];
const [GROWTH, REFRESHES] = [10, 5];
/** A sweep leaves a cluster alone for four refreshes, however little else there is to read. */
const REST_SECONDS = 4 * 30;
/** These are not swept, but read every few seconds. */
const BUSY = ["creating", "updating", "deleting"];

test("sync grows no faster than the estate", async ({ rig }) => {
  const small = await measure(rig, Math.ceil(CLUSTERS / GROWTH));
  const large = await measure(rig, CLUSTERS);
  heading(`Growth, with ${GROWTH} times the clusters`);
  for (const [name, figure] of large) judge(name, figure / Number(small.get(name)), "x", atMost(GROWTH));
});

async function measure(rig: Rig, count: number): Promise<Map<string, number>> {
  heading(`${thousands(count)} clusters, at the default budget and refresh`);
  const figures = new Map<string, number>();
  const keep: typeof note = (name, figure, ...rest) => {
    note(name, figure, ...rest);
    figures.set(name, figure);
  };
  const { sandbox, server, control } = await rig.estate(count);
  const launched = Date.now();
  await server.start();
  await server.listedSince(launched, count);
  keep("First listing, from launch", (Date.now() - launched) / 1000, "s");
  keep("First listing, processor time", server.program.processorSeconds(), "s");
  keep("First listing, peak memory", server.program.peakMb(), "MB");

  await control.call("DELETE", "/requests");
  const [from, before] = [Date.now(), server.program.processorSeconds()];
  await sleep(SECONDS * 1000);
  const [to, used] = [Date.now(), server.program.processorSeconds() - before];
  const [log, clusters] = [await control.requests(), await server.api.all("/clusters")];
  keep("Steady, processor time a minute", (used * 60) / SECONDS, "s", "listings and the sweep");

  const refreshes = [];
  for (let turn = 0; turn < REFRESHES; turn++) refreshes.push(await timeRefresh(server, count));
  keep("Steady, a refresh of the slowest region", median(refreshes), "s", range(refreshes));
  keep("Steady, peak memory", server.program.peakMb(), "MB");

  noteSweeps(clusters, log, from, to);
  await server.program.stop();
  await sandbox.stop();
  return figures;
}

async function timeRefresh(server: Server, count: number): Promise<number> {
  const asked = Date.now();
  for (const { id } of await server.api.all("/connections"))
    await server.api.post(`/connections/${id}/refresh`);
  return (await server.listedSince(asked, count)) / 1000;
}

/** A whole sweep can take an hour, so its length is worked out from its pace between two times. */
function noteSweeps(clusters: Item[], log: Logged[], from: number, to: number) {
  const sweeps = [];
  // Each of a kubeconfig's clusters has a watch of its own, and no sweep.
  const swept = clusters.filter((it) => it.provider !== "kubernetes" && !BUSY.includes(`${it.phase}`));
  for (const [name, isOwn] of [...senders(log, swept)].toSorted(([a], [b]) => a.localeCompare(b))) {
    const own = swept.filter((it) => it.connection === name);
    const times = own
      .map((it) => Date.parse(`${it.fleets_synced_at}`))
      .filter((at) => at >= from && at <= to);
    expect(times.length, `clusters of ${name} that were read`).toBeGreaterThan(1);
    const isWhole = own.every((it) => it.fleets_synced_at);
    const seconds = (((isWhole ? Math.max(...times) : to) - from) / 1000 / times.length) * own.length;
    const each = rounded(log.filter(isOwn).length / times.length);
    note(
      `A sweep of ${name} (${own[0]?.provider})`,
      seconds,
      "s",
      `${times.length} of ${own.length} read; ${each} requests each`,
    );
    sweeps.push(seconds);
  }
  note("The age that a fleet can reach", Math.max(REST_SECONDS, ...sweeps) / 60, "min");
}
