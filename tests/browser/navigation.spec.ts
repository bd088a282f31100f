import { readFileSync } from "node:fs";
import type { Locator, Page } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { button, dialog, field, goTo, link, row, title } from "./support/steps.ts";

const names = (page: Page) => page.getByRole("table").getByRole("link");

async function tabTo(page: Page, target: Locator) {
  await expect(target).toBeVisible();
  for (let presses = 0; presses < 40; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  throw new Error(`Tab does not reach ${target}`);
}

test("filters, order and page live in the address", async ({ page, demo }) => {
  const shows = async (query: string) => {
    const { items } = await demo.api("GET", `/clusters?limit=50&${query}`);
    await expect(names(page)).toHaveText(items.map((cluster: { name: string }) => cluster.name));
  };
  await demo.open("/clusters");
  await button(page, "Next").click();
  await expect(page.getByText("51–60 of 60")).toBeVisible();
  await page.reload();
  await expect(names(page)).toHaveCount(10);

  await field(page, "Connection").selectOption("staging");
  await button(page, "Nodes").click();
  await button(page, "Nodes").click();
  await expect(page).toHaveURL(`${demo.url}/clusters?connection=staging&sort=size&order=desc`);
  await page.reload();
  await expect(field(page, "Connection")).toHaveValue("staging");
  await expect(page.getByRole("columnheader", { name: "Nodes" })).toHaveAttribute("aria-sort", "descending");
  await shows("connection=staging&sort=size&order=desc");
  await page.goBack();
  await shows("connection=staging&sort=size");

  await page.getByRole("searchbox").fill("no such cluster");
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await link(page, "Clear the filters").click();
  await expect(page.getByRole("searchbox")).toHaveValue("");
  await shows("sort=size");
});

test("a long list comes whole, with its columns where its first frame had them", async ({ page, demo }) => {
  await page.addInitScript(() => {
    const look = () => {
      const rows = document.querySelectorAll("tbody tr").length;
      const lefts = [...document.querySelectorAll("th")].map((it) => it.getBoundingClientRect().left);
      if (rows > 0) Object.assign(globalThis, { firstFrame: { rows, lefts } });
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  });
  await demo.open("/clusters");
  await expect(names(page)).toHaveCount(50);
  const first = await page.evaluate(() => Reflect.get(globalThis, "firstFrame"));
  expect(first.rows).toBeLessThan(50);
  const lefts = await page
    .locator("th")
    .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().left));
  for (const [at, left] of lefts.entries()) expect(Math.abs(left - first.lefts[at])).toBeLessThan(16);
});

test("Back returns to where a list was scrolled", async ({ page, demo }) => {
  await demo.open("/clusters");
  const last = names(page).nth(49);
  await last.click();
  await expect(link(page, "Document")).toBeVisible();
  await page.goBack();
  await expect(last).toBeInViewport();
});

test("a link to a token's dialog opens it, whichever page the token is on", async ({ page, deck }) => {
  const made = [];
  for (let n = 100; n <= 150; n++)
    made.push(await deck.api("POST", "/tokens", { name: `t${n}`, role: "viewer" }));
  const shown = (await deck.api("GET", "/tokens?limit=50")).items.map((token: { id: string }) => token.id);
  const { token } = made.find(({ token }) => !shown.includes(token.id));
  await deck.open(`/tokens?do=token.revoke&on=${token.id}`);
  await expect(dialog(page, `Revoke ${token.name}?`)).toBeVisible();
});

test("the export holds what the filter shows", async ({ page, demo }) => {
  await demo.open("/tasks");
  await field(page, "State").selectOption("Failed");
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Export CSV").click()]);
  const csv = readFileSync(await download.path(), "utf8");
  expect(csv).toContain('"failed"');
  expect(csv).not.toContain('"succeeded"');
});

test("a group can be found and scaled by keyboard alone", async ({ page, deck, web }) => {
  await deck.open("/");
  await expect(title(page)).toHaveText("Overview");
  await page.keyboard.press("Tab");
  await expect(link(page, "Skip to content")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();

  await page.keyboard.press("Control+k");
  await expect(page.getByRole("combobox", { name: "Search" })).toBeFocused();
  await page.keyboard.insertText(`${web.cluster.provider_id}`);
  await page.keyboard.press("Enter");
  await expect(page).toHaveTitle("web · Quarterdeck");

  const scale = link(row(page, "gpu"), "Scale");
  await tabTo(page, scale);
  await page.keyboard.press("Enter");
  await expect(field(page, "Nodes")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(scale).toBeFocused();

  await page.keyboard.press("Enter");
  await expect(field(page, "Nodes")).toBeFocused();
  await page.keyboard.press("Control+a");
  await page.keyboard.type("4\n");
  await tabTo(page, button(dialog(page, "Scale"), "Scale"));
  await page.keyboard.press("Enter");
  await expect(dialog(page, "Progress").getByText("Done", { exact: true })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(scale).toBeFocused();
});

test("Ctrl+K jumps to pages", async ({ page, deck }) => {
  await deck.open("/");
  await expect(title(page)).toHaveText("Overview");
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("option", { selected: true })).toHaveText("Overview");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(title(page)).toHaveText("Audit log");
});

test("a provider's text stays text", async ({ page, deck, sandbox }) => {
  const name = `<img src=x onerror="alert(1)">&q=#/../ü`;
  await sandbox.magnum("add_cluster", { name });
  await sandbox.magnum("set_cluster", {
    cluster: name,
    field: "labels",
    value: { "<b>k</b>": "<script>1</script>" },
  });
  await deck.open("/clusters");
  await page.getByRole("searchbox").fill(name);
  await expect.poll(() => new URL(page.url()).searchParams.get("q")).toBe(name);
  await link(page, name).click();
  await expect(title(page)).toHaveText(name);
  await expect(page.getByText("<script>1</script>")).toBeVisible();
  await link(page, "Document").click();
  await expect(page.getByText('"<b>k</b>": ').first()).toBeVisible();
  await expect(page.getByRole("main").locator("img, script, b")).toHaveCount(0);
});

test("the theme follows the system until one is chosen, and then never flashes", async ({ page, deck }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await deck.open("/");
  await goTo(page, "Tasks");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await button(page, "Light").click();
  expect(await background()).toBe(light);

  // The console is held back, so this is what is painted before it starts.
  await page.route("**/*.wasm", () => {});
  await page.reload();
  await expect(page.locator("#boot")).toBeAttached();
  expect(await background()).toBe(light);
});
