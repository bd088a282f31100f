// Each kind of control, in the forms that have it.

import { atAck, atCloudfleet, atSelectel } from "./support/estates.ts";
import { expect, test } from "./support/fixtures.ts";
import { applyAndWait, button, dialog, field, group, link, review, row } from "./support/steps.ts";

test.describe("at Selectel", () => {
  test.use({ providers: ["selectel"], timezoneId: "Asia/Kolkata" });

  test("a time of day is typed in UTC, and is all that its edit sends", async ({ page, deck, sandbox }) => {
    const { cluster } = await atSelectel(deck, sandbox);
    await deck.open(`/clusters/${cluster.id}?do=cluster.edit&on=${cluster.id}`);
    await field(page, "Maintenance starts").fill("25:00");
    await expect(field(page, "Maintenance starts")).toHaveAccessibleDescription(/^Must be a time in UTC/);
    await field(page, "Maintenance starts").fill("1:15");
    await expect(page.getByText("UTC is 06:45 your time")).toBeVisible();
    await field(page, "Audit logs").check();
    await field(page, "Audit log secret").fill("hidden-again");
    await field(page, "Audit logs").uncheck();

    expect(await review(page)).toEqual({ maintenance_window_start: "01:15:00" });
    await expect(row(page, "Maintenance starts")).toContainText("01:15 UTC (06:45 your time)");
  });

  test("rows come and go by keyboard, and errors stand beside their field", async ({
    page,
    deck,
    sandbox,
  }) => {
    const { fleet } = await atSelectel(deck, sandbox);
    await deck.open(`/fleets/${fleet.id}?do=fleet.edit&on=${fleet.id}`);
    await button(page, "Add taint").press("Enter");
    await expect(field(group(page, "Taint 2"), "Key")).toBeFocused();
    await page.keyboard.type("no good");
    await expect(field(group(page, "Taint 2"), "Key")).toHaveAccessibleDescription(/^`no good` must be/);
    await expect(field(group(page, "Taint 1"), "Key")).toHaveAttribute("aria-invalid", "false");

    await button(page, "Remove taint 1").press("Enter");
    await expect(button(page, "Add taint")).toBeFocused();
    await button(page, "Review").click();
    await expect(field(group(page, "Taint 1"), "Key")).toBeFocused();
    await field(page, "Key").fill("gpu");
    expect(await review(page)).toEqual({ taints: [{ key: "gpu", effect: "NoSchedule" }] });
    await expect(row(page, "Taints")).toContainText("Key gpu Effect NoSchedule");
  });

  test("a secret in a row reaches the provider, encoded, in the region that was chosen", async ({
    page,
    deck,
    sandbox,
  }) => {
    await deck.open("/clusters/new");
    await field(page, "Region").selectOption("ru-7");
    await expect(page).toHaveURL(/region=ru-7/);
    await field(page, "Name").fill("orders");
    await button(page, "Add node group").click();
    const second = group(page, "Node group 2");
    await field(second, "Autoscaling").check();
    await field(second, "Fewest nodes").fill("1");
    await field(second, "Most nodes").fill("4");
    await second.getByText("Advanced").click();
    await field(second, "Start-up script").fill("#!/bin/sh\necho é\n");
    await button(page, "Review").click();
    await expect(page.getByText("Nothing has changed yet.")).toBeInViewport();
    await expect(row(page, "Node groups")).toContainText("Start-up script A secret, not shown");
    await button(page, "Create cluster").click();

    const user_data = Buffer.from("#!/bin/sh\necho é\n").toString("base64");
    const nodegroups = [{ enable_autoscale: false }, { autoscale_max_nodes: 4, user_data }];
    await expect
      .poll(() => sandbox.writes())
      .toMatchObject([{ body: { cluster: { region: "ru-7", nodegroups } } }]);
  });

  test("a failed edit is tried again on top of what is there now", async ({ page, deck, sandbox }) => {
    const { fleet } = await atSelectel(deck, sandbox);
    const input = { labels: { mine: "1" } };
    const plan = await deck.api("POST", "/plans", { action: "fleet.edit", target: fleet.id, input });
    await sandbox.refuseEdits();
    const task = await deck.api("POST", `/plans/${plan.id}/apply`);
    await deck.open(`/fleets/${fleet.id}?do=task.progress&on=${task.id}`);
    await expect(link(page, "Edit and try again")).toBeVisible();
    await sandbox.mend();
    const theirs = { cluster: "shop", group: fleet.provider_id, field: "labels", value: { theirs: "2" } };
    await sandbox.command("selectel", "set_group", theirs);
    await expect
      .poll(async () => (await deck.api("GET", `/fleets/${fleet.id}`)).document.labels)
      .toEqual(theirs.value);

    await link(page, "Edit and try again").click();
    await expect(field(page, "Entry 2 name")).toHaveValue("theirs");
    expect(await review(page)).toEqual(input);
  });
});

