// The least that a test needs at a provider other than Magnum, as the server knows it.

import { expect } from "@playwright/test";
import type { Deck, Item } from "./deck.ts";
import type { Sandbox } from "./sandbox.ts";

export type Estate = { cluster: Item; fleet: Item };

async function onceRead(deck: Deck, name: string, fleet: string): Promise<Estate> {
  const cluster = await deck.find("/clusters", name);
  const look = async () =>
    (await deck.api("GET", `/clusters/${cluster.id}/fleets`)).items.find(
      (one: Item) => one.provider_id === fleet,
    );
  await expect.poll(look).toBeDefined();
  return { cluster, fleet: await look() };
}

/** The cluster `shop`, and a group of it with two nodes and a taint. */
export async function atSelectel(deck: Deck, sandbox: Sandbox): Promise<Estate> {
  await sandbox.command("selectel", "add_cluster", { name: "shop" });
  const { id } = await sandbox.command("selectel", "add_group", { cluster: "shop", count: 2 });
  const value = [{ key: "team", value: "web", effect: "NoSchedule" }];
  await sandbox.command("selectel", "set_group", { cluster: "shop", group: id, field: "taints", value });
  const estate = await onceRead(deck, "shop", id);
  const taints = async () => (await deck.api("GET", `/fleets/${estate.fleet.id}`)).document.taints;
  await expect.poll(taints).toEqual(value);
  return estate;
}

/** The cluster `shop`, and its pool `web` of three. */
export async function atAck(deck: Deck, sandbox: Sandbox): Promise<Estate> {
  await sandbox.command("ack", "add_cluster", { name: "shop" });
  const { id } = await sandbox.command("ack", "add_pool", { cluster: "shop", name: "web", count: 3 });
  return onceRead(deck, "shop", id);
}

/** Begins a kubelet rollout at ACK, and returns the ids of the change and of the provider's task for it. */
export async function rollOut(deck: Deck, fleet: Item, options: object = {}) {
  const input = { node_config: { kubelet_configuration: { maxPods: 48 } } };
  const change = await deck.apply({ action: "fleet.configure_kubelet", target: fleet.id, input, options });
  const child = async () => (await deck.api("GET", `/tasks/${change}`)).children[0];
  await expect.poll(child).toBeDefined();
  return { change, task: (await child()) as Item };
}

/** The cluster `edge`, and its fleet `main` at Hetzner. */
export async function atCloudfleet(deck: Deck, sandbox: Sandbox): Promise<Estate> {
  await sandbox.command("cloudfleet", "add_cluster", { name: "edge" });
  await sandbox.command("cloudfleet", "add_fleet", { cluster: "edge", id: "main" });
  return onceRead(deck, "edge", "main");
}
