// The history: searching it, its histogram and gaps, and what outlives a cluster or a connection.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import type { Deck, Item } from "./support/deck.ts";
import { atAck, rollOut } from "./support/estates.ts";
import { expect, test } from "./support/fixtures.ts";
import { button, field, goTo, link, title } from "./support/steps.ts";
import { changeable } from "./support/tour.ts";

const table = (page: Page) => page.getByRole("table", { name: "Tasks" });
const rows = (page: Page, hasText: string | RegExp) => table(page).getByRole("row").filter({ hasText });
const plot = (page: Page) => page.getByRole("listbox", { name: /^Tasks over time/ });
const asked = (page: Page) => new URL(page.url()).searchParams;

/** The ids of the tasks that have a row. */
const shown = (page: Page) =>
  table(page)
    .locator("td:first-child > .stack > .line > a")
    .evaluateAll((links) => links.map((one) => one.getAttribute("href")?.split("/").pop()));

async function showsTheSameAsTheApi(deck: Deck, query: string) {
  await expect(async () => {
    const { items } = await deck.api("GET", `/tasks?limit=50&${query}`);
    expect(items).not.toEqual([]);
    expect(await shown(deck.page)).toEqual(items.map((task: Item) => task.id));
  }).toPass({ timeout: 20_000 });
}

async function ended(deck: Deck, id: string) {
  await expect.poll(async () => (await deck.api("GET", `/tasks/${id}`)).ended_at).not.toBeNull();
}

test("filters live in the address, and exports and the histogram share them", async ({
  page,
  demo,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400.*from=yesterday/);
  await demo.open("/tasks");
  await field(page, "Connection").selectOption("science");
  await field(page, "Kind").selectOption("Fleet: anything");
  await field(page, "State").selectOption("Succeeded");
  await field(page, "Time").selectOption("Last 30 days");
  await expect(page).toHaveURL(`${demo.url}/tasks?connection=science&kind=fleet&state=succeeded&last=30d`);
  await page.reload();
  await expect(field(page, "Kind")).toHaveValue("fleet");
  await expect(field(page, "Time")).toHaveValue("30d");
  const from = new Date(Date.now() - 30 * 86_400_000).toISOString();
  await showsTheSameAsTheApi(demo, `connection=science&kind=fleet&state=succeeded&from=${from}`);
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Export JSON").click()]);
  const exported = JSON.parse(readFileSync(await download.path(), "utf8"));
  expect(exported.slice(0, 50).map((task: Item) => task.id)).toEqual(await shown(page));

  await test.step("a bar narrows the range, and Back widens it", async () => {
    await demo.open("/tasks?state=failed");
    const bar = plot(page)
      .getByRole("option", { name: /^[1-9]/ })
      .first();
    const [, total, failed] = (await bar.getAttribute("aria-label"))?.match(/^(\d+) tasks?, (\d+)/) ?? [];
    expect(failed).toBe(total);
    await bar.click();
    await expect(page.getByText(`${total} in all`, { exact: true })).toBeVisible();
    await expect(field(page, "Time")).toHaveValue("Custom range");
    await showsTheSameAsTheApi(demo, `${asked(page)}`);
    await page.goBack();
    await expect(field(page, "From")).toHaveValue("");
    await showsTheSameAsTheApi(demo, "state=failed");
  });

  await test.step("a drag may end beyond the plot", async () => {
    await page.reload();
    const { x = 0, y = 0, width = 0 } = (await plot(page).boundingBox()) ?? {};
    await page.mouse.move(x + width / 2, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width + 12, y + 20, { steps: 30 });
    await page.mouse.up();
    await expect(field(page, "Time")).toHaveValue("Custom range");
    await expect(plot(page).getByRole("option", { selected: true })).toHaveCount(0);
    await page.goBack();
  });

  await test.step("the keyboard reaches it in one stop", async () => {
    await page.reload();
    const { bars } = await demo.api("GET", "/tasks/histogram?state=failed&zone=UTC");
    await expect(plot(page)).toBeVisible();
    await button(page, "Apply").focus();
    for (const key of ["Tab", "Home", "ArrowRight", "Shift+ArrowRight"]) await page.keyboard.press(key);
    await expect(plot(page).getByRole("option", { selected: true })).toHaveCount(2);
    await page.keyboard.press("Enter");
    await expect
      .poll(() => [asked(page).get("from"), asked(page).get("to")])
      .toEqual([bars[1].from, bars[2].to]);
  });

  await demo.open("/tasks?from=yesterday");
  await expect(page.getByText("This could not be loaded")).toBeVisible();
  await link(page, "Reset").click();
  await expect(table(page)).toBeVisible();
});

