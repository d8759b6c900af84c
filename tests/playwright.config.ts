import { defineConfig } from "@playwright/test";

const port = Number(process.env.PORT ?? 8471);
const baseURL = `http://127.0.0.1:${port}/joblens/`;
const xtask = process.env.XTASK ? `"${process.env.XTASK}"` : "cargo xtask";
const server = { command: `${xtask} serve --no-build --port ${port}`, url: baseURL };

/** The earlier commit that `cargo xtask bench --against` has built. */
const folder = process.env.BASELINE;
export const baseline = folder ? { folder, url: `http://127.0.0.1:${port + 1}/` } : undefined;
const baselineServer = baseline && { command: `target/release/joblens serve --site dist --port ${port + 1}`, cwd: folder, url: baseline.url };

export default defineConfig({
  outputDir: "../test-results",
  testMatch: process.env.BENCH ? "bench/*.bench.ts" : "*.spec.ts",
  reporter: "list",
  workers: 1,
  timeout: process.env.BENCH ? 3_600_000 : 120_000,
  expect: { timeout: 30_000 },
  use: { baseURL, actionTimeout: 20_000, launchOptions: { executablePath: process.env.CHROMIUM } },
  webServer: baselineServer ? [server, baselineServer] : server,
});
