import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Stands between the browser and the server, where a network would, and can fail as one does. */
export class Relay {
  port = 0;
  /** The server's port. */
  target = 0;
  private state: "open" | "cut" | "silent" = "open";
  private held: (() => void)[] | undefined;
  private readonly sockets = new Map<Socket, { isStream: boolean }>();
  private readonly server = createServer((socket) => this.accept(socket));

  static async start(): Promise<Relay> {
    const relay = new Relay();
    await once(relay.server.listen(0, "127.0.0.1"), "listening");
    relay.port = (relay.server.address() as AddressInfo).port;
    return relay;
  }

  /** How many event streams are open. */
  get streams(): number {
    return [...this.sockets.values()].filter((use) => use.isStream).length;
  }

  /** Closes every connection, and each new one. */
  cut() {
    this.state = "cut";
    for (const socket of this.sockets.keys()) socket.destroy();
  }

  /** Keeps the event stream open, but lets nothing through it. */
  silence() {
    this.state = "silent";
  }

  /** Keeps every connection open, and holds back all that the server says. */
  freeze() {
    this.held ??= [];
  }

  restore() {
    this.state = "open";
    for (const deliver of this.held ?? []) deliver();
    this.held = undefined;
  }

  stop() {
    this.cut();
    this.server.close();
  }

  private accept(browser: Socket) {
    if (this.state === "cut") return void browser.destroy();
    const server = connect(this.target, "127.0.0.1");
    const use = { isStream: false };
    this.sockets.set(browser, use);
    browser.on("data", (bytes) => {
      use.isStream ||= bytes.includes("GET /api/v1/events");
      server.write(bytes);
    });
    server.on("data", (bytes) => {
      if (this.held) this.held.push(() => browser.write(bytes));
      else if (this.state !== "silent" || !use.isStream) browser.write(bytes);
    });
    const close = () => {
      this.sockets.delete(browser);
      browser.end();
      server.destroy();
    };
    for (const socket of [browser, server]) socket.on("error", close).on("close", close);
  }
}

export async function freePort(): Promise<number> {
  const relay = await Relay.start();
  relay.stop();
  return relay.port;
}
