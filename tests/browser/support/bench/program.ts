import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const TICKS_A_SECOND = 100;

/** A process whose memory and processor time can be read. That takes Linux's /proc. */
export class Program {
  private static started = 0;
  private readonly child: ChildProcess;
  private readonly log: string;

  constructor(dir: string, command: string, ...args: string[]) {
    // A file, since reading a busy server's log through a pipe would delay the clients that we time.
    this.log = join(dir, `${basename(command)}-${Program.started++}.log`);
    const file = openSync(this.log, "w");
    // No provider's variable, proxy or file in a home directory can be found.
    const env = { HOME: dir, TMPDIR: dir, PATH: process.env.PATH };
    this.child = spawn(command, args, { cwd: dir, env, stdio: ["ignore", file, file] });
    closeSync(file);
  }

  private get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  requireRunning() {
    if (this.isRunning) return;
    throw new Error(
      `${this.child.spawnargs.join(" ")} ended:\n${readFileSync(this.log, "utf8").slice(-3000)}`,
    );
  }

  /** Waits for it to print something. */
  async printed(pattern: RegExp): Promise<string> {
    for (; ; await sleep(100)) {
      const found = readFileSync(this.log, "utf8").match(pattern);
      if (found) return found[0];
      this.requireRunning();
    }
  }

  /** The most that has been resident since it started, as the kernel counts it. */
  peakMb(): number {
    const kibibytes = Number(this.proc("status").match(/VmHWM:\s+(\d+)/)?.[1]);
    return (kibibytes * 1024) / 1e6;
  }

  processorSeconds(): number {
    const [user, system] = this.proc("stat")
      .replace(/^.*\) /, "")
      .split(" ")
      .slice(11);
    return (Number(user) + Number(system)) / TICKS_A_SECOND;
  }

  private proc(name: string): string {
    return readFileSync(`/proc/${this.child.pid}/${name}`, "utf8");
  }

  async stop() {
    if (this.isRunning && this.child.kill("SIGTERM")) await once(this.child, "exit");
  }
}
