import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync, statSync } from "node:fs";
import { cli, differences, downloadJson, expect, stepLines, test } from "./helpers.js";

const BYTES = 1e9;
const LINES_AT_ONCE = 50_000;

/** Every line is a step, in Paddle's wording. The same on every run. */
function writeLog(path: string): number {
  let steps = 0;
  const noise = () => ((steps * 2654435761) % 1000) / 1000;
  const line = () => {
    const time = new Date(1.7e12 + ++steps * 320).toISOString().replace("T", " ").slice(0, 23);
    const cost = 0.31 + 0.02 * noise();
    return (
      `[${time}] INFO: epoch: 0, step: ${steps}, lr: 0.100000, loss: ${(2 + noise()).toFixed(5)}, ` +
      `top1: ${noise().toFixed(4)}, top5: ${noise().toFixed(4)}, grad_norm: ${(9 * noise()).toFixed(3)}, memory: 30704 MiB, ` +
      `batch_cost: ${cost.toFixed(5)} s, reader_cost: 0.00052 s, ips: ${(256 / cost).toFixed(5)} images/s`
    );
  };
  do appendFileSync(path, stepLines(LINES_AT_ONCE, line));
  while (statSync(path).size < BYTES);
  return steps;
}

async function timed<T>(work: () => T | Promise<T>): Promise<[T, number]> {
  const start = performance.now();
  return [await work(), (performance.now() - start) / 1000];
}

test("a 1 GB log, in the page, the CLI and awk", async ({ page }, info) => {
  test.setTimeout(900_000);
  const path = info.outputPath("large.log");
  const steps = writeLog(path);
  const megabytes = statSync(path).size / 1e6;

  const [mean, awkSeconds] = await timed(() => Number(execFileSync("awk", ['{ sum += $(NF - 1) } END { printf "%.6f", sum / NR }', path])));
  const [json, cliSeconds] = await timed(() => cli(["report", "large.log", "--json"], info.outputDir));
  // The longest wait between two frames is the longest that the page could not respond.
  const gap = await page.evaluateHandle(() => {
    const gap = { longest: 0, last: performance.now() };
    const onFrame = () => {
      gap.longest = Math.max(gap.longest, performance.now() - gap.last);
      gap.last = performance.now();
      requestAnimationFrame(onFrame);
    };
    onFrame();
    return gap;
  });
  const [, pageSeconds] = await timed(async () => {
    await page.locator("#files").setInputFiles(path);
    await page.waitForFunction(() => document.querySelector("main")?.dataset.state === "ready", null, { timeout: 600_000 });
  });
  const longest = await gap.evaluate((gap) => gap.longest);
  const report = await downloadJson(page);
  rmSync(path);

  const headline = report.logs[0].series.find((series: { headline: boolean }) => series.headline);
  expect(headline.count).toBe(steps);
  expect(headline.mean).toBeCloseTo(mean, 4);
  expect(differences(report, JSON.parse(json))).toEqual([]);
  for (const [name, seconds] of Object.entries({ "awk, one mean": awkSeconds, CLI: cliSeconds, page: pageSeconds })) {
    console.log(`${name}: ${seconds.toFixed(1)} s, ${(megabytes / seconds).toFixed(0)} MB/s`);
  }
  console.log(`${steps} steps; the longest gap between frames was ${longest.toFixed(0)} ms`);
});