test("new tasks move neither a later page nor the histogram", async ({ page, demo }) => {
  await demo.open("/tasks");
  await button(page, "Next").click();
  await expect(page.getByText(/^51–100 of/)).toBeVisible();
  await expect(plot(page)).toBeVisible();
  const before = await shown(page);
  const reads = { list: 0, histogram: 0 };
  page.on("request", (request) => {
    if (request.url().includes("/tasks?")) reads.list++;
    if (request.url().includes("/histogram")) reads.histogram++;
  });

  const { cluster } = await changeable(demo);
  await expect
    .poll(
      async () => {
        const options = { headers: { origin: demo.url }, data: {} };
        await expect(
          await page.request.post(`${demo.url}/api/v1/clusters/${cluster.id}/kubeconfig`, options),
        ).toBeOK();
        return reads.list;
      },
      { intervals: [500] },
    )
    .toBeGreaterThan(4);
  expect(reads.histogram).toBeLessThan(reads.list / 2);
  expect(await shown(page)).toEqual(before);
  await button(page, "Previous").click();
  await expect(rows(page, /kubeconfig/i).first()).toContainText("Console admin");
});

test("a scan that stops short says how far it got, and goes on", async ({ page, deck }) => {
  // A real scan stops only after more tasks than a test should make.
  const stopped = { scanned_to: "2026-06-01T10:00:00Z", next: "on" };
  await page.route(/\/api\/v1\/tasks\?/, async (route) => {
    const url = new URL(route.request().url());
    const further = url.searchParams.get("cursor") === stopped.next;
    url.searchParams.delete("cursor");
    const json = await (await route.fetch({ url: url.href })).json();
    await route.fulfill({ json: further ? json : { ...json, ...stopped } });
  });
  await deck.open("/tasks?q=配额");
  await expect(page.getByText("Nothing found so far")).toBeVisible();
  await expect(page.getByText(/Searched back to\s+1 Jun 2026, 10:00:00 UTC/)).toBeVisible();
  await button(page, "Search further back").click();
  await expect(page.getByText("No older tasks match")).toBeVisible();
  // The page must not read again once only the real server, which never gave that cursor, answers.
  await page.goto("about:blank");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a gap shows while it lasts, and then where it fell", async ({ page, deck, sandbox, web }) => {
  await ended(deck, await deck.scale(web.gpu, 4));
  await deck.open(`/clusters/${web.cluster.id}/tasks`);
  await sandbox.breakMagnum("The conductor did not answer.");
  const gap = rows(page, "could not be seen");
  await expect(gap).toContainText("Gap, ongoing");
  await expect(gap).toContainText("The conductor did not answer.");
  await sandbox.mend();
  await expect(gap).not.toContainText("ongoing");
  await ended(deck, await deck.scale(web.gpu, 5));

  await link(page, "Search and export").click();
  await expect(link(page, "Only cluster web")).toBeVisible();
  await expect(table(page).getByRole("row")).toContainText([/from 4 to 5/, /science.* seen/, /from 3 to 4/]);
  await expect(plot(page).getByRole("option", { name: /Gap in science/ })).not.toHaveCount(0);
  await expect(page.locator(".shades i")).toBeVisible();
  await page.getByRole("searchbox").fill("no such words");
  await expect(page.getByText(/could not be seen, so something may be missing/)).toBeVisible();
});

