// Kubelet rollouts at the simulated ACK, whose own records are the witness.

import { atAck, rollOut } from "./support/estates.ts";
import { expect, test } from "./support/fixtures.ts";
import { button, dialog, field, fromMenu, goTo, group, link, row, stages } from "./support/steps.ts";

test.use({ providers: ["ack"] });
test.setTimeout(180_000);

test("kubelet settings are rolled out, paused and resumed, and a failure is read", async ({
  page,
  deck,
  sandbox,
}) => {
  const { cluster } = await atAck(deck, sandbox);
  const ack = (command: string, args: object = {}) => sandbox.command("ack", command, args);
  const latest = async () => (await ack("tasks", { cluster: "shop" })).at(-1);
  const settings = async () => (await ack("pool", { cluster: "shop", pool: "web" })).node_config;
  const status = page.getByRole("status");
  const steer = async (verb: string, passing: string) => {
    await link(group(page, "The provider's task"), verb).click();
    await button(dialog(page, verb), verb).click();
    await expect.poll(async () => (await latest()).state).toBe(passing);
    await ack("step");
  };
  const before = (await settings())?.kubelet_configuration;
  await ack("hold_operations");

  await test.step("the form refuses a wrong quantity, and only warns of an unusual value", async () => {
    await deck.open(`/clusters/${cluster.id}`);
    await fromMenu(page, "web", "Kubelet settings");
    await field(page, "Size of a log file").fill("50MB");
    await field(page, "Log files for each container").fill("12");
    await field(page, "Nodes at a time").fill("2");
    await button(page, "Review").click();
    await expect(field(page, "Size of a log file")).toHaveAccessibleDescription(/Must be a quantity/);
    await expect(page.getByText("Outside the range that ACK recommends, 2 to 10.")).toBeVisible();
    await field(page, "Size of a log file").fill("50Mi");
    await button(page, "Review").click();
    await expect(page.getByText("Restarts kubelet on 3 nodes, 2 at a time.")).toBeVisible();
    await expect(page.getByText(/^Log files for each container: Outside the range/)).toBeVisible();
    expect(await sandbox.writes()).toEqual([]);
    await button(page, "Apply the changes").click();
    await link(dialog(page, "Progress"), "Open the task").click();
  });

  await test.step("a pause lets the first batch finish, and holds the last node", async () => {
    await steer("Pause", "pausing");
    await expect(status.getByText(/^Paused/)).toBeVisible();
    await ack("step");
    const results = (await latest()).task_result.map((one: { status: string }) => one.status);
    expect(results).toEqual(["success", "success", "initial"]);
  });

  await test.step("resumed, it finishes", async () => {
    await steer("Resume", "resuming");
    await expect(status.getByText(/^In progress/)).toBeVisible();
    await ack("release_operations");
    await expect(status.getByText("Done", { exact: true })).toBeVisible({ timeout: 60_000 });
    expect((await settings()).kubelet_configuration).toEqual({
      ...before,
      containerLogMaxSize: "50Mi",
      containerLogMaxFiles: 12,
    });
    const calls = (await sandbox.writes()).map((write) => write.path.split("/").at(-1));
    expect(calls).toEqual(["node_config", "pause", "resume"]);
  });

  await test.step("the next rollout fails, and its task says where and why", async () => {
    const message = "kubelet did not become ready within 5m0s";
    await ack("fail_next_at", { stage: "PostCheck", message });
    await link(page, "Open the fleet").click();
    await fromMenu(page, "web", "Kubelet settings");
    await field(page, "Most pods on a node").fill("200");
    await button(page, "Review").click();
    await button(page, "Apply the changes").click();
    await expect(
      dialog(page, "Progress")
        .getByText(/^Failed/)
        .first(),
    ).toBeVisible({ timeout: 60_000 });
    await button(page, "Back to the page").click();

    await goTo(page, "Tasks");
    await page.getByRole("searchbox").fill((await latest()).task_id);
    await expect(page.getByRole("row")).toHaveCount(2);
    await link(page, "Roll out kubelet settings (web)").click();
    await expect(status.getByText("Failed in stage PostCheck")).toBeVisible();
    await expect(status).toContainText([message]);
    await expect(stages(page).filter({ hasText: "PostCheck" })).toContainText("Failed");
    await expect(page.getByRole("table", { name: "Events" })).toContainText(message);
  });
});

test("the demo has a kubelet rollout in progress", async ({ page, demo }) => {
  await demo.open("/tasks?state=running");
  await page.getByRole("link", { name: "Roll out kubelet settings (web)" }).click({ timeout: 60_000 });
  await expect(stages(page).and(page.locator("[aria-current=step]"))).toContainText("Running");
  await expect(link(page, "Pause")).toBeVisible();
});

test("trying again keeps a rollout to its chosen node, and never offers a second upgrade", async ({
  page,
  deck,
  sandbox,
}) => {
  const { cluster, fleet } = await atAck(deck, sandbox);
  const ack = (command: string, args: object = {}) => sandbox.command("ack", command, args);
  const [{ node_name }] = await ack("nodes", { cluster: "shop", pool: "web" });
  await ack("fail_next", { message: "kubelet did not start" });
  const { change } = await rollOut(deck, fleet, { node_names: [node_name] });
  await deck.open(`/tasks/${change}`);
  await link(page, "Edit and try again").click();
  await field(page, "Most pods on a node").fill("47");
  await button(page, "Review").click();
  await expect(
    dialog(page, "Kubelet settings").getByText(`on 1 node, 1 at a time: ${node_name}.`),
  ).toBeVisible();

  await ack("hold_operations");
  const upgrade = await deck.apply({ action: "cluster.upgrade", target: cluster.id, input: {} });
  await expect.poll(async () => (await sandbox.writes()).length).toBe(2);
  await expect.poll(async () => (await ack("tasks", { cluster: "shop" })).length).toBe(2);
  await ack("fail_next", { message: "a node did not come back" });
  await ack("release_operations");
  await deck.open(`/tasks/${upgrade}`);
  await expect(page.getByText(/Left to do.*Upgrade the node pool web/)).toBeVisible({ timeout: 60_000 });
  await expect(page.getByText("Edit and try again")).toHaveCount(0);
  await deck.open(`/clusters/${cluster.id}`);
  await expect(row(page, "web")).toContainText("1.32.1-aliyun.1, behind the control plane");
});
