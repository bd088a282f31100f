// The pages and dialogs that only one provider's tables bring about.

import type { Page } from "@playwright/test";
import type { Deck } from "./deck.ts";
import { atAck, atCloudfleet, atSelectel, rollOut } from "./estates.ts";
import type { Sandbox } from "./sandbox.ts";
import { applyAndWait, button, dialog, field, fromMenu, group, link, stages } from "./steps.ts";
import { stops, type Visit } from "./tour.ts";

type Tour = (deck: Deck, sandbox: Sandbox, visit: Visit) => Promise<void>;

async function discard(page: Page) {
  await page.keyboard.press("Escape");
  await button(page, "Discard").click();
}

const magnum: Tour = async (deck, sandbox, visit) => {
  const { page } = deck;
  const { stop, open } = stops(deck, visit);
  await sandbox.magnum("add_cluster", { name: "web" });
  const cluster = await deck.find("/clusters", "web");
  const template = await deck.find("/items?kind=template&parent=science", "k8s-v1.33.2");

  await open("connection", "/connections/science");
  for (const shelf of ["quota", "usage", "service", "federation", "template"]) {
    await open(`${shelf}-list`, `/connections/science/${shelf}`);
  }
  await link(page, "Create template").click();
  await stop("template-create", field(page, "Image"));
  await open("template", `/items/${template.id}`);
  await fromMenu(page, template.name, "Create like this one");
  await field(page, "Name").fill("mine");
  await stop("template-like", field(page, "Image"));
  await button(page, "Review").click();
  await stop("template-review", button(page, "Create template"));
  await button(page, "Create template").click();
  await link(page, "Open the task").click();
  await stop("template-task", page.getByText("Done", { exact: true }));

  await open("sign", `/clusters/${cluster.id}?do=certificate.sign&on=${cluster.id}`, button(page, "Review"));
  await page.keyboard.press("Escape");
  await fromMenu(page, "web", "Download CA certificate");
  await button(page, "Review").click();
  await stop("download-review", button(page, "Download CA certificate"));
  await button(page, "Download CA certificate").click();
  await stop("download", button(page, "Save as a file"));
};

const selectel: Tour = async (deck, sandbox, visit) => {
  const { page } = deck;
  const { stop, open } = stops(deck, visit);
  const { cluster, fleet } = await atSelectel(deck, sandbox);

  await open("cluster", `/clusters/${cluster.id}`);
  await fromMenu(page, "shop", "Edit");
  await field(page, "Maintenance starts").fill("1:30");
  await group(page, "Feature gates").getByRole("checkbox").first().check();
  await stop("edit", button(page, "Review"));
  await button(page, "Review").click();
  await stop("edit-review", button(page, "Apply the changes"));
  await discard(page);

  await open("registries", `/clusters/${cluster.id}/registry`);
  await link(page, "Add registries").click();
  await stop("registry-create", button(page, "Review"));
  await open("nodes", `/clusters/${cluster.id}/nodes`);
  await page.getByRole("table").getByRole("link").first().click();
  await stop("node", link(page, "Summary"));
  await open("fleet-edit", `/fleets/${fleet.id}?do=fleet.edit&on=${fleet.id}`, button(page, "Add taint"));
  await open(
    "caused",
    `/tasks/${await deck.scale(fleet, 3)}`,
    page.getByRole("table", { name: "At the provider" }),
  );
  await page.getByRole("table", { name: "At the provider" }).getByRole("link").click();
  await stop("task", page.getByText("Part of", { exact: true }));

  await open("create", "/clusters/new", field(page, "Name"));
  await field(page, "Name").fill("orders");
  await button(page, "Add taint").click();
  await button(page, "Review").click();
  await stop("create-rows", page.getByText("Key is required."));
  await field(page, "Key").fill("team");
  await button(page, "Review").click();
  await stop("create-review", button(page, "Create cluster"));
};

const cloudfleet: Tour = async (deck, sandbox, visit) => {
  const { page } = deck;
  const { stop, open } = stops(deck, visit);
  const { cluster, fleet } = await atCloudfleet(deck, sandbox);

  await open("quota", `/connections/${cluster.connection}/quota`);
  await open("create", "/clusters/new", field(page, "Name"));
  await open("no-nodes", `/clusters/${cluster.id}/nodes`);
  await open("cluster", `/clusters/${cluster.id}`);
  await link(page, "Add fleet").click();
  await stop("fleet-create", field(page, "Name"));
  await open("edit", `/clusters/${cluster.id}?do=cluster.edit&on=${cluster.id}`, field(page, "Name"));
  await open("fleet", `/fleets/${fleet.id}`);
  await button(page, "Scale").click({ force: true });
  await stop("no-scale", page.getByRole("note"));
  await open("fleet-edit", `/fleets/${fleet.id}?do=fleet.edit&on=${fleet.id}`, button(page, "Review"));
  await field(page, "Hetzner API token").fill("k".repeat(64));
  await page.getByRole("checkbox", { name: "arm64" }).check();
  await stop("caution", page.getByText("Nodes that no longer meet"));
  await button(page, "Review").click();
  await stop("fleet-review", button(page, "Apply the changes"));
};

