// Working a ticket: from a pasted id to a report, with notes, reasons and ticket numbers on the way.

import type { Page } from "@playwright/test";
import { Deck, type Item } from "./support/deck.ts";
import { atAck, atSelectel, rollOut } from "./support/estates.ts";
import { expect, test } from "./support/fixtures.ts";
import { freePort } from "./support/relay.ts";
import { button, dialog, field, fromMenu, goTo, group, link, redeem, row, title } from "./support/steps.ts";

const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const notes = (page: Page) => card(page, "Notes").getByRole("listitem");
const fact = (page: Page, label: string) => page.locator(`dt:text-is("${label}") + dd`);

async function addNote(page: Page, text: string) {
  await field(page, "New note").fill(text);
  await button(page, "Add note").click();
  await expect(field(page, "New note")).toHaveValue("");
}

/** Reads the clipboard as a person would, which needs no permission. */
async function pasted(page: Page): Promise<string> {
  const box = field(page, "New note");
  await box.press("Control+v");
  const text = await box.inputValue();
  await box.clear();
  return text;
}

async function ended(deck: Deck, id: string) {
  const read = () => deck.api("GET", `/tasks/${id}`);
  await expect.poll(async () => (await read()).ended_at, { intervals: [200] }).not.toBeNull();
  return read();
}

// The tests that copy share the browser's one clipboard.
test.describe.configure({ mode: "default" });

test.describe("at ACK", () => {
  test.use({ providers: ["ack"], timezoneId: "Asia/Tokyo" });

  test("support goes from a provider's task id to a report, on a cluster deleted before a restart", async ({
    page,
    deck,
    sandbox,
    processes,
  }) => {
    const message = "实例配额不足: <b>8</b> vCPU are needed";
    const { cluster, fleet } = await atAck(deck, sandbox);
    const failing = async (size: number) => {
      await sandbox.command("ack", "fail_next", { message });
      const plan = await deck.api("POST", "/plans", {
        action: "fleet.scale",
        target: fleet.id,
        input: { size },
      });
      const why = { ticket: `OPS-${size}`, reason: "Room for the sale" };
      return ended(deck, (await deck.api("POST", `/plans/${plan.id}/apply`, why)).id);
    };
    const [earlier, change] = [await failing(7), await failing(9)];
    const { id, provider_id } = change.children[0];

    await test.step("the cluster is deleted, and the server restarts", async () => {
      await sandbox.command("ack", "remove_cluster", { cluster: "shop" });
      const deleted = async () => (await deck.api("GET", `/clusters/${cluster.id}`)).deleted_at;
      await expect.poll(deleted, { intervals: [200] }).not.toBeNull();
      await deck.restart(processes, sandbox.connections);
      await deck.become("support");
    });

    await test.step("the pasted id leads to what happened, who did it and why", async () => {
      await deck.open("/tasks");
      await page.getByRole("searchbox").fill(`06:21:32 ERROR task_id=${provider_id} has stopped`);
      await link(page, `Search for ${provider_id} alone`).click();
      await expect(page.getByRole("searchbox")).toHaveValue(provider_id);
      await deck.open("/tasks");
      await page.getByRole("searchbox").fill(` ${provider_id} `);
      const found = page.getByRole("table", { name: "Tasks" }).locator(".line > a[href^='/tasks/']");
      await expect(page).toHaveURL(new RegExp(provider_id));
      await expect(found).toHaveCount(1);
      await found.click();
      await expect(fact(page, "Provider's id")).toHaveText(provider_id);
      await expect(group(page, "The error")).toContainText(message);
      await expect(fact(page, "Class")).toHaveText("Quota");
      await expect(fact(page, "Next step")).toContainText("limit raised");
      await expect(fact(page, "By")).toHaveText("admin");
      await expect(fact(page, "Ticket")).toHaveText("OPS-9");
      await expect(fact(page, "Cluster")).toContainText("shop Since deleted");
      await expect(card(page, "Failed the same way").getByRole("link")).toHaveText([earlier.title]);
      await button(page, "Copy the error").click();
      expect(await pasted(page)).toContain(message);
    });

    await test.step("the report has the note, and its link opens the task", async () => {
      await addNote(page, "Asked for more vCPU.\nWaiting for the provider.");
      await button(page, "Copy report").click();
      await expect(page.getByText("Report copied")).toBeVisible();
      const report = await pasted(page);
      for (const part of [
        message,
        provider_id,
        "Asked for more vCPU.\nWaiting for the provider.",
        "+09:00",
        "- By: admin, in Quarterdeck",
        "- Ticket: OPS-9",
      ]) {
        expect(report).toContain(part);
      }
      await link(page, "Show the text").click();
      expect(await dialog(page, "Report").locator("code").textContent()).toBe(report);

      const address = report.match(/<(http\S+)>/)?.[1] ?? "";
      expect(address).toBe(`${deck.url}/tasks/${id}`);
      await page.goto(address);
      await expect(fact(page, "Provider's id")).toHaveText(provider_id);
      await expect(notes(page)).toContainText(["support"]);
    });

    await test.step("without its connection, no link is dead", async () => {
      await deck.restart(processes, "");
      await deck.open(`/tasks/${change.id}`);
      await expect(notes(page)).toContainText(["Asked for more vCPU."]);
      await expect(fact(page, "Connection")).toContainText("Since removed");
      await expect(fact(page, "Connection").getByRole("link")).toHaveCount(0);
      await expect(page.getByText("Edit and try again")).toHaveCount(0);
      for (const [name, heading] of Object.entries({ "Open the fleet": "web", shop: "shop" })) {
        await link(card(page, "Details"), name).click();
        await expect(title(page)).toHaveText(heading);
        await page.goBack();
      }
    });
  });

  test("a task past its limit says that it has stalled", async ({ page, deck, sandbox, processes }) => {
    const { fleet } = await atAck(deck, sandbox);
    await sandbox.command("ack", "hold_operations");
    const { task } = await rollOut(deck, fleet);
    // A start is stored once, so it takes a new database to see an earlier one.
    await processes.endLatest();
    const value = new Date(Date.now() - 7 * 3_600_000).toISOString();
    await sandbox.command("ack", "set_task", {
      cluster: "shop",
      task: task.provider_id,
      field: "created",
      value,
    });
    const top = 'listen = "127.0.0.1:0"\ndatabase = "later.db"';
    const later = await (await Deck.serve(page, processes, sandbox.connections, top)).enter();
    const running = async () => (await later.api("GET", "/tasks?state=running")).items[0]?.id;
    await expect.poll(running).toBeDefined();

    await later.open(`/tasks/${await running()}`);
    await expect(page.getByRole("status").filter({ hasText: "Stalled" })).toContainText("more than 6h");
    await expect(fact(page, "Duration")).toContainText("7h");
  });
});

