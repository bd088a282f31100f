import { expect, test } from "./support/fixtures.ts";
import { applyAndWait, button, dialog, field, fromMenu, link, row } from "./support/steps.ts";

test("bad input is named as it is typed, and nothing is sent", async ({ page, deck, sandbox }) => {
  await deck.open("/clusters");
  await link(page, "Create cluster").click();
  await field(page, "Worker nodes").fill("1.5");
  await expect(field(page, "Worker nodes")).toHaveAccessibleDescription("Must be a whole number.");

  await button(page, "Review").click();
  await expect(field(page, "Name")).toBeFocused();
  await expect(field(page, "Name")).toHaveAccessibleDescription("Name is required.");
  await expect(field(page, "Worker nodes")).toHaveValue("1.5");
  expect(await sandbox.writes()).toEqual([]);
});

test("a typed secret is masked, and reaches only the provider", async ({ page, deck, sandbox }) => {
  await deck.open("/clusters");
  await link(page, "Create cluster").click();
  await field(page, "Name").fill("vault");
  await page.getByText("Advanced").click();
  await button(page, "Add an entry").click();
  await field(page, "Entry 1 name").fill("admin_password");
  await field(page, "Entry 1 value").fill("marker-secret");
  await expect(field(page, "Entry 1 value")).toHaveCSS("-webkit-text-security", "disc");
  await button(page, "Review").click();
  await expect(row(page, "Label admin_password")).toContainText("A secret, not shown");

  await button(page, "Create cluster").dblclick();
  await expect(page.getByText("Done", { exact: true })).toBeVisible();
  expect(await page.content()).not.toContain("marker-secret");
  expect(await sandbox.writes()).toMatchObject([
    { body: { name: "vault", labels: { admin_password: "marker-secret" } } },
  ]);
});

test("create like this one copies settings, but no name and no secret", async ({
  page,
  deck,
  sandbox,
  web,
}) => {
  const labels = { zone: "b", registry_token: "marker-secret" };
  await sandbox.magnum("set_cluster", { cluster: "web", field: "labels", value: labels });
  await deck.open(`/clusters/${web.cluster.id}`);
  await expect(page.getByText("registry_token")).toBeVisible();
  await fromMenu(page, "web", "Create like this one");

  await expect(page.getByText("Secrets are left out: registry_token.")).toBeVisible();
  await expect(field(page, "Name")).toHaveValue("");
  await expect(field(page, "Worker nodes")).toHaveValue("4");
  await field(page, "Name").fill("web-2");
  await button(page, "Review").click();
  await button(page, "Create cluster").click();
  await expect(page.getByText("Done", { exact: true })).toBeVisible();
  const [original, copy] = await Promise.all(
    ["web", "web-2"].map((cluster) => sandbox.magnum("cluster", { cluster })),
  );
  expect(copy).toMatchObject({ cluster_template_id: original.cluster_template_id, labels: { zone: "b" } });
  expect(copy.labels).not.toHaveProperty("registry_token");

  await deck.open(`/clusters/${web.cluster.id}/fleets`);
  await fromMenu(page, "gpu", "Create like this one");
  await expect(field(dialog(page, "Add node group"), "Nodes")).toHaveValue("3");
});

test("scaling down removes the node that was chosen", async ({ page, deck, sandbox, web }) => {
  const addresses = async () =>
    (await sandbox.magnum("group", { cluster: "web", group: "gpu" })).node_addresses;
  const [first, second, third] = await addresses();
  await deck.open(`/fleets/${web.gpu.id}`);
  await link(page, "Scale").click();
  await page.getByRole("checkbox", { name: second }).check();
  await expect(page.getByText("The new size removes 0 nodes, but 1 is chosen.")).toBeVisible();
  await field(page, "Nodes").fill("2");
  await button(page, "Review").click();
  await expect(page.getByText("Chosen to go:")).toBeVisible();
  await applyAndWait(page, "Scale");
  expect(await addresses()).toEqual([first, third]);
});

test("another's change never enters an open form, and is shown as a conflict", async ({
  page,
  deck,
  sandbox,
  web,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 409/);
  await deck.open(`/clusters/${web.cluster.id}/fleets`);
  await fromMenu(page, "gpu", "Edit node group");
  await expect(field(page, "Nodes")).toBeDisabled();
  await field(page, "Minimum size").fill("1");
  await sandbox.magnum("set_group", { cluster: "web", group: "gpu", field: "min_node_count", value: 2 });
  await expect(page.getByText("2 or more")).toBeAttached();
  await expect(field(page, "Minimum size")).toHaveValue("1");

  await button(page, "Review").click();
  await expect(page.getByRole("table", { name: "Conflicts" }).getByRole("cell")).toHaveText([
    "Minimum size",
    "0",
    "2",
    "1",
  ]);
  await button(page, "Start from the new values").click();
  await expect(field(page, "Minimum size")).toHaveValue("2");
  await button(page, "Review").click();
  await expect(page.getByText("Nothing to apply")).toBeVisible();
  expect(await sandbox.writes()).toEqual([]);
});

