import { expect, test } from "./support/fixtures.ts";
import { inspect } from "./support/inspect.ts";
import { button, dialog, field, goTo, link, title } from "./support/steps.ts";

test.use({ providers: ["magnum", "selectel", "ack", "cloudfleet"] });

test("a failure in the first wave keeps the second from starting", async ({ page, deck, sandbox }) => {
  const estate = {
    magnum: ["web", "api", "sick"],
    selectel: ["till"],
    ack: ["trade", "ledger"],
    cloudfleet: ["edge"],
  };
  for (const [provider, names] of Object.entries(estate)) {
    for (const name of names) await sandbox.command(provider, "add_cluster", { name });
  }
  for (const name of Object.values(estate).flat()) await deck.find("/clusters", name);
  await sandbox.command("selectel", "hold_operations");
  await sandbox.command("selectel", "fail_next", { message: "No capacity in ru-3" });

  await deck.open("/clusters");
  await field(page, "Select web").check();
  await button(page, "Select all 7").click();
  await expect(page.getByText("7 clusters selected")).toBeVisible();
  await link(page, "Upgrade").click();
  await field(page, "Kubernetes version").selectOption("1.33");
  await inspect(page, "rollout-new");
  await button(page, "Review").click();

  await expect(page.getByRole("table", { name: "Left out" })).toContainText(
    /edge.*Up to date.*sick.*Cannot go.*degraded/,
  );
  await expect(page.getByRole("listitem").filter({ has: link(page, "web") })).toContainText(
    /v1\.31\.4 +→ +v1\.32\.1 .*→ +v1\.33\.2/,
  );
  // The list changes meanwhile.
  await sandbox.magnum("add_cluster", { name: "newcomer" });
  await deck.find("/clusters", "newcomer");
  await field(page, "Arrange the waves").selectOption("All in one wave");
  await field(page, "Wave of api").selectOption("Wave 2");
  await field(page, "Wave of ledger").selectOption("Wave 2");
  await field(page, "Clusters at once").fill("3");
  await field(page, "Minutes between waves").fill("0");
  await inspect(page, "rollout-draft");
  await button(page, "Start…").click();
  const question = dialog(page, "Upgrade 5 clusters to 1.33?");
  await expect(question).toContainText("Wave 2: ledger (asia), api (science).");
  expect(await sandbox.writes()).toEqual([]);
  await button(question, "Start the rollout").click();

  const [first, second] = [
    page.getByRole("table", { name: "Wave 1" }),
    page.getByRole("table", { name: "Wave 2" }),
  ];
  await expect(first.getByText("Upgraded")).toHaveCount(2, { timeout: 60_000 });
  await sandbox.command("selectel", "release_operations");
  await expect(page.getByText("Stopped: no further step is sent")).toBeVisible();
  await expect(first.getByRole("row").filter({ hasText: "till" })).toContainText("Failed");
  await expect(second.getByText("Waiting")).toHaveCount(2);
  await expect(page.getByRole("table", { name: "Left out" })).toContainText(/edge.*sick/);
  await inspect(page, "rollout-stopped");
  await link(page, "Resume").click();
  await expect(page.getByRole("dialog")).toContainText("What failed is left as it is: till.");
  await page.keyboard.press("Escape");

  await goTo(page, "Overview");
  await link(page, "The rollout of 1.33 has stopped").click();
  await link(page, "Cancel the rollout").click();
  await button(page, "Abandon the rest").click();
  await expect(second.getByText("Cancelled")).toHaveCount(2);
  const changed = (await deck.api("GET", "/tasks?origin=console")).items.map(
    (task: { cluster_name: string }) => task.cluster_name,
  );
  expect(changed.sort()).toEqual(["till", "trade", "web", "web"]);
  expect(await sandbox.writes()).toHaveLength(4);

  await goTo(page, "Upgrades");
  await link(page, "Rollouts").click();
  await expect(page.getByRole("table", { name: "Rollouts" })).toContainText("2 of 5");
  await inspect(page, "rollouts");
});

test("the overview warns of old versions, and the chart leads to their clusters", async ({ page, demo }) => {
  await demo.open("/");
  await link(page, "See all versions").click();
  const line = page.getByRole("listitem").filter({ has: page.getByText("1.31", { exact: true }) });
  await expect(line).toContainText("2025-11-11");
  await expect(page.getByRole("table", { name: "Versions" })).toContainText("The provider");
  await inspect(page, "versions");

  const count = Number.parseInt(await line.getByRole("link").innerText(), 10);
  await line.getByRole("link").click();
  await expect(title(page)).toHaveText("Clusters");
  await expect(page.getByText(`${count} in all`)).toBeVisible();
  await expect(page.getByRole("cell", { name: /^v?1\.31\./ })).toHaveCount(count);
});
