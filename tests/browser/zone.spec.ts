// The time zone: choosing it, and what obeys it.

import type { Page } from "@playwright/test";
import { expect, test } from "./support/fixtures.ts";
import { button, dialog, field, goTo, title } from "./support/steps.ts";

test.use({ timezoneId: "America/Lima" });

const zone = (page: Page) => page.getByRole("button", { name: /^Time zone/ });
const asked = (page: Page, name: string) => new URL(page.url()).searchParams.get(name);

async function choose(page: Page, typed: string) {
  await zone(page).click();
  await dialog(page, "Time zone").getByRole("combobox").fill(typed);
  await page.keyboard.press("Enter");
  await expect(zone(page)).toBeFocused();
}

test("every page and tab obeys the chosen zone at once, and after a reload", async ({ page, deck }) => {
  const when = page.getByRole("table").locator("time").first();
  const other = await page.context().newPage();
  await deck.open("/connections", other);
  await deck.open("/audit");
  await expect(zone(page)).toHaveAccessibleName("Time zone: America/Lima");
  await expect(when).toContainText("GMT-5");

  await choose(page, "tokyo");
  const at = Date.parse((await when.getAttribute("datetime")) ?? "");
  await expect(when).toContainText(`${new Date(at + 9 * 3_600_000).toISOString().slice(11, 19)} GMT+9`);
  await expect(other.locator("time").first()).toHaveAttribute("title", /GMT\+9$/);
  await page.reload();
  await expect(when).toContainText("GMT+9");

  // Browsers list this one as Calcutta.
  await choose(page, "Kolkata");
  await expect(when).toContainText("GMT+5:30");
  const counted = page.waitForRequest(/histogram\?zone=Asia%2F(Calcutta|Kolkata)/);
  await goTo(page, "Tasks");
  expect((await (await counted).response())?.status()).toBe(200);
  await choose(page, "browser");
  await expect(zone(other)).toHaveAccessibleName("Time zone: America/Lima");

  await zone(page).click();
  await dialog(page, "Time zone").getByRole("combobox").fill("Atlantis");
  await page.keyboard.press("Enter");
  await expect(page.getByText("No zone has that name")).toBeVisible();

  await page.evaluate(() => localStorage.setItem("zone", "Mars/Olympus_Mons"));
  await page.reload();
  await expect(title(page)).toHaveText("Tasks");
  await expect(zone(page)).toHaveAccessibleName("Time zone: America/Lima");
});

test("a range is typed in the chosen zone, across a change of the clocks", async ({ page, deck }) => {
  const type = async (from: string, to: string) => {
    await field(page, "From").fill(from);
    await field(page, "To").fill(to);
    await button(page, "Apply").click();
  };
  const range = () => [asked(page, "from"), asked(page, "to")];
  await deck.open("/tasks");
  await choose(page, "berlin");

  await type("2026-03-29", "2026-03-29");
  await expect.poll(range).toEqual(["2026-03-28T23:00:00.000Z", "2026-03-29T22:00:00.000Z"]);
  await type("2026-10-25 02:15", "2026-10-25 02:45");
  await expect.poll(range).toEqual(["2026-10-25T00:15:00.000Z", "2026-10-25T01:45:00.000Z"]);
  await expect(field(page, "To")).toHaveValue("2026-10-25 02:45+01:00");

  await choose(page, "utc");
  await expect(field(page, "From")).toHaveValue("2026-10-25 00:15");
  await choose(page, "beijing");
  await type("25 Oct 2026, 08:15:00 GMT+8", "");
  await expect.poll(range).toEqual(["2026-10-25T00:15:00.000Z", null]);
  await type("2026-02-30", "");
  await expect(page.getByText("“2026-02-30” is not a time.")).toBeVisible();
  await type("2026-05-02", "2026-05-01 10:00");
  await expect(page.getByText("The range must end after it starts.")).toBeVisible();
  expect(asked(page, "from")).toBe("2026-10-25T00:15:00.000Z");
});

test.describe("at Selectel", () => {
  test.use({ providers: ["selectel"] });

  test("a maintenance window follows the zone", async ({ page, deck, sandbox }) => {
    await sandbox.command("selectel", "add_cluster", { name: "shop" });
    await deck.open(`/clusters/${(await deck.find("/clusters", "shop")).id}`);
    const window = page.getByRole("definition").filter({ hasText: "your time" }).first();
    const hour = Number((await window.innerText()).slice(0, 2));
    await choose(page, "GMT+9");
    await expect(window).toContainText(`(${String((hour + 9) % 24).padStart(2, "0")}:00 your time)`);
  });
});
