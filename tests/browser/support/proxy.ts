import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

type Answer = { status: number; body: string };

export const BAD_GATEWAY: Answer = { status: 502, body: "<h1>Bad gateway</h1>" };

/** A reverse proxy, with error pages of its own, in front of the server. */
export class ReverseProxy {
  url = "";
  /** Answers in the server's place, if it returns something. */
  intercept: (request: IncomingMessage) => Answer | undefined | Promise<Answer> = () => undefined;
  /** Makes the server look like another release: the wall's build as it is, and as it is to seem. */
  disguise: [string, string] = ["", ""];
  private readonly server = createServer((asked, reply) => this.forward(asked, reply));

  private constructor(private readonly target: string) {}

  static async start(target: string): Promise<ReverseProxy> {
    const proxy = new ReverseProxy(target);
    await once(proxy.server.listen(0, "127.0.0.1"), "listening");
    proxy.url = `http://127.0.0.1:${(proxy.server.address() as AddressInfo).port}`;
    return proxy;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  private async forward(asked: IncomingMessage, reply: ServerResponse) {
    const answer = ({ status, body }: Answer) =>
      reply.writeHead(status, { "content-type": "text/html" }).end(body);
    const own = await this.intercept(asked);
    if (own) return answer(own);
    const [real, seeming] = this.disguise;
    const { "if-none-match": _, ...headers } = { ...asked.headers, "accept-encoding": "identity" };
    const onward = request(this.target + asked.url?.replace(seeming, real), {
      method: asked.method,
      headers,
    });
    try {
      const [heard]: IncomingMessage[] = await once(asked.pipe(onward), "response");
      if (!heard) throw new Error("no reply");
      const body = await buffer(heard);
      const isPage = heard.headers["content-type"]?.startsWith("text/html");
      reply.writeHead(heard.statusCode ?? 502, heard.headers);
      reply.end(isPage ? body.toString().replaceAll(real, seeming) : body);
    } catch {
      answer(BAD_GATEWAY);
    }
  }
}
