// Tells which connection sent each request in the sandbox's log.

import type { Item } from "../deck.ts";
import type { Logged } from "./control.ts";

/**
 * For each connection, whether a request is spent from its budget. A login that could be either's counts for both.
 * A cluster's own API server has a budget to itself, so requests to it count for none.
 */
export function senders(log: Logged[], clusters: Item[]): Map<string, (request: Logged) => boolean> {
  const tokenOf = (request: Logged) => request.headers["x-auth-token"];
  const byId = new Map(clusters.map((it) => [it.provider_id, it.connection]));
  // Magnum has two connections. A token belongs to the one whose clusters it reads.
  const owners = new Map<string | undefined, unknown>();
  for (const request of log.filter((it) => it.service === "magnum")) {
    const owner = byId.get(request.path.split(/[/?]/)[3]);
    if (owner) owners.set(tokenOf(request), owner);
  }
  return new Map(
    clusters.map(({ connection, provider }) => [
      `${connection}`,
      (request) =>
        request.service.split("/")[0] === provider &&
        !request.service.endsWith("kubernetes") &&
        (owners.get(tokenOf(request)) ?? connection) === connection,
    ]),
  );
}
