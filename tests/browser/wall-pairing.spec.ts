import { expect } from "@playwright/test";
import { button, dialog, field, fromMenu, goTo, keepPicture, link, row, title } from "./support/steps.ts";
import { code, faults, linkFor, pair, says, test, tiles, WELL } from "./support/wall.ts";

test("a screen is paired, changed and revoked without being touched", async ({
  page,
  deck,
  web,
  kiosk,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 422/);
  await deck.open("/wall", kiosk);
  const shown = await code(kiosk).innerText();
  await keepPicture(kiosk, "wall-pairing");
  await kiosk.reload();
  await expect(code(kiosk)).toHaveText(shown);

  await deck.open("/screens");
  await link(page, "Pair a screen").click();
  await field(page, "Code").fill("BBBB-BBBB");
  await field(page, "Name").fill("Hall");
  await button(page, "Pair").click();
  await expect(field(page, "Code")).toHaveAccessibleDescription(/No screen is showing this code/);
  await field(page, "Code").fill(shown.toLowerCase());
  await button(page, "Pair").click();
  await says(kiosk, WELL);
  await expect(tiles(kiosk)).toHaveText([/web\s*Ready/]);
  await expect(row(page, "Hall")).toContainText("Online");

  await link(row(page, "Hall"), "Edit").click();
  await field(page, "Name").fill("Lobby");
  await field(page, "Hide names").check();
  await button(page, "Save").click();
  await expect(tiles(kiosk)).toHaveText([new RegExp(`Cluster ${web.cluster.id.slice(-4)}`)]);
  await expect(kiosk.locator("footer")).toContainText("Lobby");

  await fromMenu(page, "Lobby", "Revoke");
  await button(dialog(page, "Revoke Lobby?"), "Revoke").click();
  await says(kiosk, "This screen is no longer paired", 10_000);
  await expect(tiles(kiosk)).toHaveCount(0);
  await expect(code(kiosk)).not.toHaveText(shown);
});

test("a link needs no cookies, and its secret is in no address that is sent", async ({
  page,
  deck,
  web: _,
  kiosk,
}) => {
  await deck.open("/screens");
  await link(page, "Make a link").click();
  await field(page, "Name").fill("Kiosk");
  await button(page, "Make the link").click();
  const url = await page.getByRole("dialog").locator("code").innerText();
  const addresses: string[] = [];
  kiosk.on("request", (request) => addresses.push(request.url().split("#")[0] ?? ""));
  await kiosk.goto(url);
  await says(kiosk, WELL);
  expect(await kiosk.context().cookies()).toEqual([]);
  expect(addresses.join()).not.toContain(new URL(url).hash.slice(1));

  await deck.api("DELETE", `/screens/${(await deck.find("/screens", "Kiosk")).id}`);
  await says(kiosk, "This wall cannot be shown", 10_000);
  await kiosk.goto(await linkFor(deck));
  await says(kiosk, WELL);
});

test("a screen's credential is refused on every other route", async ({ deck, web, kiosk }) => {
  await pair(deck, kiosk);
  await says(kiosk, WELL);
  const paths: Record<string, Record<string, { security?: unknown }>> = (
    await deck.api("GET", "/openapi.json")
  ).paths;
  const calls = Object.entries(paths).flatMap(([path, methods]) => {
    const closed = Object.keys(methods).filter((method) => !methods[method]?.security);
    return closed.map((method) => ({
      method: method.toUpperCase(),
      path: path.replace(/{\w+}/, web.cluster.id),
    }));
  });
  calls.push({ method: "GET", path: "/metrics" });
  expect(calls.length).toBeGreaterThan(50);
  const bearer = { authorization: `Bearer ${new URL(await linkFor(deck)).hash.slice(1)}` };
  for (const credential of [{}, bearer]) {
    const admitted = await kiosk.evaluate(
      async ({ calls, credential }) => {
        const headers = { "content-type": "application/json", ...credential };
        const replies = await Promise.all(calls.map(({ method, path }) => fetch(path, { method, headers })));
        return replies.filter((reply) => reply.status !== 401).map((reply) => new URL(reply.url).pathname);
      },
      { calls, credential },
    );
    expect(admitted).toEqual(["/api/v1/wall"]);
  }
  await deck.open("/", kiosk);
  await expect(button(kiosk, "Sign in")).toBeVisible();
});