test("on plain HTTP the report is copied too, and a failure leaves the clipboard alone", async ({
  page,
  processes,
  sandbox,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_FAILED/);
  const port = await freePort();
  await sandbox.magnum("add_cluster", { name: "web" });
  const top = `listen = "127.0.0.1:${port}"\npublic_url = "http://deck.test:${port}"`;
  await redeem(page, (await Deck.serve(page, processes, sandbox.connections, top)).link, "admin");
  expect(await page.evaluate(() => "clipboard" in navigator)).toBe(false);
  await goTo(page, "Clusters");
  await link(page, "web").click();
  await expect(row(page, "default-worker")).toBeVisible();
  await sandbox.magnum("set_group", {
    cluster: "web",
    group: "default-worker",
    field: "node_count",
    value: 4,
  });
  await goTo(page, "Tasks");
  await page.getByRole("link", { name: /default-worker/ }).click();

  await test.step("an observed task names nobody, and no exact moment", async () => {
    await expect(page.getByRole("status").filter({ hasText: "nobody is named" })).toContainText(
      /It happened between .+ and .+/,
    );
    await expect(fact(page, "By")).toHaveText("Nobody is named");
    await expect(fact(page, "Duration")).toHaveCount(0);
    await expect(row(page, "Nodes").getByRole("cell")).toHaveText(["Nodes", "1", "4"]);
  });

  await button(page, "Copy report").click();
  await expect(page.getByText("Report copied")).toBeVisible();
  await expect(button(page, "Copy report")).toBeFocused();
  await page.route("**/report?*", (route) => route.abort());
  await button(page, "Copy report").click();
  await expect(page.getByText("Nothing was copied")).toBeVisible();
  expect(await pasted(page)).toContain(`<${page.url()}>`);
});

