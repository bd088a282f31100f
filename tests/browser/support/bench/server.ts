import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, request } from "@playwright/test";
import { PASSWORD } from "../deck.ts";
import { given } from "../processes.ts";
import { freePort } from "../relay.ts";
import { Client } from "./client.ts";
import type { Program } from "./program.ts";
import type { Rig } from "./rig.ts";

type Listed = { name: string; state: string; synced_at: string; error: unknown };
type Connection = Listed & { regions: Listed[] };

/** `quarterdeck serve` on one store and at one address, however often it is started. */
export class Server {
  /** An admin's. */
  readonly api: Client;
  private readonly token: string;
  private running: Program | undefined;

  private constructor(
    private readonly rig: Rig,
    private readonly dir: string,
    private readonly config: string,
    readonly url: string,
  ) {
    this.configure(config);
    this.token = this.newToken("admin");
    this.api = this.client();
  }

  /** Its store is in `dir`, unless the config names another. */
  static async prepare(rig: Rig, dir: string, config: string): Promise<Server> {
    return new Server(rig, dir, config, `http://127.0.0.1:${await freePort()}`);
  }

  get program(): Program {
    if (!this.running) throw new Error("The server has not been started.");
    return this.running;
  }

  /** Returns the milliseconds from its launch to its first list of clusters, and that list's total. */
  async start({ budget }: { budget?: number } = {}) {
    await this.running?.stop();
    const line = `$&\nrequests_per_second = ${budget}`;
    this.configure(budget ? this.config.replace(/^provider\b.*$/gm, line) : this.config);
    const [began, address] = [performance.now(), new URL(this.url).host];
    const args = ["serve", "--config", "bench.toml", "--listen", address];
    this.running = this.rig.launch(this.dir, given("QUARTERDECK_BIN"), ...args);
    for (; ; await sleep(5)) {
      try {
        const { total } = await this.api.get("/clusters");
        return { ms: performance.now() - began, total };
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ECONNREFUSED") throw error;
        this.running.requireRunning();
      }
    }
  }

  /** Waits until every region has had a listing that began after this time. Returns the slowest one's milliseconds. */
  async listedSince(time: number, clusters: number): Promise<number> {
    const took = new Map<string, number>();
    const waiting = async () => {
      const connections: Connection[] = (await this.api.get("/connections")).items;
      for (const { name, regions } of connections) {
        for (const region of regions) {
          const [key, began] = [`${name} ${region.name}`, Date.parse(region.synced_at)];
          if (began >= time && !took.has(key)) took.set(key, Date.now() - began);
        }
      }
      const behind = connections.filter((it) => it.state !== "ok" || Date.parse(it.synced_at) < time);
      return behind.map((it) => [it.name, it.error]);
    };
    await expect.poll(waiting, { timeout: 300_000, intervals: [25] }).toEqual([]);
    expect((await this.api.get("/clusters")).total).toBe(clusters);
    return Math.max(...took.values());
  }

  /** Waits until every cluster's fleets and nodes are stored. */
  async readInDepth() {
    const unread = async () => (await this.api.all("/clusters")).filter((it) => !it.fleets_synced_at).length;
    await expect.poll(unread, { timeout: 1_200_000, intervals: [1000, 2000, 5000, 10_000] }).toBe(0);
  }

  client(token = this.token): Client {
    return new Client(this.url, token);
  }

  newToken(role: string): string {
    return this.command("token", "create", "--name", `bench-${role}`, "--role", role).trim();
  }

  /** The cookies of a browser in which an admin has signed in. */
  async signIn() {
    const secret = this.command("admin", "recover", "--name", "bench").match(/#(\S+)/)?.[1];
    const browser = await request.newContext({ extraHTTPHeaders: { origin: this.url } });
    const data = { secret, password: PASSWORD };
    await expect(await browser.post(`${this.url}/api/v1/session/redeem`, { data })).toBeOK();
    return browser.storageState();
  }

  private configure(config: string) {
    writeFileSync(join(this.dir, "bench.toml"), config);
  }

  private command(...args: string[]): string {
    const options = { cwd: this.dir, env: {}, encoding: "utf8", stdio: "pipe" } as const;
    return execFileSync(given("QUARTERDECK_BIN"), [...args, "--config", "bench.toml"], options);
  }
}