const ack: Tour = async (deck, sandbox, visit) => {
  const { page } = deck;
  const { stop, open } = stops(deck, visit);
  const { cluster, fleet } = await atAck(deck, sandbox);
  const add = (command: string, args: object) =>
    sandbox.command("ack", command, { cluster: "shop", ...args });
  const parameters = '{"repos": ["registry.example.com/"]}';
  await add("add_policy", { policy: "ACKAllowedRepos", parameters });
  await add("add_event", {
    level: "warning",
    reason: "NodeNotReady",
    message: "A node has not reported for 5 minutes.",
  });
  const form = (name: string, action: string, on: string) =>
    open(name, `/clusters/${cluster.id}?do=${action}&on=${on}`, button(page, "Review"));

  await open("cluster", `/clusters/${cluster.id}`);
  await open("events", `/clusters/${cluster.id}/event`, link(page, "NodeNotReady"));
  await open("policies", `/clusters/${cluster.id}/policy`, link(page, "Edit"));
  await link(page, "Edit").click();
  await stop("policy-edit", field(page, "Namespaces"));
  for (const action of [
    "cluster.edit",
    "cluster.upgrade",
    "cluster.kubeconfig",
    "fleet.create",
    "cluster.delete",
  ]) {
    await form(action.replace(".", "-"), action, cluster.id);
  }
  await button(page, "Review").click();
  await stop("delete-review", button(page, "Delete cluster"));
  await open("fleet", `/fleets/${fleet.id}`);
  await open("nodes", `/fleets/${fleet.id}/nodes`);
  for (const verb of ["edit", "repair"]) await form(`fleet-${verb}`, `fleet.${verb}`, fleet.id);
  await form("scale", "fleet.scale", fleet.id);
  await field(page, "Nodes").fill("2");
  await button(page, "Review").click();
  await stop("scale-down", button(page, "Remove nodes"));
  await button(page, "Remove nodes").click();
  await stop("remove-nodes", group(page, "Nodes"));
  await deck.open("/clusters/new");
  await field(page, "SSH key pair").focus();
  await stop("create", field(page, "VPC"));
};

const rollout: Tour = async (deck, sandbox, visit) => {
  const { page } = deck;
  const { stop, open } = stops(deck, visit);
  const { fleet } = await atAck(deck, sandbox);
  const nodes = await sandbox.command("ack", "nodes", { cluster: "shop", pool: "web" });
  const progress = dialog(page, "Progress");

  await open(
    "kubelet",
    `/fleets/${fleet.id}?do=fleet.configure_kubelet&on=${fleet.id}`,
    button(page, "Review"),
  );
  await page.getByText("Advanced", { exact: true }).click();
  await button(group(page, "Feature gates"), "Add an entry").click();
  await field(group(page, "Feature gates"), "Entry 1 name").fill("MemoryManager");
  await field(page, "Image pulls in a burst").fill("500");
  await stop("caution", page.getByText("Outside the range"));
  await button(page, "Review").click();
  await stop("review", button(page, "Apply the changes"));
  await sandbox.command("ack", "hold_operations");
  await sandbox.command("ack", "fail_items", { nodes: [nodes[1].node_name] });
  await button(page, "Apply the changes").click();
  await stop("progress", link(progress, "Pause"));
  await link(progress, "Cancel the task").click();
  await stop("cancel", button(page, "Cancel the task"));
  await button(page, "Back").click();
  await link(progress, "Open the task").click();
  await stop("running", stages(page).first());
  await link(page, "Pause").click();
  await button(page, "Pause").click();
  await stop("pausing", page.getByText("Asked for, and not yet shown"));
  await sandbox.command("ack", "release_operations");
  await stop("paused", link(page, "Resume"));
  await link(page, "Resume").click();
  await button(dialog(page, "Resume"), "Resume").click();
  await stop("failed", page.getByText(/^Failed in stage/));

  await sandbox.command("ack", "fail_items", { nodes: [nodes[1].node_name] });
  const { task } = await rollOut(deck, fleet, { rolling_policy: { max_failed_nodes: 1 } });
  await open("failed-items", `/tasks/${task.id}`, page.getByText("Done, with failed items"));
  await open("overview", "/", page.getByText("1 item failed").first());
};

/** On the demo's estate, since its clusters cannot be added. */
export async function tourOfPixie(demo: Deck, visit: Visit) {
  const { page } = demo;
  const { stop, open } = stops(demo, visit);
  const tab = async (name: string, part: string) =>
    `/clusters/${(await demo.find("/clusters?limit=500", name)).id}/${part}`;

  await open("viziers", "/viziers", page.getByText("raise the memory limit").first());
  await open("nodes", await tab("rack-staging", "nodes"), page.getByText("Not ready"));
  await link(page, "rack-staging-arm-2").click();
  await stop("node", page.getByText("Ready is Unknown"));
  await open("cloudfleet-nodes", await tab("inference", "nodes"), page.getByText("8 CPU").first());
  await open("absent", await tab("workshop", "vizier"), button(page, "Copy the commands"));
  await open("degraded", await tab("rack-staging", "vizier"), page.getByText("PEMsHighFailureRate"));
  await link(page, "pl/pixie").click();
  await stop("vizier", page.getByText("Remedy"));
  await link(page, "Edit").click();
  await stop("edit", field(page, "Memory limit"));
  const elsewhere = (await demo.api("GET", "/clusters?connection=shop")).items[0].name;
  await open("off", await tab(elsewhere, "vizier"), page.getByText("kubernetes_access = true"));

  await open("fit", await tab("factory", "vizier"), link(page, "Install Pixie"));
  await link(page, "Install Pixie").click();
  await field(page, "Deploy key").fill("px-dep-for-the-tour");
  await page.getByRole("dialog").locator("summary").click();
  await button(page, "Add toleration").click();
  await stop("install", field(page, "Image registry"));
  await field(page, "Key").fill("dedicated");
  await button(page, "Review").click();
  await stop("review", page.getByText("Creates the namespace pl."));
  await applyAndWait(page, "Install Pixie");
  await stop("installed", link(page, "pl/pixie"));
}

/** By provider, and then by name. */
export const TOURS: Record<string, Record<string, Tour>> = {
  magnum: { magnum },
  selectel: { selectel },
  cloudfleet: { cloudfleet },
  ack: { ack, rollout },
};
