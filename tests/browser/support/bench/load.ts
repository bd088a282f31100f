// Clients that call on a timetable.

import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "./calls.ts";
import type { Client } from "./client.ts";

/** Returns its milliseconds. */
export async function timeCall(client: Client, call: Call | undefined): Promise<number> {
  if (!call) throw new Error("The estate is too small to have a call of every kind.");
  const { ms, reply } = await client.timed(call.path);
  if (!call.isRight(reply)) throw new Error(`${call.path} gave ${JSON.stringify(reply).slice(0, 500)}`);
  return ms;
}

/**
 * Each client calls once in each period, at its own moment, and takes the kinds in turn. One that is still waiting
 * for an answer calls late, and calls that are not begun in time are dropped. Returns the times by kind, and the
 * percentage of the timetable that was kept.
 */
export async function runLoad(
  clients: Client[],
  calls: Record<string, Call[]>,
  period: number,
  seconds: number,
) {
  const kinds = Object.entries(calls).map(([name, ones]) => ({
    name,
    ones,
    begun: 0,
    times: [] as number[],
  }));
  const [began, turns] = [performance.now(), Math.floor(seconds / period)];
  const keepCalling = async (client: Client, place: number) => {
    for (let turn = 0; turn < turns && performance.now() - began < seconds * 1000; turn++) {
      const due = began + (turn + place / clients.length) * period * 1000;
      await sleep(Math.max(0, due - performance.now()));
      const kind = kinds[(turn + place) % kinds.length];
      kind?.times.push(await timeCall(client, kind.ones[kind.begun++ % kind.ones.length]));
    }
  };
  await Promise.all(clients.map(keepCalling));
  const made = kinds.flatMap((kind) => kind.times).length;
  return { kinds, made, kept: (100 * made) / (turns * clients.length) };
}
