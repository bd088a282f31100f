// Run with `./dev bench horizon`. docs/performance.md has the method and the figures.

import { join } from "node:path";
import { type Browser, expect } from "@playwright/test";
import { atLeast, heading, judge } from "./support/bench/figures.ts";
import { CLUSTER_LINKS, type Site, timeFirstRows } from "./support/bench/first-row.ts";
import { LABS, labPython, MagnumLab } from "./support/bench/magnum-lab.ts";
import { test as base, type Rig } from "./support/bench/rig.ts";
import { Server } from "./support/bench/server.ts";
import { setting } from "./support/bench/settings.ts";
import { freePort } from "./support/relay.ts";

const [CLUSTERS, RUNS] = [setting("clusters", 200), setting("runs", 9)];
const GOALS = { empty: 5, warm: 4 };
const NAMES = Array.from({ length: CLUSTERS }, (_, n) => `cluster-${n}`);

const test = base.extend<{ lab: MagnumLab }>({
  lab: async ({ rig }, use) => {
    const lab = await MagnumLab.start(rig.newDir());
    await use(lab);
    await lab.stop();
  },
});

test("the first row comes sooner than Horizon's", async ({ browser, rig, lab }) => {
  heading(`${CLUSTERS} clusters in the Magnum lab`);
  await lab.fill(NAMES);
  const sites = await Promise.all([quarterdeck(rig, lab), horizon(rig, lab, browser)]);
  const medians = await timeFirstRows(browser, sites, RUNS);
  for (const cache of ["empty", "warm"] as const) {
    const [ours, theirs] = medians[cache];
    judge(`Faster than Horizon, ${cache} cache`, Number(theirs) / Number(ours), "x", atLeast(GOALS[cache]));
  }
});

async function quarterdeck(rig: Rig, lab: MagnumLab): Promise<Site> {
  // It finishes reading before anything is timed, and then rests, or its sync would slow Horizon's Magnum.
  const config = `[connections.lab]
provider = "magnum"
clouds_yaml = ${JSON.stringify(join(lab.dir, "clouds.yaml"))}
cloud = "lab-password"
refresh = "1h"`;
  const server = await Server.prepare(rig, rig.newDir(), config);
  const launched = Date.now();
  await server.start({ budget: 1000 });
  await server.listedSince(launched, CLUSTERS);
  await server.readInDepth();
  const [url, session] = [`${server.url}/clusters`, await server.signIn()];
  return { name: "Quarterdeck", url, session, links: CLUSTER_LINKS, clusters: NAMES };
}

async function horizon(rig: Rig, lab: MagnumLab, browser: Browser): Promise<Site> {
  const args = [".", "--keystone", lab.settings.keystone, "--port", `${await freePort()}`];
  const program = rig.launch(rig.newDir(), labPython(), "-B", join(LABS, "horizon/serve.py"), ...args);
  const url = `${await program.printed(/(?<=Horizon is at )\S+(?=\n)/)}/project/clusters/`;
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByLabel("User Name").fill("demo");
  await page.locator("#id_password").fill(lab.settings.passwords.demo);
  await page.getByRole("button", { name: "Sign In" }).click();
  await expect(page.getByText(`Used ${CLUSTERS} of`)).toBeVisible({ timeout: 60_000 });
  // A worker's first page is slow, so each gets some before anything is timed.
  for (const address of [url, new URL("/api/container_infra/clusters/", url).href]) {
    const headers = { "x-requested-with": "XMLHttpRequest" };
    const replies = Array.from({ length: 15 }, () =>
      page.request.get(address, { headers, timeout: 120_000 }),
    );
    for (const reply of await Promise.all(replies)) await expect(reply).toBeOK();
  }
  const session = await page.context().storageState();
  await page.close();
  return { name: "Horizon", url, session, links: 'tbody a[href*="Magnum::Cluster"]', clusters: NAMES };
}
