// What a person is told, and keeps, when a change does not go straight through.

import { expect, test } from "./support/fixtures.ts";
import { button, dialog, field, fromMenu, link, row, title } from "./support/steps.ts";

test("a change whose answer is lost is not said to be unsent", async ({
  page,
  deck,
  sandbox,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_/);
  await deck.open("/clusters/new");
  await field(page, "Name").fill("orders");
  await button(page, "Review").click();
  await page.route("**/apply", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Create cluster").click();
  await expect(page.getByText("No clear answer came back")).toBeVisible();
  await expect(page.getByText("Nothing has changed yet.")).toHaveCount(0);

  await button(page, "Back").click();
  await button(dialog(page, "This change may have been sent"), "Stay").click();
  await button(page, "Create cluster").click();
  await expect(page.getByText("Done", { exact: true })).toBeVisible();
  expect(await sandbox.writes()).toHaveLength(1);
});

test("a create that the provider refuses can be mended and tried again", async ({ page, deck, sandbox }) => {
  await deck.open("/clusters/new");
  await field(page, "Name").fill("orders");
  await field(page, "Worker nodes").fill("4");
  await field(page, "Worker flavor").fill("m1.smal");
  await button(page, "Review").click();
  await button(page, "Create cluster").click();
  await link(page, "Edit and try again").click();

  await expect(field(page, "Name")).toHaveValue("orders");
  await field(page, "Worker flavor").fill("m1.small");
  await button(page, "Review").click();
  await button(page, "Create cluster").click();
  await expect(page.getByText("Done", { exact: true })).toBeVisible();
  expect(await sandbox.magnum("cluster", { cluster: "orders" })).toMatchObject({
    node_count: 4,
    flavor_id: "m1.small",
  });
});

test("a copy under another template runs that template's version", async ({ page, deck, sandbox, web }) => {
  await deck.open(`/clusters/${web.cluster.id}`);
  await fromMenu(page, "web", "Create like this one");
  await field(page, "Name").fill("copy");
  await field(page, "Template").selectOption({ label: "k8s-v1.33.2" });
  await button(page, "Review").click();
  await button(page, "Create cluster").click();
  await expect(page.getByText("Done", { exact: true })).toBeVisible();
  expect((await sandbox.magnum("cluster", { cluster: "copy" })).coe_version).toBe("v1.33.2");
});

test("a conflict costs only the field that it is about", async ({
  page,
  deck,
  sandbox,
  web,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 409/);
  await deck.open(`/fleets/${web.gpu.id}?do=fleet.edit&on=${web.gpu.id}`);
  await field(page, "Minimum size").fill("1");
  await field(page, "Maximum size").fill("9");
  await sandbox.magnum("set_group", { cluster: "web", group: "gpu", field: "min_node_count", value: 2 });
  await button(page, "Review").click();
  await button(page, "Start from the new values").click();
  await expect(field(page, "Minimum size")).toHaveValue("2");
  await expect(field(page, "Maximum size")).toHaveValue("9");
});

test("going back to a connection before another has answered keeps its form", async ({ page, deck }) => {
  await deck.open("/clusters/new");
  await field(page, "Name").fill("orders");
  const asked = new Promise<() => Promise<void>>((resolve) =>
    page.route("**/forms/**", (route) => resolve(() => route.continue()), { times: 1 }),
  );
  await field(page, "Connection").selectOption({ index: 1 });
  const answer = await asked;
  await field(page, "Connection").selectOption({ index: 0 });
  await Promise.all([
    page.waitForEvent("requestfinished", (request) => request.url().includes("/forms/")),
    answer(),
  ]);
  await button(page, "Review").click();
  await expect(row(page, "Name")).toContainText("orders");
});

test("Back after discarding a form does not return to it", async ({ page, deck }) => {
  await deck.open("/");
  await link(page, "Clusters").first().click();
  await link(page, "Create cluster").first().click();
  await field(page, "Name").fill("orders");
  await page.goBack();
  await button(page, "Discard").click();
  await expect(page).toHaveURL(/\/clusters$/);
  await page.goBack();
  await expect(title(page)).toHaveText("Overview");
});

test("a token that is shown once is not closed by a stray Escape", async ({ page, deck }) => {
  await deck.open("/tokens?do=token.create");
  await field(page, "Name").fill("reports");
  await button(page, "Create token").click();
  await expect(button(page, "Done")).toBeVisible();
  await page.keyboard.press("Escape");
  await button(dialog(page, "Close without copying?"), "Stay").click();
  await expect(page.getByText(/^qd_/)).toBeVisible();
});
