import { defineConfig } from "@playwright/test";
import tests from "./playwright.config.ts";

export default defineConfig(tests, {
  testMatch: "*.bench.ts",
  workers: 1,
  timeout: 30 * 60_000,
  outputDir: "test-results/bench",
  reportSlowTests: null,
  use: { screenshot: "off" },
});
