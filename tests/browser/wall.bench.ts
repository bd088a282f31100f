// Run with `./dev bench wall`. docs/performance.md has the figures.

import { once } from "node:events";
import { Agent, get } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { Deck } from "./support/deck.ts";
import { newDatabase } from "./support/processes.ts";
import { ReverseProxy } from "./support/proxy.ts";
import { linkFor, says, test } from "./support/wall.ts";

const [UPDATES, WARM_UP] = [20_000, 2000];
const [SCREENS, SCOPES, CLUSTERS, CHANGES] = [1000, 50, 5000, 20];

test("20,000 updates leave a screen's memory level", async ({ page, processes, kiosk }) => {
  const demo = await (await Deck.demo(page, processes, 200, [])).enter();
  const real = await demo.api("GET", "/wall");
  // The server sends two a second at most, so a stand-in sends its picture with every name and status changed.
  const conditions = ["failed", "stalled", "degraded", "unknown", "busy", "ready"];
  const vary = (list: object[], n: number, most: number) =>
    list
      .slice(0, list.length - (n % most))
      .map((it, at) => ({ ...it, name: `name-${n}-${at}`, condition: conditions[(n + at) % 6] }));
  const update = (n: number) => {
    const { pins, runs, tiles } = real.picture;
    const lists = { pins: vary(pins, n, 40), runs: vary(runs, n, 20), tiles: vary(tiles, n, 200) };
    return {
      ...real,
      now: new Date(),
      version: `${n}`,
      picture: { ...real.picture, ...lists, headline: `Update ${n}` },
    };
  };
  let [sent, until] = [0, 0];
  const proxy = await ReverseProxy.start(demo.url);
  const next = async () => {
    if (sent < until) sent += 1;
    else await sleep(200);
    return { status: 200, body: JSON.stringify(update(sent)) };
  };
  proxy.intercept = ({ url }) => (url?.startsWith("/api/v1/wall") ? next() : undefined);
  // Its seconds pass a hundred times as fast, so it turns its pages ten times a second, until it is held at the first.
  await kiosk.addInitScript(`
    const every = setInterval;
    isHeld = () => globalThis.holding && document.querySelector(".grid h2").textContent.includes("page 1 of");
    setInterval = (run, ms) => every(() => isHeld() || run(), ms / 100);`);
  await kiosk.goto(`${proxy.url}/wall`);
  await says(kiosk, "Update 0");
  let loads = 0;
  kiosk.on("load", () => loads++);

  const debug = await kiosk.context().newCDPSession(kiosk);
  const measure = async (updates: number) => {
    until = updates;
    await expect.poll(() => sent, { timeout: 0, intervals: [1000] }).toBe(updates);
    await says(kiosk, `Update ${updates}`);
    await kiosk.evaluate("holding = true");
    await expect.poll(() => kiosk.evaluate("isHeld()"), { intervals: [100] }).toBe(true);
    await sleep(500);
    await debug.send("HeapProfiler.collectGarbage");
    const { nodes } = await debug.send("Memory.getDOMCounters");
    const heap = (await debug.send("Runtime.getHeapUsage")).usedSize;
    await kiosk.evaluate("holding = false");
    const memory =
      "import('/assets/quarterdeck-frontend.js').then((it) => it.default()).then((it) => it.memory.buffer.byteLength)";
    const figures = {
      wasm: Number(await kiosk.evaluate(memory)),
      heap,
      nodes,
    };
    console.log(`after ${updates} updates:`, figures);
    return figures;
  };
  const warm = await measure(WARM_UP);
  await measure(WARM_UP + UPDATES / 2);
  const last = await measure(WARM_UP + UPDATES);
  proxy.stop();
  expect(loads, "a reload would hide a leak").toBe(0);
  for (const key of ["wasm", "heap", "nodes"] as const)
    expect.soft(last[key] / warm[key], key).toBeLessThan(1.1);
});

for (const database of ["SQLite", "PostgreSQL"]) {
  test(`1,000 screens cost little, on ${database}`, async ({ page, processes, sandbox }) => {
    for (let n = 0; n < CLUSTERS; n++)
      await sandbox.magnum("add_cluster", { name: `${n % 200 ? "well" : "sick"}-${n}` });
    // Once it has read everything, the server has no reason of its own to call a provider for an hour.
    const connections = sandbox.connections.replace(
      /^requests_per_second\b.*$/gm,
      "requests_per_second = 5000",
    );
    const top = database === "SQLite" ? "" : `database = "${newDatabase()}"`;
    const deck = await (
      await Deck.serve(page, processes, connections, `listen = "127.0.0.1:0"\n${top}`, "1h")
    ).enter();
    const idle = async () => {
      await sleep(2000);
      await expect.poll(() => sandbox.takeRequestCount(), { timeout: 0, intervals: [5000] }).toBe(0);
    };
    await idle();
    const [fault] = (await deck.api("GET", "/faults")).items;
    const secrets = [];
    for (let n = 0; n < SCREENS; n++) {
      // Each scope differs, and has every cluster in it.
      const link = await linkFor(deck, deck.url, { labels: ["env=prod", `env=other-${n % SCOPES}`] });
      secrets.push(new URL(link).hash.slice(1));
    }

    // A new server, so that memory left over from the first sync hides none.
    await processes.endLatest();
    await deck.resume(processes, connections, top, "1h");
    await sleep(10_000);
    await idle();
    const before = processes.residentMb();
    let [note, most, isOver] = ["", before, false];
    const heard = new Map<string, number>();
    const watch = async (secret: string) => {
      const options = {
        agent: new Agent({ keepAlive: true }),
        headers: { authorization: `Bearer ${secret}`, "accept-encoding": "gzip" },
      };
      for (let seen = ""; !isOver; ) {
        const [reply] = await once(get(`${deck.url}/api/v1/wall?seen=${seen}`, options), "response");
        const text = gunzipSync(await buffer(reply)).toString();
        if (reply.statusCode !== 200) throw new Error(text);
        seen = JSON.parse(text).version;
        if (text.includes(note) && !heard.has(secret)) heard.set(secret, performance.now());
      }
      options.agent.destroy();
    };
    const watching = Promise.all(secrets.map(watch));
    const delays = [];
    for (let change = 0; change <= CHANGES; change++) {
      const began = performance.now();
      if (change > 0) {
        note = `Change ${change}.`;
        heard.clear();
        await deck.api("PUT", `/faults/${fault.id}/acknowledgement`, { note });
      }
      await Promise.race([watching, expect.poll(() => heard.size, { intervals: [100] }).toBe(SCREENS)]);
      if (change > 0) delays.push(Math.round(Math.max(...heard.values()) - began));
      most = Math.max(most, processes.residentMb());
      await sleep(2000 + change * 137);
    }
    isOver = true;
    await watching;
    const [requests, addedMb] = [await sandbox.takeRequestCount(), Math.round(most - before)];
    console.log(database, { requests, addedMb, delays: delays.sort((a, b) => a - b).join(" ") });
    expect.soft(requests).toBe(0);
    expect.soft(addedMb).toBeLessThan(100);
    expect.soft(Math.max(...delays)).toBeLessThan(2000);
  });
}
