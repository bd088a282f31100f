import { Deck } from "./support/deck.ts";
import { test as base, expect } from "./support/fixtures.ts";
import { freePort, Relay } from "./support/relay.ts";
import { button, goTo, link, redeem, row } from "./support/steps.ts";

/** A server behind a relay, on a plain-http origin, showing its list of clusters. */
const test = base.extend<{ relay: Relay }>({
  relay: async ({ page, processes, sandbox }, use) => {
    const relay = await Relay.start();
    relay.target = await freePort();
    await sandbox.magnum("add_cluster", { name: "web" });
    const top = `listen = "127.0.0.1:${relay.target}"\npublic_url = "http://deck.test:${relay.port}"`;
    await redeem(page, (await Deck.serve(page, processes, sandbox.connections, top)).link, "admin");
    await goTo(page, "Clusters");
    await expect(row(page, "web")).toContainText("Ready");
    await expect.poll(() => relay.streams).toBe(1);
    await use(relay);
    await page.close();
    relay.stop();
  },
});

test("a dropped connection is said, and caught up with", async ({ page, sandbox, relay, expectedErrors }) => {
  expectedErrors.push(/net::ERR_/);
  const colour = () =>
    row(page, "web")
      .getByText("Ready")
      .evaluate((badge) => getComputedStyle(badge).color);
  const green = await colour();
  await link(page, "web").focus();
  relay.cut();
  await expect(page.getByText("Connection lost")).toBeVisible();
  expect(await colour()).not.toBe(green);

  await sandbox.magnum("add_cluster", { name: "meanwhile" });
  relay.restore();
  await expect(row(page, "meanwhile")).toBeVisible();
  await expect(page.getByText("Connection lost")).toHaveCount(0);
  expect(await colour()).toBe(green);
  await expect(link(page, "web")).toBeFocused();
});

test("silence counts as a lost connection", async ({ page, relay }) => {
  relay.silence();
  await expect(page.getByText("Connection lost")).toBeVisible({ timeout: 25_000 });
  relay.restore();
  await expect(page.getByText("Connection lost")).toHaveCount(0);
});

test("ten tabs share one stream, which outlives any of them", async ({ page, context, sandbox, relay }) => {
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  const tabs = await Promise.all(Array.from({ length: 9 }, () => context.newPage()));
  for (const tab of tabs) {
    await tab.goto(page.url());
    await expect(row(tab, "web")).toBeVisible();
  }
  expect(relay.streams).toBe(1);

  await page.close();
  const [frozen, ...others] = tabs;
  if (!frozen) throw new Error("There are no tabs.");
  await (await context.newCDPSession(frozen)).send("Page.setWebLifecycleState", { state: "frozen" });
  await sandbox.magnum("add_cluster", { name: "later" });
  // Sooner than the pages' own rereading, so only an event can have told them.
  await Promise.all(others.map((tab) => expect(row(tab, "later")).toBeVisible({ timeout: 10_000 })));
  expect(relay.streams).toBe(1);
  await Promise.all(tabs.map((tab) => tab.close()));
});

test("a tab that opens amid events keeps the stream when the first one closes", async ({
  page,
  context,
  sandbox,
  relay,
}) => {
  const tab = await context.newPage();
  // As during a sweep, but certain to come while the tab is starting.
  await tab.addInitScript(() => {
    window.BroadcastChannel = class extends BroadcastChannel {
      constructor(name: string) {
        super(name);
        const pings = setInterval(() => this.dispatchEvent(new MessageEvent("message", { data: "ping" })), 5);
        setTimeout(() => clearInterval(pings), 1000);
      }
    };
    window.SharedWorker = class extends SharedWorker {
      constructor(url: string | URL) {
        super(url);
        document.documentElement.dataset.joined = "yes";
      }
    };
  });
  await tab.goto(page.url());
  await expect(tab.locator("html")).toHaveAttribute("data-joined", "yes", { timeout: 10_000 });

  await page.close();
  await sandbox.magnum("add_cluster", { name: "later" });
  await expect(row(tab, "later")).toBeVisible({ timeout: 10_000 });
  expect(relay.streams).toBe(1);
  await tab.close();
});

test("what the provider no longer confirms is stale, never ready", async ({ page, deck, sandbox, web }) => {
  await deck.open("/clusters");
  await expect(row(page, "web")).toContainText("Ready");
  await sandbox.breakMagnum("conductor is down");
  await expect(row(page, "web")).toContainText("Stale was ready");

  await deck.open(`/clusters/${web.cluster.id}`);
  await expect(page.getByText("This may be out of date")).toBeVisible();
  await expect(row(page, "gpu")).toContainText("Stale");
  await expect(page.getByText("Ready", { exact: true })).toHaveCount(0);
  await goTo(page, "Overview");
  await expect(page.getByRole("region", { name: "Needs attention" })).toContainText("conductor is down");

  await goTo(page, "Connections");
  const science = page.getByRole("region", { name: "science" });
  await expect(science).toContainText("conductor is down");
  await sandbox.mend();
  await button(science, "Read now").click();
  await expect(science).not.toContainText("conductor is down");
});

test("ages follow the server's clock, not the browser's", async ({ page, deck, web }) => {
  await page.clock.setSystemTime(Date.now() + 3 * 86_400_000);
  await deck.open(`/clusters/${web.cluster.id}`);
  await expect(page.getByRole("definition").nth(4)).toHaveText(/^(just now|\d+s ago)$/);
});
