import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { differences, downloadJson, expect, openTab, test } from "../helpers.js";
import { folder, made, writeTrace } from "./inputs.js";
import { clis, inPage, pages, python, race } from "./measure.js";

const traces = () =>
  made("traces", (path) => {
    mkdirSync(path);
    for (let rank = 0; rank < 8; rank++) writeTrace(join(path, `rank${rank}.json`), rank);
  });

test("1 GB of Kineto traces, to the breakdown", async ({ page }) => {
  const path = traces();
  const { HolisticTraceAnalysis: peer, CLI: cli } = await race("1 GB of traces", [path], {
    HolisticTraceAnalysis: () => python([join(import.meta.dirname, "breakdown.py"), path], folder),
    ...clis(path),
    ...pages(page, path),
  });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(cli.output))).toEqual([]);
  // Rank 5 is always last, but costs 0.4% of the time, which is too little for a straggler.
  expect(report.timeline).toMatchObject({ events: 4_000_808, stragglers: [] });
  expect(report.timeline.ranks[5].times_last).toBe(1000);
  for (const [rank, theirs] of JSON.parse(peer.output.trim().split("\n").at(-1)!).entries()) {
    const ours = report.timeline.ranks[rank];
    expect([ours.idle_us, ours.compute_us, ours.non_compute_us]).toEqual([theirs["idle_time(us)"], theirs["compute_time(us)"], theirs["non_compute_time(us)"]]);
  }
});

test("panning 4 million events", async ({ page }) => {
  await inPage(page, traces());
  const tab = await openTab(page, "Timeline");
  await tab.locator(".surface").focus();
  for (let rank = 0; rank < 8; rank++) {
    for (let row = 0; row < (rank ? 6 : 1); row++) await page.keyboard.press("ArrowDown");
    await page.waitForTimeout(300);
    await page.keyboard.press("Enter");
    await expect(tab.locator("canvas")).toHaveAccessibleName(new RegExp(`${13 + 5 * rank} rows`));
  }
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  const busy = async () => (await devtools.send("Performance.getMetrics")).metrics.find((metric) => metric.name === "ScriptDuration")!.value;
  for (const zooms of [3, 8, 8]) {
    for (let zoom = 0; zoom < zooms; zoom++) await page.keyboard.press("w");
    const before = await busy();
    for (let frame = 0; frame < 60; frame++) {
      await page.keyboard.press(frame % 8 < 4 ? "d" : "a");
      await page.waitForTimeout(40);
    }
    console.log(`${await tab.locator("canvas").getAttribute("aria-label")}: ${((1000 * ((await busy()) - before)) / 60).toFixed(1)} ms of script for each move`);
  }
});
