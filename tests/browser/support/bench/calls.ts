// The list and search calls of the load, each with what a right answer looks like.

import type { Item } from "../deck.ts";
import type { Client } from "./client.ts";

type Reply = { items: Item[]; total: number; clusters: Item[] };
export type Call = { path: string; isRight: (reply: Reply) => boolean };

const hasRows = (path: string): Call => ({ path, isRight: (reply) => reply.items.length > 0 });

const allRows = (path: string, fit: (row: Item) => boolean): Call => ({
  path,
  isRight: ({ items }) => items.length > 0 && items.every(fit),
});

/** So many of the items, from all over the list. */
export function spread<T>(items: T[], count: number): T[] {
  const step = Math.ceil(items.length / count);
  return items.filter((_, at) => at % step === 0);
}

/** By kind. The arguments are many, so that few calls repeat a recent one. */
export async function listCalls(api: Client, clusters: Item[]): Promise<Record<string, Call[]>> {
  const some = spread(clusters, 400);
  const words = [...new Set(some.map((it) => it.name.split("-")[0] ?? ""))];
  const connections = [...new Set(clusters.map((it) => it.connection))];
  const whole = (path: string): Call => ({
    path,
    isRight: ({ items, total }) => items.length > 0 && total === clusters.length,
  });
  const finds = (cluster: Item) => (rows: Item[]) => rows.some((row) => row.name.includes(cluster.name));

  const cursors = [];
  for (let page = await api.get("/clusters?limit=99"); page.next; ) {
    cursors.push(page.next);
    page = await api.get(`/clusters?limit=99&cursor=${page.next}`);
  }
  const withPast = [];
  for (const it of some.filter((one) => one.provider === "magnum"))
    if ((await api.get(`/tasks?cluster=${it.id}`)).total > 0) withPast.push(it);
  const sorts = ["phase", "version", "size", "region", "created"];

  return {
    "Clusters, the first page": [whole("/clusters")],
    "Clusters, a later page": cursors.map((cursor) => whole(`/clusters?cursor=${cursor}`)),
    "Clusters, sorted": sorts.flatMap((it) =>
      ["asc", "desc"].map((way) => whole(`/clusters?sort=${it}&order=${way}`)),
    ),
    "Clusters, filtered": [
      ...connections.map((name) => allRows(`/clusters?connection=${name}`, (row) => row.connection === name)),
      allRows("/clusters?phase=failed,degraded,unknown", (row) => row.phase !== "ready"),
      hasRows("/clusters?label=env=prod"),
    ],
    "Clusters, by a word": words.map((word) => hasRows(`/clusters?q=${word}`)),
    "Clusters, by name": some.map((it) => ({
      path: `/clusters?q=${it.name}`,
      isRight: (reply) => finds(it)(reply.items),
    })),
    "Fleets, the first page": [hasRows("/fleets")],
    "Fleets, by their cluster's name": withPast.map((it) => hasRows(`/fleets?q=${it.name}`)),
    "Tasks, the first page": [hasRows("/tasks")],
    "Tasks, of a cluster": withPast.map((it) =>
      allRows(`/tasks?cluster=${it.id}`, (row) => row.cluster === it.id),
    ),
    "Tasks, by words": [
      "scale",
      "quota",
      "valid host",
      "Превышена",
      ...withPast.slice(0, 4).map((it) => it.name),
    ].map((text) => hasRows(`/tasks?q=${encodeURIComponent(text)}`)),
    "Quick search": some.map((it) => ({
      path: `/search?q=${it.name}`,
      isRight: (reply) => finds(it)(reply.clusters),
    })),
  };
}
