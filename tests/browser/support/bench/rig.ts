import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base } from "@playwright/test";
import { given, newDatabase } from "../processes.ts";
import { providerFlags } from "../sandbox.ts";
import { Control } from "./control.ts";
import { requireGoals } from "./figures.ts";
import { Program } from "./program.ts";
import { Server } from "./server.ts";
import { onPostgres } from "./settings.ts";

/** The directories and processes of one benchmark. */
export class Rig {
  private readonly root = mkdtempSync(join(tmpdir(), "quarterdeck-bench-"));
  private readonly programs: Program[] = [];

  newDir(): string {
    return mkdtempSync(join(this.root, "dir-"));
  }

  launch(dir: string, command: string, ...args: string[]): Program {
    const program = new Program(dir, command, ...args);
    this.programs.push(program);
    return program;
  }

  /** A sandbox, and a server for it that has the default budgets and is not yet started. */
  async estate(clusters: number, tasks = 0, providers: string[] = []) {
    const dir = this.newDir();
    const args = ["--clusters", `${clusters}`, "--tasks", `${tasks}`, ...providerFlags(providers)];
    if (onPostgres) args.push("--database", newDatabase().href);
    const sandbox = this.launch(dir, given("QUARTERDECK_BIN"), "sandbox", "--dir", ".", ...args);
    await sandbox.printed(/Serve it/);
    const read = (name: string) => readFileSync(join(dir, name), "utf8");
    const config = read("quarterdeck.toml").replace(/^(requests_per_second|refresh)\b.*$/gm, "");
    return {
      sandbox,
      server: await Server.prepare(this, dir, config),
      control: new Control(read("control-url").trim()),
    };
  }

  async remove() {
    for (const program of this.programs.toReversed()) await program.stop();
    rmSync(this.root, { recursive: true });
  }
}

export const test = base.extend<{ rig: Rig }>({
  rig: async ({}, use) => {
    const rig = new Rig();
    await use(rig);
    await rig.remove();
    requireGoals();
  },
});