test("notes stay text, keep their draft, and go only at their author's or an admin's word", async ({
  page,
  deck,
  web,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_FAILED/);
  const task = await deck.scale(web.gpu, 4);
  const { secret } = await deck.api("POST", "/tokens", { name: "bot", role: "support" });
  const byBot = (text: string) =>
    fetch(`${deck.url}/api/v1/tasks/${task}/notes`, {
      method: "POST",
      headers: { authorization: `Bearer ${secret}`, "content-type": "application/json" },
      body: JSON.stringify({ text }),
    });
  const remove = async (text: string) => {
    await link(notes(page).filter({ hasText: text }), "Remove").click();
    await expect(dialog(page, "Remove this note?")).toContainText(text);
    await button(page, "Remove the note").click();
  };
  await byBot("Spam");
  await deck.open(`/tasks/${task}`);
  await remove("Spam");
  await expect(page.getByText("No notes yet.")).toBeVisible();
  const viewer = await deck.api("POST", "/people", { name: "guest", role: "viewer" });
  await deck.become("support");
  await page.reload();

  const draft = "<img src=x> **as typed**\n\n  and indented";
  await field(page, "New note").fill(draft);
  await byBot("Seen by the bot");
  await expect(notes(page)).toHaveText([/^token:bot .+Seen by the bot$/]);
  await expect(field(page, "New note")).toBeFocused();
  await goTo(page, "Tasks");
  await page.goBack();
  await page.route("**/notes", (route) => route.abort(), { times: 1 });
  await button(page, "Add note").click();
  await expect(page.getByText("No clear answer came back")).toBeVisible();
  await expect(field(page, "New note")).toHaveValue(draft);
  await button(page, "Add note").click();
  await expect(notes(page)).toHaveCount(2);
  expect(await notes(page).last().getByRole("paragraph").innerText()).toBe(draft);
  await expect(link(notes(page).first(), "Remove")).toHaveCount(0);
  await remove("as typed");
  await expect(notes(page)).toHaveCount(1);

  await redeem(page, viewer.url);
  await deck.open(`/tasks/${task}`);
  await expect(notes(page)).toHaveCount(1);
  await expect(card(page, "Notes")).toContainText("needs the support role");
  await expect(card(page, "Notes").getByRole("textbox")).toHaveCount(0);
});

test("a reason and a ticket survive Back, a conflict and a retry, and the ticket finds the change", async ({
  page,
  deck,
  sandbox,
  web,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 409/);
  const [ticket, reason] = [field(page, "Ticket (optional)"), field(page, "Reason (optional)")];
  const reviewKeeps = async (minimum: string) => {
    await field(page, "Minimum size").fill(minimum);
    await button(page, "Review").click();
    await expect(ticket).toHaveValue("OPS-4711 & co");
    await expect(reason).toHaveValue("Ночные задачи\nneed a node");
  };
  await deck.open(`/clusters/${web.cluster.id}/fleets`);
  await fromMenu(page, "gpu", "Edit node group");
  await field(page, "Minimum size").fill("1");
  await button(page, "Review").click();
  await expect(ticket).not.toBeFocused();
  await ticket.fill("x".repeat(101));
  await expect(ticket).toHaveAccessibleDescription("Use at most 100 characters.");
  await ticket.fill("OPS-4711 & co");
  await ticket.press("Enter");
  await reason.fill("Ночные задачи\nneed a node");

  await button(page, "Back").click();
  await sandbox.magnum("set_group", { cluster: "web", group: "gpu", field: "min_node_count", value: 2 });
  await button(page, "Review").click();
  await button(page, "Start from the new values").click();
  await reviewKeeps("3");
  expect(await sandbox.writes()).toEqual([]);
  await sandbox.refuseEdits("PATCH");
  await button(dialog(page, "Edit node group"), "Edit node group").click();
  await link(page, "Edit and try again").click();
  await sandbox.mend();
  await reviewKeeps("3");
  await button(dialog(page, "Edit node group"), "Edit node group").click();
  await link(page, "Open the task").click();

  await expect(fact(page, "Reason")).toHaveText("Ночные задачи need a node");
  await link(page, "OPS-4711 & co").click();
  await expect(page.getByRole("searchbox")).toHaveValue("OPS-4711 & co");
  await expect(page.getByRole("table", { name: "Tasks" }).locator("a[href^='/tasks/']")).toHaveCount(2);
  expect(JSON.stringify(await sandbox.writes())).not.toMatch(/OPS-4711|need a node/);
});

test.describe("at Selectel", () => {
  test.use({ providers: ["selectel"] });

  test("an autoscaler's steps are one task, which lists them", async ({ page, deck, sandbox }) => {
    const { fleet } = await atSelectel(deck, sandbox);
    const own = { cluster: "shop", group: fleet.provider_id };
    const read = () => deck.api("GET", `/fleets/${fleet.id}`);
    await sandbox.command("selectel", "set_group", { ...own, field: "enable_autoscale", value: true });
    await expect.poll(async () => (await read()).document.enable_autoscale).toBe(true);
    for (const count of [3, 5]) {
      await sandbox.command("selectel", "resize_group", { ...own, count });
      await expect.poll(async () => (await read()).size, { intervals: [200] }).toBe(count);
    }
    const folded = async () => (await deck.api("GET", "/tasks")).items.find((task: Item) => task.folded)?.id;
    await expect.poll(folded).toBeDefined();

    await deck.open(`/tasks/${await folded()}`);
    await expect(page.getByText("This one task stands for 2 routine steps")).toBeVisible();
    await expect(page.getByRole("table", { name: "Steps" }).getByRole("row")).toHaveText([/When/, /3/, /5/]);
    await card(page, "At the provider").getByRole("link").first().click();
    await expect(fact(page, "Part of")).toContainText("Routine steps");
  });
});
