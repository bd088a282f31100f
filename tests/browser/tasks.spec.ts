// A provider's own tasks: their stages, events and results, and steering them.

import { atAck, rollOut } from "./support/estates.ts";
import { expect, test } from "./support/fixtures.ts";
import { button, dialog, goTo, group, link, stages } from "./support/steps.ts";

test.use({ providers: ["ack"], timezoneId: "America/Lima" });

test("a task that succeeds with a failed item says so wherever it shows", async ({ page, deck, sandbox }) => {
  const { fleet } = await atAck(deck, sandbox);
  const last = (await sandbox.command("ack", "nodes", { cluster: "shop", pool: "web" }))[2];
  await sandbox.command("ack", "fail_items", { nodes: [last.node_name] });
  const { change, task } = await rollOut(deck, fleet, { rolling_policy: { max_failed_nodes: 1 } });

  await deck.open(`/tasks/${task.id}`);
  await expect(page.getByRole("status").getByText("Done, with failed items")).toBeVisible();
  const results = page.getByRole("table", { name: "Results" }).getByRole("row");
  await expect(results).toHaveText([/Item/, /Failed/, /Succeeded/, /Succeeded/]);
  await expect(page.getByRole("main")).not.toContainText(/requested|\bsent\b/i);
  await link(page, "A change made here").click();
  const caused = page.getByRole("table", { name: "At the provider" });
  await expect(caused).toContainText("Succeeded 1 item failed");
  await expect(caused.locator(".good")).toHaveCount(0);
  for (const section of ["Tasks", "Overview"]) {
    await goTo(page, section);
    const own = page.getByRole("row").filter({ has: page.locator(`[href="/tasks/${change}"]`) });
    await expect(own.first()).toContainText("1 item failed");
  }
});

test("sixty stages, times without a zone, and states that are not known", async ({ page, deck, sandbox }) => {
  const { fleet } = await atAck(deck, sandbox);
  await sandbox.command("ack", "hold_operations");
  const { task } = await rollOut(deck, fleet);
  const set = (field: string, value: unknown) =>
    sandbox.command("ack", "set_task", { cluster: "shop", task: task.provider_id, field, value });
  const done = { state: "success", start_time: "2026-12-15 23:00:00", end_time: "2026-12-15 23:01:30" };
  await set("events", [{ level: "warning", reason: "Slow", message: "<b>It is slow.</b>" }]);
  await set("stages", [
    ...Array.from({ length: 58 }, () => done),
    { state: "dozing" },
    { state: "running", start_time: "2026-12-15T23:02:00Z" },
  ]);

  await deck.open(`/tasks/${task.id}`);
  await expect(stages(page)).toHaveCount(60);
  await expect(stages(page).first()).toContainText("2026-12-15 23:00:00 to 2026-12-15 23:01:30 (no zone)");
  await expect(stages(page).first()).toContainText("1m 30s");
  await expect(stages(page).first().locator("time")).toHaveCount(0);
  await expect(page.getByText("without a time zone")).toBeVisible();
  await expect(stages(page).nth(58)).toContainText("Unknown dozing");
  await expect(stages(page).last()).toContainText("18:02:00 GMT-5");
  await expect(stages(page).last()).toHaveAttribute("aria-current", "step");
  const event = page.getByRole("table", { name: "Events" }).getByRole("row", { name: /Slow/ });
  await expect(event.getByRole("cell")).toHaveText(["No time", "<b>It is slow.</b> Warning Slow"]);
});

test("steering from the progress panel leads back to it, and a refusal shows there", async ({
  page,
  deck,
  sandbox,
}) => {
  const { fleet } = await atAck(deck, sandbox);
  await sandbox.command("ack", "hold_operations");
  const { change } = await rollOut(deck, fleet);
  const progress = dialog(page, "Progress");
  const pause = async () => {
    await link(progress, "Pause").click();
    await button(dialog(page, "Pause"), "Pause").click();
  };

  await deck.open(`/fleets/${fleet.id}?do=task.progress&on=${change}`);
  await expect(stages(progress).first()).toBeVisible();
  await sandbox.refuseEdits("POST");
  await pause();
  await expect(progress.getByText("That did not go through")).toBeVisible();
  await sandbox.mend();
  await pause();
  await expect
    .poll(async () => (await sandbox.command("ack", "tasks", { cluster: "shop" }))[0].state)
    .toBe("pausing");
  await sandbox.command("ack", "step");
  await expect(progress.getByText("It is paused at the provider.")).toBeVisible();

  await link(progress, "Open the task").click();
  await expect(link(page, "Resume")).toBeVisible();
  await expect(link(page, "Stop following")).toBeVisible();
  await expect(page.getByText(/Confirm and send|Withdraw|until someone confirms/)).toHaveCount(0);

  const refused = (await deck.api("GET", "/tasks?state=failed")).items[0];
  await deck.open(`/tasks/${refused.id}`);
  await expect(link(page, "Open the task")).toBeVisible();
  await expect(page.getByText("Edit and try again")).toHaveCount(0);
});

test("a viewer finds a running task from its pool, and is told why they cannot steer it", async ({
  page,
  deck,
  sandbox,
}) => {
  const { fleet } = await atAck(deck, sandbox);
  await sandbox.command("ack", "hold_operations");
  await rollOut(deck, fleet);
  await deck.become("viewer");

  await deck.open(`/fleets/${fleet.id}`);
  await page.getByRole("table", { name: "Under way" }).getByRole("link").first().click();
  const steering = group(page, "The provider's task");
  await expect(steering.getByRole("button", { disabled: true })).toHaveText([
    "Pause",
    "Resume",
    "Cancel the task",
  ]);
  await button(steering, "Pause").click({ force: true });
  await expect(page.getByRole("note")).toContainText("operator");
});
