import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import type { Processes } from "./processes.ts";
import { providerFlags } from "./sandbox.ts";

export const PASSWORD = "a password for tests only";

export type Item = { id: string; name: string; [key: string]: unknown };

/** A running server, and a page through which to use it. */
export class Deck {
  private constructor(
    readonly page: Page,
    readonly url: string,
    /** The link that makes the first admin. */
    readonly link: string,
  ) {}

  static demo(page: Page, processes: Processes, clusters: number, providers: string[]): Promise<Deck> {
    const estate = ["--clusters", `${clusters}`, "--tasks", "120", ...providerFlags(providers)];
    processes.start("demo", "--listen", "127.0.0.1:0", ...estate);
    return Deck.started(page, processes);
  }

  /** Serves these `[connections.*]` tables, and reads them often. */
  static serve(
    page: Page,
    processes: Processes,
    connections: string,
    top = 'listen = "127.0.0.1:0"',
    refresh?: string,
  ) {
    Deck.launch(processes, connections, top, refresh);
    return Deck.started(page, processes);
  }

  private static launch(processes: Processes, connections: string, top: string, refresh = "2s") {
    const tables = connections
      .replace(/^refresh\b.*$/gm, "")
      .replace(/^provider\b.*$/gm, `$&\nrefresh = "${refresh}"`);
    writeFileSync(join(processes.dir, "test.toml"), `${top}\n${tables}`);
    processes.start("serve", "--config", "test.toml");
  }

  /** Stops the server, and starts another at its address and on its database, with these connections. */
  async restart(processes: Processes, connections: string) {
    await this.page.goto("about:blank");
    await processes.endLatest();
    await this.resume(processes, connections);
  }

  /** The second half of that. */
  async resume(processes: Processes, connections: string, top = "", refresh?: string) {
    Deck.launch(processes, connections, `listen = "${new URL(this.url).host}"\n${top}`, refresh);
    await processes.printed(/"serving"/);
  }

  static async started(page: Page, processes: Processes): Promise<Deck> {
    const link = await processes.printed(/http\S+\/welcome#\S+(?=\s)/);
    return new Deck(page, new URL(link).origin, link);
  }

  /** Makes the first admin without the form, and leaves the page's browser signed in. */
  async enter(): Promise<this> {
    const secret = new URL(this.link).hash.slice(1);
    await this.api("POST", "/session/redeem", { secret, name: "admin", password: PASSWORD });
    const states = async () => (await this.api("GET", "/connections")).items.map((one: Item) => one.state);
    await expect.poll(states, { intervals: [100] }).not.toContain("connecting");
    return this;
  }

  /** Calls the API with the page's session. */
  async api(method: string, path: string, data: object = {}) {
    const options = { method, headers: { origin: this.url }, ...(method === "GET" ? {} : { data }) };
    const reply = await this.page.request.fetch(`${this.url}/api/v1${path}`, options);
    const text = await reply.text();
    expect(reply.ok(), text).toBe(true);
    return text ? JSON.parse(text) : null;
  }

  /** Waits until a list holds something of this name. */
  async find(list: string, name: string): Promise<Item> {
    const look = async () => (await this.api("GET", list)).items.find((item: Item) => item.name === name);
    await expect.poll(look, { message: `${name} in ${list}`, intervals: [200] }).toBeDefined();
    return look();
  }

  /** Asks for a new size, and returns the task's id. */
  scale(fleet: Item, size: number): Promise<string> {
    return this.apply({ action: "fleet.scale", target: fleet.id, input: { size } });
  }

  /** Plans and applies a change, and returns the task's id. */
  async apply(request: object): Promise<string> {
    const plan = await this.api("POST", "/plans", request);
    return (await this.api("POST", `/plans/${plan.id}/apply`, { confirm: plan.confirm })).id;
  }

  /** Makes an account with a password. The page's browser is then signed in to it. */
  async become(role: string, connections: string[] | null = null) {
    const { url } = await this.api("POST", "/people", { name: role, role, connections });
    await this.api("POST", "/session/redeem", { secret: new URL(url).hash.slice(1), password: PASSWORD });
  }

  async open(path: string, page = this.page) {
    await page.goto(this.url + path);
  }
}
