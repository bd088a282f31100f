import { rmSync } from "node:fs";
import { join } from "node:path";
import { Deck, PASSWORD } from "./support/deck.ts";
import { expect, test } from "./support/fixtures.ts";
import { button, dialog, field, fromMenu, goTo, link, redeem, row, signIn, title } from "./support/steps.ts";

test("a deep link survives signing in, and a wrong password", async ({ page, context, deck }) => {
  await context.clearCookies();
  await deck.open("/clusters?q=web&sort=size");
  await signIn(page, "admin", "not the password");
  await expect(page.getByRole("alert")).toContainText("The name or the password is wrong.");
  await signIn(page, "admin");
  await expect(page.getByRole("searchbox")).toHaveValue("web");
  await expect(page).toHaveURL(`${deck.url}/clusters?q=web&sort=size`);
});

test("a session that ends in a form loses neither page nor draft", async ({
  page,
  deck,
  web,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 401/);
  await deck.open(`/fleets/${web.gpu.id}?do=fleet.scale&on=${web.gpu.id}`);
  await field(page, "Nodes").fill("6");
  await deck.api("DELETE", "/session");
  const ended = dialog(page, "Your session has ended");
  await expect(ended).toBeVisible();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await signIn(ended, "admin");
  await expect(ended).toHaveCount(0);

  await expect(field(page, "Nodes")).toHaveValue("6");
  await button(page, "Review").click();
  await expect(page.getByRole("heading", { name: "Scale gpu from 3 to 6" })).toBeVisible();
});

test("another person does not inherit the draft", async ({ page, deck, web, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  await deck.become("operator");
  await deck.open(`/fleets/${web.gpu.id}?do=fleet.scale&on=${web.gpu.id}`);
  await field(page, "Nodes").fill("6");
  await deck.api("DELETE", "/session");
  await signIn(dialog(page, "Your session has ended"), "admin");
  await expect(field(page, "Nodes")).toHaveValue("3");
});

test("a viewer sees each action, and why it is not theirs", async ({ page, deck, web, expectedErrors }) => {
  expectedErrors.push(/status of 403/);
  await deck.become("viewer");
  await deck.open(`/clusters/${web.cluster.id}`);
  await expect(button(page, "Upgrade")).toBeDisabled();
  await button(page, "Upgrade").press("Enter");
  await expect(page.getByRole("note")).toHaveText(/operator role/);
  await button(page, "More actions for web").click();
  await expect(page.getByRole("button", { name: /Delete cluster.*operator role/ })).toBeDisabled();
  await expect(link(page, "People")).toHaveCount(0);
  await deck.open("/audit");
  await expect(page.getByText("Not allowed")).toBeVisible();
});

test("an operator changes clusters, but takes no kubeconfig", async ({ page, deck, web }) => {
  await deck.become("operator");
  await deck.open(`/clusters/${web.cluster.id}`);
  await expect(link(page, "Upgrade")).toBeVisible();
  await expect(button(page, "Kubeconfig")).toHaveAccessibleDescription(/admin role/);
});

test("an invitation works once, for the connections that it names", async ({
  page,
  context,
  deck,
  web,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 401 .*session\/link/, /status of 404/);
  await deck.open("/people");
  await link(page, "Invite a person").click();
  await field(page, "Name").fill("staging operator");
  await field(page, "Role").selectOption("Operator");
  await field(page, "All connections, now and later").uncheck();
  await field(page, "staging").check();
  await button(page, "Invite").click();
  const url = await page.getByRole("dialog").getByRole("code").innerText();
  await button(page, "Done").click();
  await expect(row(page, "staging operator")).toContainText("Link not used");

  await page.goto("about:blank");
  await context.clearCookies();
  await redeem(page, url);
  await goTo(page, "Connections");
  await expect(page.getByRole("heading", { level: 2 })).toHaveText(["staging", "Add a connection"]);
  await deck.open(`/clusters/${web.cluster.id}`);
  await expect(page.getByText("Not found")).toBeVisible();
  await page.goto(url);
  await expect(title(page)).toHaveText("This link cannot be used");
});

test("an admin changes, resets and removes a person", async ({ page, deck }) => {
  await deck.api("POST", "/people", { name: "helpdesk", role: "viewer" });
  await deck.open("/people");
  await fromMenu(page, "helpdesk", "Change access");
  await expect(page.getByRole("dialog")).toContainText("their tokens and invitations are revoked");
  await field(page, "Role").selectOption("Support");
  await button(page, "Change access").click();
  await expect(row(page, "helpdesk")).toContainText("Support");

  await fromMenu(page, "helpdesk", "Reset password");
  await button(page, "Reset password").click();
  await expect(page.getByRole("code")).toContainText("/welcome#");
  await button(page, "Done").click();

  await fromMenu(page, "helpdesk", "Remove");
  await button(page, "Remove").click();
  await expect(page.getByText("1 in all")).toBeVisible();
});

test("a token is shown once, and works until it is revoked", async ({ page, context, deck }) => {
  await context.grantPermissions(["clipboard-read"]);
  await deck.open("/tokens");
  await link(page, "Create a token").click();
  await field(page, "Name").fill("pipeline");
  await button(page, "Create token").click();
  await button(page, "Copy the token").click();
  const secret = await page.evaluate(() => navigator.clipboard.readText());
  await button(page, "Done").click();
  const status = async () =>
    (await fetch(`${deck.url}/api/v1/clusters`, { headers: { authorization: `Bearer ${secret}` } })).status;
  expect(await status()).toBe(200);
  expect(await page.content()).not.toContain(secret);

  await link(row(page, "pipeline"), "Revoke").click();
  await button(page, "Revoke").click();
  await expect(page.getByText("No tokens yet")).toBeVisible();
  expect(await status()).toBe(401);
});

test("a person changes their password", async ({ page, deck, expectedErrors }) => {
  expectedErrors.push(/status of 422/, /status of 401/);
  await deck.open("/account");
  await field(page, "Current password").fill("not the password");
  await field(page, "New password").fill(`${PASSWORD}, again`);
  await button(page, "Change password").click();
  await expect(field(page, "Current password")).toHaveAccessibleDescription("This is not your password.");
  await field(page, "Current password").fill(PASSWORD);
  await button(page, "Change password").click();
  await expect(page.getByText("Your password is changed")).toBeVisible();
  await button(page, "Sign out").click();
  await signIn(page, "admin", `${PASSWORD}, again`);
  await expect(title(page)).toHaveText("Overview");
});

test("with no connection, the first page says how to add one", async ({ page, processes }) => {
  await redeem(page, (await Deck.serve(page, processes, "")).link, "admin");
  await expect(page.getByRole("region", { name: "Add your first connection" })).toContainText(
    /quarterdeck init.*\[connections\./s,
  );
});

test("a server started from the environment says so", async ({ page, processes, sandbox }) => {
  await sandbox.magnum("add_cluster", { name: "web" });
  rmSync(join(processes.dir, "quarterdeck.toml"));
  Object.assign(processes.env, {
    OS_CLOUD: "science",
    OS_CLIENT_CONFIG_FILE: join(processes.dir, "clouds.yaml"),
  });
  processes.start("serve", "--listen", "127.0.0.1:0");
  const deck = await (await Deck.started(page, processes)).enter();
  const { notice } = await deck.api("GET", "/session");
  await deck.open("/clusters");
  await expect(page.getByText(notice)).toBeVisible();
  await expect(button(page, "Create cluster")).toHaveAccessibleDescription(/read-only/);
});
