import { expect } from "@playwright/test";
import type { Deck, Item } from "./deck.ts";
import type { Processes } from "./processes.ts";
import type { Sandbox } from "./sandbox.ts";
import { button, dialog, field, fromMenu, link, signIn, title } from "./steps.ts";

export type Visit = (name: string) => Promise<void>;

export function stops(deck: Deck, visit: Visit) {
  const { page } = deck;
  const stop = async (name: string, landmark = title(page)) => {
    await expect(landmark).toBeVisible();
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
    await visit(name);
  };
  const open = async (name: string, path: string, landmark = title(page)) => {
    await deck.open(path);
    await stop(name, landmark);
  };

  return { stop, open };
}

/** Shows every page and dialog of the demo in turn, and calls `visit` on each once it has loaded. */
export async function tour(demo: Deck, visit: Visit) {
  const { page } = demo;
  const { stop, open } = stops(demo, visit);
  const { cluster, fleet } = await changeable(demo);
  const failed = async (list: string) => (await demo.api("GET", list)).items[0].id;
  const { person, url } = await demo.api("POST", "/people", {
    name: "helpdesk",
    role: "support",
    connections: ["science"],
  });
  const { token } = await demo.api("POST", "/tokens", { name: "pipeline", role: "operator" });

  await open("overview", "/");
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill(cluster.name.slice(0, 4));
  await stop("search", page.getByRole("option", { name: cluster.name }).first());
  for (const name of [
    "clusters",
    "fleets",
    "tasks",
    "faults",
    "connections",
    "people",
    "tokens",
    "account",
    "missing",
  ]) {
    await open(name, `/${name}`);
  }
  await open("no-match", "/clusters?q=nothing-is-named-so");
  await open("failed-cluster", `/clusters/${await failed("/clusters?phase=failed")}`);
  await open("failed-task", `/tasks/${await failed("/tasks?state=failed")}`);
  await link(page, "Show the text").click();
  await stop("report", dialog(page, "Report").locator("code"));
  await open("task-search", `/tasks?q=${cluster.name}&last=30d`, page.getByRole("table", { name: "Named" }));
  await page.getByRole("button", { name: /^Time zone/ }).click();
  await stop("zone", dialog(page, "Time zone"));
  for (const tab of ["fleets", "nodes", "tasks", "document"])
    await open(`cluster-${tab}`, `/clusters/${cluster.id}/${tab}`);
  await open("cluster", `/clusters/${cluster.id}`);
  await button(page, `More actions for ${cluster.name}`).click();
  await stop("menu", link(page, "Delete cluster"));
  await link(page, "Delete cluster").click();
  await stop("delete", button(page, "Delete cluster"));
  await page.keyboard.press("Escape");
  for (const [action, verb] of [
    ["Kubeconfig", "Download"],
    ["Upgrade", "Review"],
    ["Add node group", "Review"],
  ] as const) {
    await link(page, action).click();
    await stop(action.toLowerCase().replaceAll(" ", "-"), button(page, verb));
    await page.keyboard.press("Escape");
  }
  await fromMenu(page, cluster.name, "Create like this one");
  await button(page, "Review").click();
  await stop("create-like", page.getByText("Name is required."));
  await open("create", "/clusters/new", field(page, "Name"));
  await field(page, "Name").fill("orders");
  await button(page, "Review").click();
  await stop("create-review", button(page, "Create cluster"));
  await button(page, "Back").click();
  await button(page, "Cancel").click();
  await stop("discard", button(page, "Discard"));
  await button(page, "Discard").click();

  await open("fleet", `/fleets/${fleet.id}`);
  await link(page, "Scale").click();
  await stop("scale", field(page, "Nodes"));
  await field(page, "Nodes").fill(`${Number(fleet.size) - 1}`);
  await button(page, "Review").click();
  await stop("scale-review", button(page, "Scale"));
  await button(page, "Scale").click();
  await stop("progress", dialog(page, "Progress"));
  await link(page, "Open the task").click();
  await stop("task", page.getByText("Done", { exact: true }));
  await open("audit", "/audit");

  for (const name of ["invite", "edit", "reset", "remove"]) {
    await open(`person-${name}`, `/people?do=person.${name}&on=${person.id}`, page.getByRole("dialog"));
  }
  await open("person-gone", "/people?do=person.edit&on=gone", page.getByRole("dialog"));
  await demo.api("POST", "/screens", { name: "Lobby", scope: { labels: ["env=prod"], hide_names: true } });
  await open("screens", "/screens");
  await link(page, "Pair a screen").click();
  await stop("screen-pair", field(page, "env=prod"));
  await open(
    "acknowledge",
    `/faults?do=fault.acknowledge&on=${await failed("/faults")}`,
    field(page, "Note"),
  );
  await demo.open("/clusters");
  await page
    .getByRole("checkbox", { name: /^Select / })
    .first()
    .check();
  await stop("selection", link(page, "Change labels"));
  await link(page, "Change labels").click();
  await stop("labels", field(page, "Set"));
  await open("token-revoke", `/tokens?do=token.revoke&on=${token.id}`, page.getByRole("dialog"));
  await open("token-create", "/tokens?do=token.create", page.getByRole("dialog"));
  await field(page, "Name").fill("reports");
  await button(page, "Create token").click();
  await stop("token-issued", button(page, "Done"));
  await page.keyboard.press("Escape");
  await stop("close-without-copying", dialog(page, "Close without copying?"));
  await button(page, "Stay").click();
  await button(page, "Done").click();

  await demo.api("DELETE", "/session");
  await stop("session-ended", dialog(page, "Your session has ended"));
  await page.reload();
  await stop("sign-in", button(page, "Sign in"));
  await signIn(page, "admin", "not the password");
  await stop("sign-in-refused", page.getByText("The name or the password is wrong."));
  await page.goto(url);
  await stop("welcome", field(page, "Password"));
}

