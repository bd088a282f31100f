// Run with `./dev bench viewers`. docs/performance.md has the method and the figures.

import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@playwright/test";
import type { Call } from "./support/bench/calls.ts";
import type { Control } from "./support/bench/control.ts";
import { atLeast, atMost, heading, judge, note } from "./support/bench/figures.ts";
import { runLoad } from "./support/bench/load.ts";
import { type Rig, test } from "./support/bench/rig.ts";
import { senders } from "./support/bench/senders.ts";
import type { Server } from "./support/bench/server.ts";
import { setting, thousands } from "./support/bench/settings.ts";
import type { Item } from "./support/deck.ts";

// Few enough clusters that the first sweep ends, for a budget that is always spent would hide added requests.
const [CLUSTERS, SECONDS] = [setting("clusters", 100), setting("seconds", 55)];
const [VIEWERS, PERIOD] = [1000, 10];
/** Requests a second by default. As many more may go at once, after a lull. */
const BUDGET = 10;

test("viewers cost the providers nothing", async ({ rig }) => {
  heading(
    `${thousands(VIEWERS)} viewers of ${thousands(CLUSTERS)} clusters, for the first ${SECONDS} s of a server`,
  );
  const none = await observe(rig, async () => {});
  const many = await observe(rig, view);
  note("Provider requests with no viewer", none.requests, "");
  note("Provider requests with viewers", many.requests, "");
  // Timers drift, so two idle servers also differ by a few reads.
  judge("The difference", Math.abs((100 * many.requests) / none.requests - 100), "%", atMost(3));
  judge("The most of a budget used", 100 * Math.max(none.share, many.share), "%", atMost(100));
});

async function observe(rig: Rig, visit: (server: Server, clusters: Item[]) => Promise<void>) {
  const { sandbox, server, control } = await rig.estate(CLUSTERS);
  const launched = Date.now();
  const serve = async () => {
    await server.start();
    await server.listedSince(launched, CLUSTERS);
    await visit(server, await server.api.all("/clusters"));
  };
  const [counts] = await Promise.all([countRequests(control), serve()]);
  const [log, clusters] = [await control.requests(), await server.api.all("/clusters")];
  expect(
    clusters.filter((it) => !it.fleets_synced_at).length,
    "clusters that the sweep has not reached",
  ).toBe(0);
  await server.program.stop();
  await sandbox.stop();

  // The log has no times, so a request is known to have come between two counts.
  let share = 0;
  for (const isOwn of senders(log, clusters).values()) {
    const own = counts.map((it) => ({ ...it, length: log.slice(0, it.length).filter(isOwn).length }));
    for (const [at, first] of own.entries()) {
      for (const last of own.slice(at + 1)) {
        const allowed = BUDGET * (1 + (last.answered - first.asked) / 1000);
        share = Math.max(share, (last.length - first.length) / allowed);
      }
    }
  }
  return { requests: Number(counts.at(-1)?.length), share };
}

/** The length of the sandbox's log, second by second. */
async function countRequests(control: Control) {
  const began = performance.now();
  const counts = [];
  for (let second = 0; second <= SECONDS; second++) {
    await sleep(Math.max(0, began + second * 1000 - performance.now()));
    const asked = performance.now();
    const { length } = await control.requests();
    counts.push({ asked, answered: performance.now(), length });
  }
  return counts;
}

/** Each viewer holds an event stream, and reads for one page after another. */
async function view(server: Server, clusters: Item[]) {
  const token = server.newToken("viewer");
  const clients = Array.from({ length: VIEWERS }, () => server.client(token));
  const hearing = new Set<object>();
  for (const client of clients) {
    const stream = await client.open("/events");
    expect(stream.statusCode).toBe(200);
    stream
      .on("data", () => hearing.add(stream))
      .on("error", () => {})
      .on("close", () => hearing.delete(stream));
  }
  const { made, kept } = await runLoad(clients, pageCalls(clusters), PERIOD, SECONDS - 5);
  expect(hearing.size, "event streams that stayed open").toBe(VIEWERS);
  for (const client of clients) client.close();
  judge("Viewers' calls made, of those due", kept, "%", atLeast(95), `${thousands(made)} calls`);
}

function pageCalls(clusters: Item[]): Record<string, Call[]> {
  const having = (key: string, path: string): Call => ({ path, isRight: (reply) => key in reply });
  const lists = ["/clusters", "/fleets", "/tasks", "/connections", "/faults"];
  return {
    overview: [having("phases", "/overview")],
    lists: lists.map((path) => having("items", path)),
    cluster: clusters.map(({ id }) => having("document", `/clusters/${id}`)),
    fleets: clusters.map(({ id }) => having("items", `/clusters/${id}/fleets`)),
    nodes: clusters.map(({ id }) => having("items", `/clusters/${id}/nodes`)),
    search: clusters.map(({ name }) => having("clusters", `/search?q=${name}`)),
  };
}