test("deleting says what goes, and takes the typed name", async ({ page, deck, sandbox, web }) => {
  await deck.open(`/clusters/${web.cluster.id}`);
  await fromMenu(page, "web", "Delete cluster");
  const panel = dialog(page, "Delete cluster");
  await expect(panel.getByRole("definition")).toHaveText([
    "web",
    "science",
    "RegionOne",
    `${web.cluster.provider_id}`,
    "4",
  ]);
  await field(page, "Type web to confirm").fill("we");
  await button(panel, "Delete cluster").click();
  await expect(field(page, "Type web to confirm")).toBeFocused();
  expect(await sandbox.writes()).toEqual([]);

  await page.keyboard.type("b");
  await applyAndWait(page, "Delete cluster");
  await expect(page.getByText("This no longer exists")).toBeVisible();
});

test("a change that waits can be withdrawn, and a sent one only left", async ({
  page,
  deck,
  sandbox,
  web,
}) => {
  await sandbox.magnum("hold_operations");

  const sent = await deck.scale(web.gpu, 4);
  await expect.poll(() => sandbox.writes()).toHaveLength(1);
  const waiting = await deck.scale(web.gpu, 5);

  for (const [task, verb, warning] of [
    [waiting, "Withdraw", "never will be"],
    [sent, "Stop following", "this does not stop it"],
  ] as const) {
    await deck.open(`/tasks/${task}`);
    await link(page, verb).click();
    await expect(page.getByRole("dialog")).toContainText(warning);
    await button(page, verb).click();
    await expect(link(page, verb)).toHaveCount(0);
    expect((await deck.api("GET", `/tasks/${task}`)).ended_at).not.toBeNull();
  }
  expect(await sandbox.writes()).toHaveLength(1);
});

test("a provider's trouble is shown, and the input survives it", async ({
  page,
  deck,
  sandbox,
  web,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 502/);
  await deck.open(`/fleets/${web.gpu.id}?do=fleet.scale&on=${web.gpu.id}`);
  await field(page, "Nodes").fill("5");
  await sandbox.breakMagnum("conductor is down");
  await button(page, "Review").click();
  await expect(dialog(page, "Scale").getByRole("alert")).toContainText("conductor is down");
  await sandbox.mend();
  await button(page, "Review").click();
  await expect(page.getByRole("heading", { name: "Scale gpu from 3 to 5" })).toBeVisible();
});

test("leaving a form with edits asks first", async ({ page, deck, web }) => {
  await deck.open(`/fleets/${web.gpu.id}`);
  await link(page, "Scale").click();
  await field(page, "Nodes").fill("7");
  for (const leave of [() => page.keyboard.press("Escape"), () => page.goBack()]) {
    await leave();
    await button(dialog(page, "Discard your edits?"), "Keep editing").click();
    await expect(field(page, "Nodes")).toHaveValue("7");
    await expect(page).toHaveURL(/do=fleet.scale/);
  }
  await button(page, "Cancel").click();
  await button(page, "Discard").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("a double click on Review does not apply", async ({ page, deck, web }) => {
  await deck.open(`/fleets/${web.gpu.id}?do=fleet.scale&on=${web.gpu.id}`);
  await field(page, "Nodes").fill("1");
  await button(page, "Review").click();
  await button(page, "Scale").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(page, "Back").click();
  await expect(field(page, "Nodes")).toHaveValue("1");
  expect((await deck.api("GET", "/tasks?origin=console")).items).toEqual([]);
});

test("a plan that has expired is reviewed again", async ({ page, deck, web, expectedErrors }) => {
  expectedErrors.push(/status of 409/);
  // A plan lasts for minutes, so this one answer is stood in for.
  const json = { code: "plan_expired", detail: "This plan has expired." };
  await page.route("**/apply", (route) => route.fulfill({ status: 409, json }), { times: 1 });
  await deck.open(`/fleets/${web.gpu.id}?do=fleet.scale&on=${web.gpu.id}`);
  await field(page, "Nodes").fill("4");
  await button(page, "Review").click();
  await button(page, "Scale").click();
  await Promise.all([page.waitForResponse("**/plans"), button(page, "Review again").click()]);
  await applyAndWait(page, "Scale");
});

test("a change behind a failed one waits until it is confirmed", async ({ page, deck, sandbox, web }) => {
  await sandbox.magnum("hold_operations");
  const first = await deck.scale(web.gpu, 4);
  await expect
    .poll(async () => (await deck.api("GET", `/tasks/${first}`)).provider_status)
    .toBe("UPDATE_IN_PROGRESS");
  await deck.open(`/tasks/${await deck.scale(web.gpu, 5)}`);
  await sandbox.magnum("set_group", {
    cluster: "web",
    group: "gpu",
    field: "status",
    value: "UPDATE_FAILED",
  });
  await link(page, "Confirm and send").click();
  expect(await sandbox.writes()).toHaveLength(1);

  await sandbox.magnum("release_operations");
  await button(page, "Confirm and send").click();
  await expect
    .poll(() => sandbox.writes())
    .toMatchObject([{ body: { node_count: 4 } }, { body: { node_count: 5 } }]);
});

test("a new cluster goes to the connection that is chosen, and keeps its draft", async ({ page, deck }) => {
  await deck.open("/clusters/new");
  await field(page, "Connection").selectOption({ label: "science (OpenStack Magnum)" });
  await field(page, "Name").fill("orders");
  await field(page, "Connection").selectOption({ label: "staging (OpenStack Magnum)" });
  await button(page, "Review").click();
  await button(page, "Create cluster").click();
  expect(await deck.find("/clusters", "orders")).toMatchObject({ connection: "staging" });
});
