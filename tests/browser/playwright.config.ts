import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = execSync("command -v chromium || command -v chromium-browser", { encoding: "utf8" }).trim();

export default defineConfig({
  testMatch: "*.spec.ts",
  fullyParallel: true,
  forbidOnly: true,
  retries: 0,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    actionTimeout: 20_000,
    locale: "en-GB",
    timezoneId: "UTC",
    viewport: { width: 1360, height: 850 },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium,
      // A name for loopback that browsers do not treat as a secure origin.
      args: ["--host-resolver-rules=MAP deck.test 127.0.0.1", "--no-proxy-server"],
    },
  },
});