test.describe("at Cloudfleet", () => {
  test.use({ providers: ["cloudfleet"] });

  test("a secret is kept when left empty, and replaced when typed", async ({ page, deck, sandbox }) => {
    const { fleet } = await atCloudfleet(deck, sandbox);
    await deck.open(`/fleets/${fleet.id}?do=fleet.edit&on=${fleet.id}`);
    const token = field(page, "Hetzner API token");
    await expect(token).toHaveValue("");
    await expect(token).toHaveAccessibleDescription(/^One is set\./);
    await page.getByRole("checkbox", { name: "arm64" }).check();
    await expect(page.getByText("Nodes that no longer meet")).toBeVisible();
    expect(await review(page)).toEqual({ constraints: { "kubernetes.io/arch": ["amd64", "arm64"] } });

    await button(page, "Back").click();
    await token.fill("k".repeat(64));
    await button(page, "Review").click();
    await expect(row(page, "Hetzner API token")).toContainText("A new secret, not shown");
    await applyAndWait(page, "Apply the changes");
    expect(await sandbox.command("cloudfleet", "hetzner_key", { cluster: "edge", fleet: "main" })).toBe(
      "k".repeat(64),
    );
  });

  test("a copy of a cluster runs where it does, with no other region to choose", async ({
    page,
    deck,
    sandbox,
  }) => {
    const { cluster } = await atCloudfleet(deck, sandbox);
    await deck.open(`/clusters/${cluster.id}`);
    await button(page, "More actions for edge").click();
    await link(page, "Create like this one").click();
    await expect(field(page, "Control plane region")).toHaveValue(`${cluster.region}`);
    await expect(field(page, "Region")).toHaveCount(0);
  });
});

test.describe("at ACK", () => {
  test.use({ providers: ["ack"] });

  test("defaults are shown and not sent, flags are patched, and a caution does not block", async ({
    page,
    deck,
    sandbox,
  }) => {
    const { fleet } = await atAck(deck, sandbox);
    const value = { serializeImagePulls: true, featureGates: { Kept: true, Flipped: true } };
    await sandbox.command("ack", "set_pool", {
      cluster: "shop",
      pool: "web",
      field: "/node_config/kubelet_configuration",
      value,
    });
    const stored = async () =>
      (await deck.api("GET", `/fleets/${fleet.id}`)).document.node_config?.kubelet_configuration;
    await expect.poll(stored).toEqual(value);
    await deck.open(`/fleets/${fleet.id}?do=fleet.configure_kubelet&on=${fleet.id}`);

    await expect(field(page, "Image pulls a second")).toHaveAttribute("placeholder", "Default: 5");
    await expect(field(page, "Pull one image at a time")).toHaveValue("true");
    await field(page, "Pull one image at a time").selectOption({ label: "Default: No" });
    const caution = page.locator("[aria-live=polite]").getByText("Outside the range that ACK recommends");
    await field(page, "Image pulls in a burst").fill("500");
    await expect(caution).toBeVisible();
    await expect(field(page, "Image pulls in a burst")).toHaveAttribute("aria-invalid", "false");

    const advanced = page.getByText("Advanced", { exact: true });
    await advanced.click();
    await field(page, "Read-only port").fill("10255");
    await advanced.click();
    await expect(field(page, "Read-only port")).toBeHidden();
    await field(page, "Image pulls in a burst").fill("50");
    await expect(caution).toHaveCount(0);
    await expect(page.getByText("Anyone who can reach a node")).toBeVisible();
    await field(page, "Read-only port").fill("");
    await field(page, "Image pulls in a burst").fill("500");

    const gates = group(page, "Feature gates");
    await expect(field(gates, "Entry 1 name")).toHaveValue("Flipped");
    await field(gates, "Entry 1 value").selectOption("Off");
    await button(gates, "Add an entry").click();
    await field(gates, "Entry 3 name").fill("Added");
    expect((await review(page)).node_config.kubelet_configuration).toEqual({
      serializeImagePulls: null,
      registryBurst: 500,
      featureGates: { Flipped: false, Added: true },
    });
    await expect(row(page, "Image pulls in a burst")).toContainText("Default: 10");
    await expect(page.getByRole("listitem").filter({ hasText: "Outside the range" })).toBeVisible();
  });

  test("scaling down offers to remove chosen nodes instead", async ({ page, deck, sandbox }) => {
    const { fleet } = await atAck(deck, sandbox);
    await deck.open(`/fleets/${fleet.id}`);
    await link(page, "Scale").click();
    await field(dialog(page, "Scale"), "Nodes").fill("4");
    await button(page, "Review").click();
    await expect(button(page, "Scale")).toBeVisible();
    await expect(button(page, "Remove nodes")).toHaveCount(0);
    await button(page, "Back").click();
    await field(dialog(page, "Scale"), "Nodes").fill("2");
    await button(page, "Review").click();
    await button(page, "Remove nodes").click();
    await expect(group(dialog(page, "Remove nodes"), "Nodes").getByRole("checkbox")).toHaveCount(3);
    expect(await sandbox.writes()).toEqual([]);
  });
});