test("a deleted cluster, its node and a removed connection are still found", async ({
  page,
  deck,
  sandbox,
  processes,
  web,
}) => {
  await ended(deck, await deck.scale(web.gpu, 4));
  const [node] = (await deck.api("GET", `/fleets/${web.gpu.id}/nodes`)).items;
  await sandbox.magnum("add_cluster", { name: "survivor" });
  await sandbox.magnum("remove_cluster", { cluster: "web" });
  await deck.find("/clusters", "survivor");
  await expect.poll(async () => (await deck.api("GET", "/clusters")).total).toBe(1);

  await deck.open(`/tasks?q=${node.address}`);
  const named = page.getByRole("table", { name: "Named" });
  await expect(named).toContainText(/Node.*Gone since.*in\s+web/);
  await link(named, "Its fleet's tasks").click();
  await expect(link(page, "Only fleet gpu")).toBeVisible();
  await expect(rows(page, "from 3 to 4")).toBeVisible();

  await goTo(page, "Clusters");
  await page.getByRole("searchbox").fill("web");
  await link(page, "Show 1 former cluster").click();
  await link(page, "web").click();
  await expect(page.getByText("This no longer exists")).toBeVisible();
  await link(page, "gpu").click();
  await expect(title(page)).toHaveText("gpu");
  await link(page.getByRole("main"), "Tasks").click();
  await expect(rows(page, "from 3 to 4")).toBeVisible();

  await page.goto("about:blank");
  await processes.kill();
  writeFileSync(join(processes.dir, "test.toml"), `listen = "${new URL(deck.url).host}"`);
  processes.start("serve", "--config", "test.toml");
  await expect(() => deck.api("GET", "/session")).toPass({ intervals: [100] });

  await deck.open("/tasks?q=Science");
  await link(page, "Show all tasks of the connection science").click();
  await expect(field(page, "Connection").locator(":checked")).toHaveText("science (removed)");
  await expect(rows(page, "from 3 to 4")).toBeVisible();
  await page.getByRole("searchbox").fill(`${"a long line ".repeat(20)} https://${node.address}:10250/`);
  await expect(page.getByText(`These are the tasks with “${node.address}”`)).toBeVisible();
  await expect(rows(page, "from 3 to 4")).toBeVisible();

  await deck.open("/tasks?q=surviv");
  await expect(named).toContainText("Connection removed");
  await page.keyboard.press("Control+k");
  await page.keyboard.insertText("survivor");
  await page.getByRole("option", { name: /^survivor science.*Connection removed/ }).click();
  await expect(page.getByText("The connection science has been removed")).toBeVisible();
  await expect(page.locator('a[href^="/connections/"]')).toHaveCount(0);
  await link(page, "Document").click();
  await expect(page.getByRole("main")).toContainText('"name": "survivor"');
  await deck.open(`/clusters/${web.cluster.id}/tasks`);
  await expect(rows(page, "from 3 to 4")).toBeVisible();
  await expect(page.locator('a[href^="/connections/"]')).toHaveCount(0);
});

test.describe("at ACK", () => {
  test.use({ providers: ["ack"] });

  test("a change is one row, with its ticket and the provider's task", async ({ page, deck, sandbox }) => {
    const { fleet } = await atAck(deck, sandbox);
    const plan = await deck.api("POST", "/plans", {
      action: "fleet.scale",
      target: fleet.id,
      input: { size: 4 },
    });
    await ended(deck, (await deck.api("POST", `/plans/${plan.id}/apply`, { ticket: "OPS-4711" })).id);
    const { task } = await rollOut(deck, fleet);

    await deck.open("/tasks");
    await expect(rows(page, "OPS-4711")).toContainText("Console admin");
    await expect(rows(page, `${task.provider_id}`)).toContainText("Console admin");
    await page.getByRole("searchbox").fill(`${task.provider_id}`);
    await expect.poll(() => shown(page)).toEqual([task.id]);
    await expect(rows(page, "Part of a change made here")).toContainText("Provider");
  });
});
