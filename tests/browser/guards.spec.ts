import { Deck } from "./support/deck.ts";
import { expect, test } from "./support/fixtures.ts";
import { inspect } from "./support/inspect.ts";
import { applyAndWait, button, dialog, field, fromMenu, goTo, link, redeem, row } from "./support/steps.ts";

test("a change is sent only when a second person has approved it", async ({
  page,
  browser,
  processes,
  sandbox,
}) => {
  await sandbox.magnum("add_cluster", { name: "web" });
  await sandbox.magnum("add_group", { cluster: "web", name: "gpu", node_count: 3 });
  const connections = sandbox.connections.replace("[connections.science]", "$&\nrequire_approval = true");
  const deck = await (await Deck.serve(page, processes, connections)).enter();
  const gpu = await deck.find("/fleets", "gpu");
  const second = await (await browser.newContext()).newPage();
  await redeem(second, (await deck.api("POST", "/people", { name: "second", role: "operator" })).url);

  await deck.open(`/fleets/${gpu.id}`);
  await link(page, "Scale").click();
  await field(page, "Nodes").fill("5");
  await button(page, "Review").click();
  await field(page, "Reason (optional)").fill("Training run");
  await button(page, "Ask for approval").click();
  await expect(dialog(page, "Progress")).toContainText("It waits for a second person's approval.");
  await link(page, "Open the task").click();
  await button(page, "Approve").click({ force: true });
  await expect(page.locator(":popover-open")).toContainText("someone else must approve it");
  await page.keyboard.press("Escape");
  await inspect(page, "approval-task");
  const spare = await deck.scale(gpu, 9);

  await link(second, "Approvals 2").click();
  const request = (size: number) => second.getByRole("row").filter({ hasText: `from 3 to ${size}` });
  await expect(request(5)).toContainText("Training run");
  await inspect(second, "approval-inbox");
  await link(request(9), "Reject").click();
  await field(second, "Why").fill("Too many");
  await button(second.getByRole("dialog"), "Reject").click();
  await link(request(5), "Review").click();
  await expect(second.getByRole("dialog")).toContainText("Scale gpu from 3 to 5");
  await inspect(second, "approval-review");
  expect(await sandbox.writes()).toEqual([]);
  await button(second, "Approve and send").click();
  await expect(second.getByText("Nothing is waiting")).toBeVisible();

  await expect(page.getByText("Done", { exact: true })).toBeVisible();
  await expect(page.getByRole("region", { name: "Details" })).toContainText("Approved bysecond");
  expect((await sandbox.writes()).map(({ body }) => body)).toMatchObject([{ node_count: 5 }]);
  expect((await deck.api("GET", `/tasks/${spare}`)).note).toBe("Rejected by second: Too many");
  await second.context().close();
});

test("an admin locks, marks and freezes, and each says why it is in the way", async ({
  page,
  deck,
  web,
  sandbox,
}) => {
  await deck.open(`/clusters/${web.cluster.id}`);
  await fromMenu(page, "web", "Lock against deletion");
  await field(page, "Reason (optional)").fill("It holds <b>the ledger</b>");
  await button(page, "Lock").click();
  await fromMenu(page, "web", "Mark as managed elsewhere");
  await field(page, "Managed by").fill("Terraform");
  await button(page, "Mark").click();
  await expect(page.getByText("It is managed by Terraform")).toBeVisible();
  await button(page, "More actions for web").click();
  await expect(page.getByRole("button", { name: /^Delete cluster/ })).toContainText(
    "It holds <b>the ledger</b>",
  );
  await page.keyboard.press("Escape");

  await link(row(page, "gpu"), "Scale").click();
  await field(page, "Nodes").fill("4");
  await button(page, "Review").click();
  await expect(page.getByRole("dialog")).toContainText("It is managed by Terraform");
  await inspect(page, "guard-review");
  await applyAndWait(page, "Scale");

  await goTo(page, "Guards");
  await link(page, "Freeze changes").click();
  await field(page, "Label").selectOption("env=prod");
  await field(page, "Reason").fill("Year end");
  await inspect(page, "guard-freeze");
  await button(page, "Freeze").click();
  await expect(row(page, "Year end")).toBeVisible();
  await inspect(page, "guards");
  await deck.open(`/clusters/${web.cluster.id}`);
  await button(row(page, "gpu"), "Scale").click({ force: true });
  await expect(page.locator(":popover-open")).toContainText("Year end");
  await page.keyboard.press("Escape");
  await inspect(page, "guard-cluster");

  await goTo(page, "Guards");
  await link(row(page, "Year end"), "Lift").click();
  await button(page.getByRole("dialog"), "Lift").click();
  await expect(page.getByText("2 in all")).toBeVisible();
  expect(await sandbox.writes()).toHaveLength(1);
});
