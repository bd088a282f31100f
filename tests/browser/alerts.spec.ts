import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { Deck } from "./support/deck.ts";
import { expect, test } from "./support/fixtures.ts";
import { inspect } from "./support/inspect.ts";
import { button, goTo, link } from "./support/steps.ts";

test("an admin's test, and an alert, pass the Standard Webhooks library's check", async ({
  page,
  processes,
  sandbox,
}) => {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const verified: unknown[] = [];
  const receiver = createServer(async (request, reply) => {
    if (request.url === "/its-secret") return reply.writeHead(404).end();
    verified.push(new Webhook(secret).verify(await text(request), request.headers as Record<string, string>));
    reply.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await sandbox.magnum("add_cluster", { name: "web" });
  const connections = sandbox.connections.replace("[connections.science]", "$&\nrequire_approval = true");
  const webhooks = `
    [webhooks.pager]
    url = "${url}/pager"
    secret = "${secret}"
    kinds = ["approval_waiting"]
    [webhooks.chat]
    url = "${url}/its-secret"
    format = "slack"`;
  const deck = await (await Deck.serve(page, processes, connections + webhooks)).enter();

  await deck.open("/");
  await goTo(page, "Alerts");
  for (const [name, outcome] of [
    ["pager", "The webhook took it"],
    ["chat", "It answered 404 Not Found."],
  ] as const) {
    await link(
      page.getByRole("table", { name: "Webhooks" }).getByRole("row").filter({ hasText: name }),
      "Send a test",
    ).click();
    await button(page, "Send").click();
    await expect(page.getByRole("dialog")).toContainText(outcome);
    await button(page, "Done").click();
  }
  const task = await deck.scale(await deck.find("/fleets", "default-worker"), 2);
  await expect
    .poll(() => verified)
    .toMatchObject([{ kind: "test" }, { kind: "approval_waiting", url: `${deck.url}/tasks/${task}` }]);
  await expect(page.getByRole("table", { name: "Messages" })).toContainText("waits for approval");
  await inspect(page, "alerts");
  expect(processes.log).not.toContain("its-secret");
  receiver.close().closeAllConnections();
});
