import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";

export const LABS = resolve(import.meta.dirname, "../../../labs");

/** Runs one of the labs' Python programs to its end, and returns what it printed. */
async function python(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(labPython(), ["-B", join(LABS, program), ...args])).stdout;
}

export function labPython(): string {
  const path = process.env.QUARTERDECK_BENCH_HORIZON;
  if (!path) throw new Error("Horizon is not installed. Run this with ./dev bench horizon.");
  return path;
}

/** A Magnum lab of the benchmark's own. Unlike the tests', it has Magnum's usual page size. */
export class MagnumLab {
  private constructor(
    readonly dir: string,
    readonly settings: { keystone: string; magnum: string; passwords: { admin: string; demo: string } },
  ) {}

  static async start(dir: string): Promise<MagnumLab> {
    const port = (await python("../../scripts/free_ports.py", "3")).trim();
    await python("magnum/up", dir, "--port", port, "--delay", "0");
    return new MagnumLab(dir, JSON.parse(readFileSync(join(dir, "lab.json"), "utf8")));
  }

  async stop() {
    await python("magnum/down", this.dir);
  }

  /** Creates these clusters in the project `demo`, and waits until all are ready. */
  async fill(names: string[]) {
    const [admin, demo] = [await this.logIn("admin"), await this.logIn("demo")];
    await this.call(admin.token, "/quotas", {
      project_id: demo.project,
      resource: "Cluster",
      hard_limit: names.length,
    });
    for (const name of names)
      await this.call(demo.token, "/clusters", { name, cluster_template_id: "k8s-v1.31.4", node_count: 3 });
    const ready = async () => {
      // Magnum can refuse a listing while a cluster is being added.
      const { clusters } = await this.call(demo.token, "/clusters").catch(() => ({ clusters: [] }));
      return clusters.filter((it: { status: string }) => it.status === "CREATE_COMPLETE").length;
    };
    await expect.poll(ready, { timeout: 900_000, intervals: [3000] }).toBe(names.length);
  }

  /** Each of these users has a project of the same name. */
  private async logIn(name: "admin" | "demo") {
    const domain = { id: "default" };
    const user = { name, domain, password: this.settings.passwords[name] };
    const auth = {
      identity: { methods: ["password"], password: { user } },
      scope: { project: { name, domain } },
    };
    const reply = await send(`${this.settings.keystone}/auth/tokens`, {}, { auth });
    return {
      token: `${reply.headers.get("x-subject-token")}`,
      project: (await reply.json()).token.project.id,
    };
  }

  private async call(token: string, path: string, body?: object) {
    return (await send(this.settings.magnum + path, { "x-auth-token": token }, body)).json();
  }
}

async function send(url: string, own: Record<string, string>, body?: object): Promise<Response> {
  const headers = { ...own, "content-type": "application/json", accept: "application/json" };
  const reply = await fetch(url, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${url} answered ${reply.status}: ${await reply.text()}`);
  return reply;
}
