import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import type { Item } from "../deck.ts";

/** One caller of the API, which keeps its connection as a browser does. Any answer but a 2xx throws. */
export class Client {
  private readonly agent = new Agent({ keepAlive: true });

  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  /** The reply, and the milliseconds from asking to its last byte. */
  async timed(path: string, body?: object) {
    const began = performance.now();
    const reply = await this.open(path, body);
    const bytes = await buffer(reply);
    const ms = performance.now() - began;
    const text = (reply.headers["content-encoding"] ? gunzipSync(bytes) : bytes).toString();
    if (Number(reply.statusCode) >= 300) throw new Error(`${path} answered ${reply.statusCode}: ${text}`);
    return { ms, reply: text ? JSON.parse(text) : null };
  }

  async get(path: string) {
    return (await this.timed(path)).reply;
  }

  async post(path: string, body: object = {}) {
    return (await this.timed(path, body)).reply;
  }

  /** Every page of a list. */
  async all(list: string): Promise<Item[]> {
    const items = [];
    for (let cursor = ""; ; ) {
      const page = await this.get(`${list}?limit=500${cursor}`);
      items.push(...page.items);
      if (!page.next) return items;
      cursor = `&cursor=${page.next}`;
    }
  }

  async open(path: string, body?: object): Promise<IncomingMessage> {
    const headers = {
      authorization: `Bearer ${this.token}`,
      "accept-encoding": "gzip",
      "content-type": "application/json",
    };
    const options = { agent: this.agent, headers, method: body ? "POST" : "GET" };
    const asking = request(`${this.url}/api/v1${path}`, options).end(JSON.stringify(body));
    const [reply] = await once(asking, "response");
    return reply;
  }

  close() {
    this.agent.destroy();
  }
}
