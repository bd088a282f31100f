import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import type { Processes } from "./processes.ts";

export type Write = { method: string; path: string; body: unknown };

export const providerFlags = (providers: string[]) => providers.flatMap((name) => ["--provider", name]);

/** The simulated providers, and the control API that docs/sandbox.md describes. */
export class Sandbox {
  private constructor(
    private readonly control: string,
    /** The `[connections.*]` tables that lead here. */
    readonly connections: string,
  ) {}

  static async start(processes: Processes, providers: string[]): Promise<Sandbox> {
    const read = (name: string) => readFileSync(join(processes.dir, name), "utf8");
    processes.start("sandbox", "--dir", ".", "--clusters", "0", "--tasks", "0", ...providerFlags(providers));
    await expect
      .poll(() => existsSync(join(processes.dir, "quarterdeck.toml")), { intervals: [50] })
      .toBe(true);
    const config = read("quarterdeck.toml");
    return new Sandbox(read("control-url").trim(), config.slice(config.indexOf("[connections.")));
  }

  /** Reads or changes Magnum behind the console's back. */
  magnum(command: string, args: object = {}) {
    return this.command("magnum", command, args);
  }

  /** The same for any provider. */
  command(provider: string, command: string, args: object = {}) {
    return this.call("POST", `/${provider}`, { command, ...args });
  }

  /** Fails every request about clusters, or for another path, in Magnum's own error format. */
  breakMagnum(detail: string, path = "/v1/clusters") {
    const fail = { status: 500, body: JSON.stringify({ errors: [{ status: 500, detail }] }) };
    return this.call("POST", "/faults", { path_contains: path, effect: { fail } });
  }

  /** Has every provider refuse a PUT, or another method. */
  refuseEdits(method = "PUT") {
    return this.call("POST", "/faults", {
      method,
      effect: { fail: { status: 400, body: "refused" } },
    });
  }

  mend() {
    return this.call("DELETE", "/faults");
  }

  /** Magnum's address, once something has called it. */
  async magnumUrl(): Promise<string> {
    type Seen = { path: string; headers: { host: string } };
    const first = async () =>
      (await this.call("GET", "/requests")).find((seen: Seen) => seen.path.startsWith("/v1"));
    await expect.poll(first).toBeDefined();
    return `http://${(await first()).headers.host}/v1`;
  }

  /** How many requests the providers have had since this was last asked. */
  async takeRequestCount(): Promise<number> {
    const { length } = await this.call("GET", "/requests");
    await this.call("DELETE", "/requests");
    return length;
  }

  writes(): Promise<Write[]> {
    return this.call("GET", "/writes");
  }

  private async call(method: string, path: string, body?: object) {
    const reply = await fetch(this.control + path, { method, body: JSON.stringify(body) });
    const text = await reply.text();
    expect(reply.ok, text).toBe(true);
    return text ? JSON.parse(text) : null;
  }
}