test("a signed-in person opens the wall, and the demo links to one", async ({
  page,
  demo,
  processes,
  kiosk,
}) => {
  await demo.open("/");
  await link(page, "Wall").click();
  await expect(title(page)).toContainText("attention");
  await expect(page.locator("footer")).toContainText("Simulated · Signed in");
  await demo.open("/wall?label=env=nowhere");
  await says(page, "Nothing to show");

  await kiosk.goto(await processes.printed(/http\S+\/wall#\S+(?=\s)/));
  await expect(kiosk.locator("footer")).toContainText("Demo wall");
});

test("a screen on which an admin is signed in is blanked too", async ({
  page,
  deck,
  web: _,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 401/);
  await deck.open("/wall");
  await link(page, "pair this screen").click();
  const request = { name: "Lobby", code: await code(page).innerText(), scope: { hide_names: true } };
  const { screen } = await deck.api("POST", "/screens", request);
  await says(page, WELL);
  await deck.open("/wall");
  await expect(tiles(page)).toHaveText([/^Cluster /]);
  await deck.api("DELETE", `/screens/${screen.id}`);
  await says(page, "This screen is no longer paired");
  await page.reload();
  await expect(code(page)).toBeVisible();

  await deck.open("/");
  await link(page, "Wall").click();
  await expect(tiles(page)).toHaveText([/^web/]);
  await deck.api("DELETE", "/session");
  await says(page, "You are signed out");
});

test("support acknowledges a fault, and the wall shows the note as text", async ({
  page,
  deck,
  sandbox,
  kiosk,
}) => {
  await sandbox.magnum("add_cluster", { name: "sick-db" });
  await kiosk.goto(await linkFor(deck));
  await says(kiosk, "1 fault needs attention");
  await deck.become("support");
  await deck.open("/");
  await goTo(page, "Faults");
  await link(page, "Acknowledge").click();
  await field(page, "Note").fill("<b>Disk</b> on order");
  await field(page, "How long").selectOption("For 4 hours");
  await button(page, "Acknowledge").click();
  await says(kiosk, "No new faults");
  await expect(faults(kiosk)).toHaveText([
    /sick-db.*Degraded.*Known · support · [34]h left\s*<b>Disk<\/b> on order/,
  ]);
  await keepPicture(kiosk, "wall-acknowledged");

  await link(page, "Edit").click();
  await field(page, "Note").fill("Disk has come");
  await button(page, "Acknowledge").click();
  await expect(faults(kiosk)).toHaveText([/[34]h left\s*Disk has come/]);

  await link(page, "Withdraw").click();
  await button(page, "Withdraw").click();
  await says(kiosk, "1 fault needs attention");
});

test("an operator labels clusters in bulk, and lists and walls follow", async ({ page, demo, kiosk }) => {
  await kiosk.goto(await linkFor(demo, demo.url, { labels: ["team=web"] }));
  await says(kiosk, "Nothing to show");
  await keepPicture(kiosk, "wall-empty");
  await demo.open("/clusters");
  await page
    .getByRole("checkbox", { name: /^Select / })
    .first()
    .check();
  await button(page, "Select all 60").click();
  await expect(page.getByRole("region", { name: "Selection" })).toContainText("60 clusters selected");
  await page
    .getByRole("checkbox", { name: /^Select / })
    .first()
    .uncheck();
  await link(page, "Change labels").click();
  await field(page, "Set").fill("team = web\r\n\r\ntier=1");
  await button(page, "Change labels").click();
  await expect(page.getByRole("region", { name: "Selection" })).toBeHidden();
  await expect(kiosk.getByText("59 clusters")).toBeVisible();

  await field(page, "Label").selectOption("team=web");
  await expect(page.getByText("1–50 of 59")).toBeVisible();
  await page.getByRole("table").getByRole("link").first().click();
  await link(page, "Change labels").click();
  await field(page, "Remove").fill("env");
  await button(page, "Change labels").click();
  await expect(page.getByRole("dialog")).toContainText("Nothing changed");
  await field(page, "Remove").fill("team");
  await button(page, "Change labels").click();
  await expect(kiosk.getByText("58 clusters")).toBeVisible();
  await expect(link(page, "tier=1")).toBeVisible();
  await expect(link(page, "team=web")).toBeHidden();
});
