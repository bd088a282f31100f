// Set QUARTERDECK_SCREENSHOTS to a directory to keep a picture of every stop of the tours.

import { Deck } from "./support/deck.ts";
import { expect, test } from "./support/fixtures.ts";
import { inspect, PHONE } from "./support/inspect.ts";
import { TOURS, tourOfPixie } from "./support/provider-tours.ts";
import { button, keepPicture, link, title } from "./support/steps.ts";
import { tour, tourOfTrouble } from "./support/tour.ts";

test.setTimeout(300_000);

test("every page and dialog is accessible, and fits a phone", async ({ page, demo, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  await tour(demo, (name) => inspect(page, name));
});

test("so is every sign of trouble", async ({ page, deck, sandbox, processes, web, expectedErrors }) => {
  expectedErrors.push(/status of 40[19]/, /net::ERR_/, /^TypeError: Failed to fetch\s+at \S+parts\.js/);
  await tourOfTrouble({ deck, sandbox, processes, web }, (name) => inspect(page, name));
});

for (const [provider, tours] of Object.entries(TOURS)) {
  test.describe(provider, () => {
    test.use({ providers: [provider], timezoneId: "Asia/Tokyo" });

    for (const [part, stroll] of Object.entries(tours)) {
      test(`so are its own forms and lists: ${part}`, async ({ page, deck, sandbox }) => {
        await stroll(deck, sandbox, (name) => inspect(page, `${part}-${name}`));
      });
    }
  });
}

test.describe("inside clusters", () => {
  test.use({ providers: ["selectel", "cloudfleet", "kubernetes"] });

  test("so are nodes, and Pixie's pages and forms", async ({ page, demo }) => {
    await tourOfPixie(demo, (name) => inspect(page, `pixie-${name}`));
  });
});

test("so is the page that says how to add a connection", async ({ page, processes }) => {
  const deck = await (await Deck.serve(page, processes, "")).enter();
  await deck.open("/");
  await expect(page.getByRole("heading", { level: 3 })).toHaveText([
    "OpenStack Magnum",
    "Selectel",
    "Cloudfleet",
    "Alibaba Cloud ACK",
    "Kubernetes",
  ]);
  await inspect(page, "unconnected");
});

test.describe("on a phone", () => {
  test.use({ viewport: PHONE, hasTouch: true });

  test("the menu leads to the pages, and the demo is marked as simulated", async ({ page, demo }) => {
    await demo.open("/");
    await button(page, "Menu").tap();
    await keepPicture(page, "phone-navigation");
    await link(page, "Tasks").tap();
    await expect(title(page)).toBeVisible();
    await expect(title(page)).toHaveText("Tasks");
    await expect(page.getByText("Simulated", { exact: true })).toBeInViewport();
  });
});
