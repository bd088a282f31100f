// A cluster's whole life at the simulated Selectel, whose own records are the witness.

import { readFileSync } from "node:fs";
import { expect, test } from "./support/fixtures.ts";
import { applyAndWait, button, dialog, field, fromMenu, goTo, link, row, title } from "./support/steps.ts";

test.use({ providers: ["selectel"] });
test.setTimeout(240_000);

test("a cluster's whole life at Selectel", async ({ page, deck, sandbox }) => {
  const stored = (what: string) => sandbox.command("selectel", what, { cluster: "orders" });
  const confirm = (name: string) => field(page, `Type ${name} to confirm`).fill(name);

  await test.step("create it with a node group", async () => {
    await deck.open("/clusters");
    await link(page, "Create cluster").click();
    await field(page, "Name").fill("Orders");
    await field(page, "Kubernetes version").selectOption("1.33.4");
    await button(page, "Review").click();
    await button(page, "Create cluster").click();
    await expect(page.getByText("Done", { exact: true })).toBeVisible({ timeout: 60_000 });
    expect(await stored("cluster")).toMatchObject({ status: "ACTIVE", kube_version: "1.33.4" });
    expect(await stored("groups")).toHaveLength(1);
    await deck.open(`/tasks/${(await deck.api("GET", "/tasks?origin=console")).items[0].id}`);
    await expect(page.getByRole("table", { name: "Changes" })).toContainText("Memory (MB) 4096");
    await link(page, "orders").first().click();
  });
  const fleet = (await deck.api("GET", "/fleets")).items[0];

  await test.step("an edit waits for the daily maintenance", async () => {
    const status = (value: string) =>
      sandbox.command("selectel", "set_cluster", { cluster: "orders", field: "status", value });
    await status("MAINTENANCE");
    await fromMenu(page, "orders", "Edit");
    await field(page, "Audit logs").check();
    await button(page, "Review").click();
    await expect(page.getByText(/This will wait, because .*MAINTENANCE/)).toBeVisible();
    await button(page, "Apply the changes").click();
    await expect(dialog(page, "Progress").getByText(/^Waiting, because .*MAINTENANCE/)).toBeVisible();
    expect(await sandbox.writes()).toHaveLength(1);
    await status("ACTIVE");
    await expect(page.getByText("Done", { exact: true })).toBeVisible({ timeout: 60_000 });
    await button(page, "Back to the page").click();
    expect((await stored("cluster")).kubernetes_options.audit_logs.enabled).toBe(true);
  });

  await test.step("scale the group, and then let it autoscale", async () => {
    await link(row(page, fleet.name), "Scale").click();
    await field(page, "Nodes").fill("3");
    await button(page, "Review").click();
    await applyAndWait(page, "Scale");
    await fromMenu(page, fleet.name, "Edit");
    await field(page, "Autoscaling").check();
    await field(page, "Fewest nodes").fill("1");
    await field(page, "Most nodes").fill("5");
    await button(page, "Review").click();
    await applyAndWait(page, "Apply the changes");
    const [group] = await stored("groups");
    expect(group).toMatchObject({ enable_autoscale: true, autoscale_max_nodes: 5, nodes: [{}, {}, {}] });
    await expect(button(row(page, fleet.name), "Scale")).toBeDisabled();
  });

  await test.step("upgrade", async () => {
    await link(page, "Upgrade").click();
    await field(page, "Step").selectOption("minor");
    await button(page, "Review").click();
    await applyAndWait(page, "Upgrade");
    expect((await stored("cluster")).kube_version).toMatch(/^1\.34\./);
  });

  await test.step("download a kubeconfig", async () => {
    await link(page, "Kubeconfig").click();
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
    expect(readFileSync(await download.path(), "utf8")).toContain((await stored("cluster")).kube_api_ip);
  });

  await test.step("add a registry", async () => {
    const id = "3f2a8c1e-5b7d-4e90-a1c3-6d8e0f2b4a57";
    await link(page, "Registries").click();
    await link(page, "Add registries").click();
    await field(page, "Registry id").fill(id);
    await button(page, "Review").click();
    await applyAndWait(page, "Add registries");
    expect((await stored("cluster")).registries_integration.registries).toMatchObject([{ id }]);
  });

  await test.step("delete a node", async () => {
    const [{ nodes }] = await stored("groups");
    await link(page, "Nodes").click();
    await fromMenu(page, nodes[1].hostname, "Delete node");
    await confirm(nodes[1].hostname);
    await applyAndWait(page, "Delete node");
    expect((await stored("groups"))[0].nodes).toEqual([nodes[0], nodes[2]]);
  });

  await test.step("delete the cluster", async () => {
    await fromMenu(page, "orders", "Delete cluster");
    await confirm("orders");
    await applyAndWait(page, "Delete cluster");
    await expect(page.getByText("This no longer exists")).toBeVisible();
  });

  await test.step("the history has our change, and Selectel's task under it", async () => {
    await goTo(page, "Tasks");
    await page.getByRole("link", { name: /^Scale .* from 2 to 3$/ }).click();
    await page.getByRole("table", { name: "At the provider" }).getByRole("link").click();
    await expect(title(page)).toContainText(fleet.name);
    await expect(page.getByText("Part of", { exact: true })).toBeVisible();
  });
});
