export type Logged = { service: string; path: string; headers: Record<string, string> };

/** How many requests the sandbox keeps. */
const LOG_CAPACITY = 10_000;

/** The sandbox's control API. */
export class Control {
  constructor(private readonly url: string) {}

  /** Every request since the sandbox started or the log was cleared. */
  async requests(): Promise<Logged[]> {
    const requests = await this.call("GET", "/requests");
    if (requests.length >= LOG_CAPACITY)
      throw new Error("The sandbox's log is full, so some are not counted.");
    return requests;
  }

  magnum(command: string, args: object = {}) {
    return this.call("POST", "/magnum", { command, ...args });
  }

  async call(method: string, path: string, body?: object) {
    const reply = await fetch(this.url + path, { method, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`The sandbox refused ${path}: ${await reply.text()}`);
    return JSON.parse(await reply.text());
  }
}
