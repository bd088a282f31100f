import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "@playwright/test";

/** A path that `./dev test` provides. */
export function given(
  name: "QUARTERDECK_BIN" | "QUARTERDECK_TEST_LAB" | "QUARTERDECK_TEST_KUBE" | "QUARTERDECK_TEST_CREATEDB",
): string {
  const path = process.env[name];
  if (!path) throw new Error(`${name} is not set. Run these tests with ./dev test browser.`);
  return resolve(path);
}

/** The address of a new database in the tests' PostgreSQL. */
export function newDatabase(): URL {
  const [program, name] = [given("QUARTERDECK_TEST_CREATEDB"), `browser_${randomUUID().slice(0, 8)}`];
  const url = new URL(process.env.QUARTERDECK_TEST_POSTGRES ?? "");
  execFileSync(program, ["--maintenance-db", url.href, name]);
  url.pathname = name;
  return url;
}

/** A directory, and the Quarterdeck processes that run in it. */
export class Processes {
  readonly dir = mkdtempSync(join(tmpdir(), "quarterdeck-browser-"));
  /** Nothing is inherited, so no provider's variable or file in a home directory can be found. */
  readonly env: NodeJS.ProcessEnv = { HOME: this.dir, TMPDIR: this.dir };
  log = "";
  private readonly children: ChildProcess[] = [];

  start(...args: string[]) {
    const child = spawn(given("QUARTERDECK_BIN"), args, { cwd: this.dir, env: this.env });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        this.log += text;
      });
    }
    this.children.push(child);
  }

  /** Of the latest process. */
  residentMb(): number {
    return Number(execFileSync("ps", ["-o", "rss=", "-p", `${this.children.at(-1)?.pid}`])) / 1024;
  }

  /** Waits for the processes to print something. */
  async printed(pattern: RegExp): Promise<string> {
    await expect.poll(() => this.log, { intervals: [50] }).toMatch(pattern);
    return this.log.match(pattern)?.[0] ?? "";
  }

  /** Ends the latest process as a service manager would, and waits until it has gone. */
  async endLatest() {
    const child = this.children.at(-1);
    if (child?.kill("SIGTERM")) await once(child, "exit");
    this.log = "";
  }

  async kill() {
    const running = this.children.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
  }

  async stop() {
    await this.kill();
    rmSync(this.dir, { recursive: true });
  }
}