test.describe("at every provider", () => {
  test.use({ providers: ["magnum", "selectel", "cloudfleet", "ack"] });

  test("a new cluster keeps its name, and nothing of another provider's form", async ({ page, deck }) => {
    await deck.open("/clusters/new");
    await field(page, "Connection").selectOption({ label: "science (OpenStack Magnum)" });
    await field(page, "Name").fill("orders");
    await field(page, "Worker nodes").fill("7");
    await field(page, "Connection").selectOption({ label: "shop (Selectel)" });
    await button(page, "Add node group").click();
    await field(page, "Connection").selectOption({ label: "edge (Cloudfleet)" });
    await expect(field(page, "Control plane region")).toBeVisible();
    const input = await review(page);
    expect(input.name).toBe("orders");
    expect(Object.keys(input).filter((key) => key.startsWith("node"))).toEqual([]);
    await expect(button(page, "Create cluster")).toBeVisible();
  });
});

test("long, open and dependent lists, and JSON", async ({ page, deck, expectedErrors }) => {
  expectedErrors.push(/status of 422/);
  // No provider's form has all of these, so they are added to a real one on its way here.
  const choice = (value: string, ...offered_for: string[]) => ({
    value,
    label: value,
    document: null,
    offered_for,
  });
  const gates = Array.from({ length: 80 }, (_, n) => choice(`Gate${n}`, ...(n < 70 ? ["a", "b"] : ["a"])));
  await page.route("**/forms/**", async (route) => {
    const json = await (await route.fetch()).json();
    const add = (label: string, control: unknown, more = {}) =>
      json.fields.push({
        ...json.fields[0],
        path: `/${label}`,
        label,
        control,
        help: "",
        required: false,
        ...more,
      });
    add("Line", { one: { choices: [choice("a"), choice("b")], open: false } }, { initial: "a" });
    add("Gates", { many: { choices: gates, open: false } }, { offered_by: "/Line" });
    add("Zones", { many: { choices: [choice("north")], open: true } });
    add("More", "json");
    await route.fulfill({ json });
  });
  await deck.open("/clusters/new");
  await field(page, "Name").fill("orders");

  await field(page, "Filter Gates").fill("gate7");
  const boxes = group(page, "Gates").getByRole("checkbox");
  await expect(boxes).toHaveCount(11);
  await field(page, "Gate7").check();
  await field(page, "Gate75").check();
  await field(page, "Line").selectOption("b");
  await expect(boxes).toHaveCount(2);
  await expect(group(page, "Gates")).toHaveAccessibleDescription("`Gate75` is not on offer with b.");
  await page.getByRole("checkbox", { name: "Gate75 not on offer" }).uncheck();

  await field(page, "Add to Zones").fill("east");
  await page.keyboard.press("Enter");
  await field(page, "north").check();
  await field(page, "More").fill("{");
  await expect(field(page, "More")).toHaveAccessibleDescription(/^This is not JSON/);
  await field(page, "More").fill('{"a": [1]}');
  await field(page, "Add to Zones").fill("west");
  expect(await review(page)).toMatchObject({
    Gates: ["Gate7"],
    Zones: ["east", "north", "west"],
    More: { a: [1] },
  });
});
