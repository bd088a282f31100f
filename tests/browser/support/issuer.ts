// An OpenID provider that we did not write: the npm package oidc-provider, with a login page of one field.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const LOGIN = `<!doctype html><title>Issuer</title><link rel="icon" href="data:,">
<form method="post"><label>Login <input name="login"></label><button>Log in</button></form>`;

export class Issuer {
  /** Each account's groups. One that is taken out has been disabled. */
  readonly groups = new Map<string, string[]>();
  readonly secret = randomUUID();
  private readonly server = createServer();
  url = "";

  /** It goes by another name than the console does, so that a browser takes the two for different sites. */
  static async start(): Promise<Issuer> {
    const issuer = new Issuer();
    await once(issuer.server.listen(0, "127.0.0.1"), "listening");
    issuer.url = `http://localhost:${(issuer.server.address() as AddressInfo).port}`;
    return issuer;
  }

  /** Begins to answer, for the one client at this address. */
  admit(deck: string) {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    const provider = new Provider(this.url, {
      clients: [
        {
          client_id: "quarterdeck",
          client_secret: this.secret,
          redirect_uris: [`${deck}/sso/callback`],
          grant_types: ["authorization_code", "refresh_token"],
        },
      ],
      jwks: { keys: [key] },
      cookies: { keys: [randomUUID()] },
      claims: { profile: ["preferred_username"], groups: ["groups"] },
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      rotateRefreshToken: true,
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
      findAccount: (_, sub) => {
        const groups = this.groups.get(sub);
        return groups && { accountId: sub, claims: () => ({ sub, preferred_username: sub, groups }) };
      },
    });
    const callback = provider.callback();
    this.server.on("request", (request, reply) =>
      request.url?.startsWith("/interaction/") ? logIn(provider, request, reply) : callback(request, reply),
    );
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}

async function logIn(provider: Provider, request: IncomingMessage, reply: ServerResponse) {
  const { session, params } = await provider.interactionDetails(request, reply);
  if (!session && request.method === "GET") return reply.setHeader("content-type", "text/html").end(LOGIN);
  const accountId = session?.accountId ?? new URLSearchParams(await text(request)).get("login") ?? "";
  const grant = new provider.Grant({ accountId, clientId: "quarterdeck" });
  grant.addOIDCScope(String(params.scope));
  await provider.interactionFinished(request, reply, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}
