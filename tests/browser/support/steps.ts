import { expect, type Locator, type Page } from "@playwright/test";
import { PASSWORD } from "./deck.ts";

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const link = (scope: Scope, name: string) => scope.getByRole("link", { name, exact: true });
export const field = (scope: Scope, label: string) => scope.getByLabel(label, { exact: true });
export const dialog = (page: Page, name: string) => page.getByRole("dialog", { name, exact: true });
export const group = (scope: Scope, name: string) => scope.getByRole("group", { name, exact: true });
export const stages = (scope: Scope) => scope.getByRole("list", { name: "Stages" }).getByRole("listitem");
export const title = (page: Page) => page.getByRole("heading", { level: 1 });

/** The row that has a cell of exactly this text. */
export function row(page: Page, name: string): Locator {
  return page.getByRole("row").filter({ has: page.getByRole("cell", { name, exact: true }) });
}

export async function goTo(page: Page, section: string) {
  await link(page.getByRole("navigation", { name: "Main" }), section).click();
  await expect(title(page)).toHaveText(section);
}

export async function fromMenu(page: Page, subject: string, item: string) {
  await button(page, `More actions for ${subject}`).click();
  await link(page.locator(":popover-open"), item).click();
}

export async function signIn(scope: Scope, name: string, password = PASSWORD) {
  await field(scope, "Name").fill(name);
  await field(scope, "Password").fill(password);
  await button(scope, "Sign in").click();
}

/** Opens a one-time link and sets a password. `name` is for the first admin, who chooses one. */
export async function redeem(page: Page, url: string, name?: string) {
  await page.goto(url);
  if (name) await field(page, "Name").fill(name);
  await field(page, "Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(title(page)).toHaveText("Overview");
}

/** Presses Review, and returns the input that the form sent. */
export async function review(page: Page) {
  const [request] = await Promise.all([page.waitForRequest("**/plans"), button(page, "Review").click()]);
  return request.postDataJSON().input;
}

/** Applies the plan under review, waits for the provider to show the result, and closes the panel. */
export async function applyAndWait(page: Page, verb: string) {
  await button(page.getByRole("dialog"), verb).click();
  const progress = dialog(page, "Progress");
  await expect(progress.getByText("Done", { exact: true })).toBeVisible({ timeout: 60_000 });
  await button(progress, "Back to the page").click();
}

export async function keepPicture(page: Page, name: string) {
  const dir = process.env.QUARTERDECK_SCREENSHOTS;
  if (dir) await page.screenshot({ path: `${dir}/${name}.png`, caret: "initial" });
}