export type Stage = { deck: Deck; sandbox: Sandbox; processes: Processes; web: { cluster: Item; gpu: Item } };

/** The same for what only trouble shows. It ends with the server gone. */
export async function tourOfTrouble({ deck, sandbox, processes, web }: Stage, visit: Visit) {
  const { page } = deck;
  const { stop, open } = stops(deck, visit);
  const cluster = `/clusters/${web.cluster.id}`;

  await open("edit", `${cluster}?do=fleet.edit&on=${web.gpu.id}`, field(page, "Minimum size"));
  await field(page, "Minimum size").fill("1");
  await sandbox.magnum("set_group", { cluster: "web", group: "gpu", field: "min_node_count", value: 2 });
  await button(page, "Review").click();
  await stop("conflict", button(page, "Start from the new values"));
  await button(page, "Start from the new values").click();

  await open("scale-up", `${cluster}?do=fleet.scale&on=${web.gpu.id}`, field(page, "Nodes"));
  await field(page, "Nodes").fill("9");
  await button(page, "Review").click();
  await page.route("**/apply", (route) => route.abort(), { times: 1 });
  await button(dialog(page, "Scale"), "Scale").click();
  await stop("no-answer", page.getByText("No clear answer came back"));
  await button(page, "Back").click();
  await stop("may-have-been-sent", dialog(page, "This change may have been sent"));
  await button(page, "Leave").click();

  await sandbox.magnum("hold_operations");
  await deck.scale(web.gpu, 4);
  await open("withdraw", `/tasks/${await deck.scale(web.gpu, 5)}?do=change.cancel`, button(page, "Withdraw"));
  await open("under-way", cluster, page.getByRole("region", { name: "Under way" }));

  await sandbox.breakMagnum("The conductor did not answer in time.");
  await open("stale-cluster", cluster, page.getByText("This may be out of date"));
  await open("stale-list", "/connections/science/template", page.getByText("This list may be out of date"));
  await open("stale-overview", "/");
  await open("gap", "/tasks", page.getByText("Gap, ongoing"));
  await open("stale-connections", "/connections");
  await sandbox.mend();
  await sandbox.magnum("hide_cluster", { cluster: "web", hidden: true });
  await open("missing-clusters", "/connections", link(page, "Forget missing"));
  await link(page, "Forget missing").click();
  await stop("forget", button(page, "Forget"));
  await sandbox.magnum("hide_cluster", { cluster: "web", hidden: false });
  await open("spent-link", "/welcome#spent");
  await open("recovered", "/clusters", page.getByRole("cell", { name: /^Updating/ }));

  await processes.kill();
  await stop("lost", page.getByText("Connection lost"));
  await link(page, "web").click();
  await stop("not-loaded", button(page, "Try again"));
}

/** A ready cluster on which every action is offered, and a fleet of it that can shrink. */
export async function changeable(demo: Deck): Promise<{ cluster: Item; fleet: Item }> {
  for (const { id } of (await demo.api("GET", "/clusters?phase=ready&sort=size&order=desc")).items) {
    const read = () => demo.api("GET", `/clusters/${id}`);
    await expect.poll(async () => (await read()).fleets_synced_at).not.toBeNull();
    const cluster = await read();
    const { items } = await demo.api("GET", `/clusters/${id}/fleets`);
    const fleet = items.find(
      (one: Item) => one.role !== "master" && one.phase === "ready" && Number(one.size) > Number(one.min),
    );
    if (fleet && !cluster.kubeconfig.unavailable) return { cluster, fleet };
  }
  throw new Error("The demo has no cluster that can be changed.");
}
