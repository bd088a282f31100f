// Pixie's Vizier, against a real kube-apiserver, with kubectl as the witness and as the operator.

import type { Page } from "@playwright/test";
import { Deck } from "./support/deck.ts";
import { test as base, expect } from "./support/fixtures.ts";
import { KubeLab } from "./support/kube-lab.ts";
import { button, dialog, field, fromMenu, goTo, keepPicture, link, review, row } from "./support/steps.ts";

const KEY = "px-dep-0c6f3c1e-typed-in-the-browser";

const test = base.extend<{ lab: KubeLab }>({
  lab: async ({ processes }, use) => {
    const lab = await KubeLab.start(processes.dir);
    await use(lab);
    await lab.stop();
  },
});

test.setTimeout(240_000);

async function finish(page: Page) {
  const progress = dialog(page, "Progress");
  await expect(progress.getByText("Done", { exact: true })).toBeVisible({ timeout: 60_000 });
  await button(progress, "Back to the page").click();
}

test("a Vizier's whole life", async ({ page, processes, lab }) => {
  await lab.installOperator();
  const deck = await (await Deck.serve(page, processes, lab.connection("onprem", "admin"))).enter();
  const vizier = () => lab.get("-n pl vizier pixie");
  const own = { "vizier-name": "pixie" };

  await test.step("the cluster has its nodes", async () => {
    await deck.open("/clusters");
    await link(page, "admin@lab").click();
    await link(page, "Nodes").click();
    await expect(page.getByRole("row", { name: /small-3/ })).toContainText(
      /Ready.*v1\.34\.3.*2 CPU, 3\.8 GiB.*arm64/,
    );
    await expect(page.getByRole("row", { name: /general-4/ })).toContainText("Not ready");
    await keepPicture(page, "lab-nodes");
  });

  await test.step("install", async () => {
    await link(page, "Pixie").click();
    await expect(page.getByRole("region", { name: "What Pixie needs" })).toContainText(
      /operator is running.*Too small.*small-3/,
    );
    await link(page, "Install Pixie").click();
    await field(page, "Deploy key").fill(KEY);
    await field(page, "Memory limit").fill("2GB");
    await button(page, "Review").click();
    await expect(page.getByText("Must be a quantity such as 2Gi")).toBeVisible();
    await field(page, "Memory limit").fill("2Gi");
    await button(page, "Review").click();
    await expect(page.getByText("Creates the namespace pl.")).toBeVisible();
    await expect(page.getByRole("dialog")).not.toContainText(KEY);
    expect(await lab.get("namespace pl")).toBeNull();
    await button(page.getByRole("dialog"), "Install Pixie").click();

    const spec = {
      cloudAddr: "getcosmic.ai:443",
      customDeployKeySecret: "pixie-deploy-key",
      pemMemoryLimit: "2Gi",
    };
    await expect.poll(async () => (await vizier())?.spec, { timeout: 60_000 }).toEqual(spec);
    expect(atob((await lab.get("-n pl secret pixie-deploy-key")).data["deploy-key"])).toBe(KEY);
    await expect(page.getByText("Done", { exact: true })).toHaveCount(0);
    await lab.setSpec({ version: "0.14.15", pod: { labels: own, annotations: own } });
    await lab.setStatus({
      version: "0.14.15",
      reconciliationPhase: "Ready",
      vizierPhase: "Healthy",
      checksum: "MQ==",
    });
    await finish(page);
    await expect(row(page, "pl/pixie")).toContainText(/Healthy.*Ready.*0\.14\.15/);
  });

  await test.step("edit, while the operator edits too", async () => {
    await link(row(page, "pl/pixie"), "Edit").click();
    await expect(page.getByText("Only the first deploy reads this.").first()).toBeVisible();
    await field(page, "Memory limit").fill("3Gi");
    await keepPicture(page, "lab-edit");
    await lab.setSpec({ useEtcdOperator: true, version: "0.14.16" });
    expect(await review(page)).toEqual({ spec: { pemMemoryLimit: "3Gi" } });
    await button(page, "Apply the changes").click();
    const spec = { pemMemoryLimit: "3Gi", useEtcdOperator: true, version: "0.14.16", pod: { labels: own } };
    await expect.poll(async () => (await vizier()).spec).toMatchObject(spec);
    await lab.setStatus({ version: "0.14.16", checksum: "Mg==" });
    await finish(page);
  });

  await test.step("it is degraded, everywhere", async () => {
    await lab.setStatus({ vizierPhase: "Degraded", vizierReason: "PEMsHighFailureRate" });
    await expect(row(page, "pl/pixie")).toContainText("Degraded");
    await expect(page.getByText("raise the memory limit (pemMemoryLimit)")).toBeVisible();
    await goTo(page, "Viziers");
    await expect(row(page, "admin@lab")).toContainText(/Degraded.*keep crashing.*raise the memory limit/);
    await goTo(page, "Tasks");
    await expect(link(page, "Vizier pixie became Degraded")).toBeVisible();
    await deck.open("/wall?as=person");
    await expect(page.getByText("admin@lab: Pixie").first()).toBeVisible();
    await keepPicture(page, "lab-wall");
    await deck.open("/");
    await link(page.getByRole("region", { name: "Needs attention" }), "Pixie in admin@lab").click();
  });

  await test.step("delete", async () => {
    await fromMenu(page, "pixie", "Delete Vizier");
    await field(page, "Type pixie to confirm").fill("pixie");
    expect(await vizier()).not.toBeNull();
    await button(page.getByRole("dialog"), "Delete Vizier").click();
    await finish(page);
    await expect(page.getByText("Pixie is not installed")).toBeVisible();
    expect([await vizier(), await lab.get("-n pl secret pixie-deploy-key")]).toEqual([null, null]);
    expect(processes.log).not.toContain(KEY);
  });
});

test("a missing CRD, a read-only user and a dead API server each get their own message", async ({
  page,
  processes,
  lab,
}) => {
  const deck = await (await Deck.serve(page, processes, lab.connection("reader", "readonly"))).enter();
  await deck.open(`/clusters/${(await deck.find("/clusters", "readonly@lab")).id}/vizier`);
  const needs = page.getByRole("region", { name: "What Pixie needs" });

  await expect(needs).toContainText("Pixie's CRD, viziers.px.dev, is not installed");
  await expect(page.getByRole("region", { name: "Install the operator" })).toContainText(
    "helm repo add pixie-operator",
  );
  await expect(button(page, "Install Pixie")).toBeDisabled();
  await keepPicture(page, "lab-no-crd");

  await lab.installOperator();
  await expect(needs).toContainText("this connection's credential has no permission to: create viziers");
  await expect(button(page, "Install Pixie")).toBeDisabled();
  await keepPicture(page, "lab-read-only");

  await lab.stop();
  await expect(page.getByText("This cannot be read at present")).toBeVisible();
  await expect(needs).toHaveCount(0);
  const why = page.getByRole("paragraph").filter({ hasText: /The Kubernetes API at \S+ cannot be reached/ });
  await expect(why).toHaveCount(1);
  await keepPicture(page, "lab-dead");
});
