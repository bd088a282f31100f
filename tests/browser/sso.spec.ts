import type { Page } from "@playwright/test";
import { Deck } from "./support/deck.ts";
import { test as base, expect } from "./support/fixtures.ts";
import { inspect } from "./support/inspect.ts";
import { Issuer } from "./support/issuer.ts";
import { applyAndWait, button, dialog, field, fromMenu, goTo, link, row, title } from "./support/steps.ts";

const test = base.extend<{ issuer: Issuer }>({
  providers: ["magnum", "selectel"],
  issuer: async ({ expectedErrors }, use) => {
    expectedErrors.push(/status of 401/);
    const issuer = await Issuer.start();
    await use(issuer);
    issuer.stop();
  },
  // Nobody is signed in, and there is no local account.
  deck: async ({ page, processes, sandbox, issuer }, use) => {
    await sandbox.magnum("add_cluster", { name: "web" });
    await sandbox.command("selectel", "add_cluster", { name: "till" });
    const sso = `
      [sso]
      issuer = "${issuer.url}"
      client_id = "quarterdeck"
      client_secret = "${issuer.secret}"
      label = "Example ID"
      ask_consent = true
      recheck = "1s"
      [sso.groups]
      owners = "admin"
      science-ops = { science = "operator" }
      shop-readers = { shop = "viewer" }`;
    const deck = await Deck.serve(page, processes, sandbox.connections + sso);
    issuer.admit(deck.url);
    await use(deck);
    expect(processes.log).not.toContain(issuer.secret);
  },
});

async function signOn(page: Page, login: string) {
  await link(page, "Continue with Example ID").click();
  await field(page, "Login").fill(login);
  await button(page, "Log in").click();
}

async function arriveAs(deck: Deck, login: string, path: string) {
  await deck.page.goto("about:blank");
  await deck.page.context().clearCookies();
  await deck.open(path);
  await signOn(deck.page, login);
}

test("two groups give roles on different connections", async ({ page, deck, issuer, sandbox }) => {
  issuer.groups.set("scientist", ["science-ops"]).set("clerk", ["shop-readers", "canteen"]);
  issuer.groups.set("both", ["science-ops", "shop-readers"]).set("visitor", ["canteen"]);

  await arriveAs(deck, "scientist", "/clusters?sort=version");
  await expect(row(page, "web")).toBeVisible();
  expect(page.url()).toBe(`${deck.url}/clusters?sort=version`);
  await expect(page.getByText("1 in all")).toBeVisible();
  const web = await deck.find("/clusters", "web");

  await arriveAs(deck, "clerk", "/clusters");
  await expect(row(page, "till")).toBeVisible();
  await expect(page.getByText("1 in all")).toBeVisible();
  expect((await page.request.get(`${deck.url}/api/v1/clusters/${web.id}`)).status()).toBe(404);

  await arriveAs(deck, "both", "/clusters");
  await link(page, "till").click();
  await button(page, "Upgrade").click({ force: true });
  await expect(page.getByRole("note")).toHaveText("It takes the operator role on shop to make changes.");
  await deck.open(`/clusters/${web.id}`);
  await link(row(page, "default-worker"), "Scale").click();
  await field(page, "Nodes").fill("2");
  await button(page, "Review").click();
  await applyAndWait(page, "Scale");
  expect(await sandbox.writes()).toHaveLength(1);
  await deck.open("/account");
  await expect(page.getByText("Operator on science")).toBeVisible();
  await expect(field(page, "New password")).toHaveCount(0);

  await arriveAs(deck, "visitor", "/tasks");
  await expect(page.getByRole("alert").first()).toContainText("None of your groups has a role");
  await inspect(page, "sso-refused");
  expect((await page.request.get(`${deck.url}/api/v1/clusters`)).status()).toBe(401);
});

test("a group that is lost at the provider ends the session, and an admin sees what was taken", async ({
  page,
  deck,
  issuer,
}) => {
  issuer.groups.set("leaver", ["owners"]).set("keeper", ["owners"]);
  await arriveAs(deck, "leaver", "/");
  await expect(title(page)).toHaveText("Overview");
  const web = await deck.find("/clusters", "web");
  const taken = await page.request.post(`${deck.url}/api/v1/clusters/${web.id}/kubeconfig`, {
    headers: { origin: deck.url },
    data: {},
  });
  expect(taken.ok()).toBe(true);

  issuer.groups.set("leaver", ["shop-readers"]);
  const ended = dialog(page, "Your session has ended");
  await expect(ended).toBeVisible();
  // The provider still knows this browser.
  await link(ended, "Continue with Example ID").click();
  await expect(ended).toHaveCount(0);
  await goTo(page, "Clusters");
  await expect(row(page, "till")).toBeVisible();
  await expect(row(page, "web")).toHaveCount(0);

  await arriveAs(deck, "keeper", "/people");
  await fromMenu(page, "leaver", "Remove");
  await button(page.getByRole("dialog"), "Remove").click();
  await expect(page.getByRole("table", { name: "Kubeconfigs" })).toContainText("web");
  await inspect(page, "sso-departure");
  await button(page, "Done").click();
  await expect(row(page, "leaver")).toContainText("Removed");
  await inspect(page, "sso-people");

  issuer.groups.delete("keeper");
  await expect(ended).toBeVisible();
  await arriveAs(deck, "leaver", "/");
  await expect(page.getByRole("alert").first()).toContainText("An admin has removed your account.");
});
