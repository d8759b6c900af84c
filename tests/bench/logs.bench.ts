import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { differences, downloadJson, expect, test } from "../helpers.js";
import { fill, folder, made, seeded, stepWriter } from "./inputs.js";
import { inPage, joblens, program, python, table } from "./measure.js";

const steps = () => made("steps.log", (path) => fill(path, 1e9, stepWriter(1)));
const headline = (report: { logs: { series: { headline: boolean; count: number; mean: number }[] }[] }) => report.logs[0].series.find((series) => series.headline)!;

test("a 1 GB log of steps", async ({ page }) => {
  const path = steps();
  const script = process.env.ANALYSIS_PY;
  const flags = "--keyword ips: --skip_steps 0 --model_mode -1 --index 1 --ips_unit images/s --base_batch_size 1".split(" ");
  const awk = await program("awk", ['{ sum += $(NF - 1) } END { printf "%.6f", sum / NR }', path], folder);
  const cli = await joblens(["report", "steps.log", "--json"], folder);
  const peer = script && { "analysis.py": await python([script, "--filename", path, ...flags], folder) };
  table("1 GB of steps", { ...peer, awk, page: await inPage(page, path), CLI: cli });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(cli.output))).toEqual([]);
  expect(headline(report).mean).toBeCloseTo(Number(awk.output), 4);
  if (peer) expect(headline(report).mean).toBeCloseTo(JSON.parse(peer["analysis.py"].output.trim().split("\n").at(-1)!).FINAL_RESULT, 2);
});

/** The floor for any page: the file's bytes, through one worker. */
async function justReading(page: Page, path: string): Promise<number> {
  await page.goto(".");
  await page.evaluate(() => document.body.append(Object.assign(document.createElement("input"), { type: "file", id: "bare" })));
  await page.locator("#bare").setInputFiles(path);
  return page.locator("#bare").evaluate(async (input: HTMLInputElement) => {
    const read = "onmessage = ({ data }) => { for (let at = 0; at < data.size; at += 1 << 22) new FileReaderSync().readAsArrayBuffer(data.slice(at, at + (1 << 22))); postMessage(0) }";
    const [start, worker] = [performance.now(), new Worker(URL.createObjectURL(new Blob([read])))];
    worker.postMessage(input.files![0]);
    await new Promise((resolve) => (worker.onmessage = resolve));
    return (performance.now() - start) / 1000;
  });
}

test("a 1 GB log of chatter", async ({ page }) => {
  const [noise, step] = [seeded(2), stepWriter(2)];
  const number = (below: number) => Math.floor(noise() * below);
  const kinds = [
    () => `node-${number(4)}:${4000 + number(8)}:${5000 + number(8)} [0] NCCL INFO AllReduce: opCount ${number(1e5)} count ${number(1e7)} datatype 7 op 0 root 0 [nranks=8]`,
    () => `I1114 22:13:20.${100000 + number(9e5)} 4012 data_feed.cc:${number(999)}] opened the shard /data/train/part-${number(1e5)}.rec for reading`,
    () => "UserWarning: torch.utils.checkpoint: please pass in use_reentrant=True or use_reentrant=False explicitly.",
    () => `[DEBUG] urllib3.connectionpool: Starting new HTTPS connection (${number(9)}): storage.example.org:443`,
  ];
  const path = made("chatter.log", (path) => {
    fill(path, 1e9, () => (number(100) ? kinds[number(kinds.length)]() : step()));
    appendFileSync(path, "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n");
  });
  const literals = ["out of memory", "Traceback", "Watchdog caught", "Segmentation fault", "CUDA error", "DUE TO TIME LIMIT", "No space left"];
  const ripgrep = await program("rg", ["-c", "-F", ...literals.flatMap((literal) => ["-e", literal]), path], folder);
  const cli = await joblens(["report", "chatter.log", "--json"], folder);
  table("1 GB of chatter", { "rg -c": ripgrep, CLI: cli });
  table("1 GB of chatter", { "just reading": { seconds: await justReading(page, path), megabytes: NaN }, page: await inPage(page, path) });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(cli.output))).toEqual([]);
  expect([ripgrep.output.trim(), report.logs[0].status]).toEqual(["1", "failed"]);
});

test("4,096 logs of 250 kB", async ({ page }) => {
  const name = (folder: string, rank: number) => join(folder, `workerlog.${rank}`);
  const ranks = made("ranks", (path) => {
    mkdirSync(path);
    for (let rank = 0; rank < 4096; rank++) fill(name(path, rank), 1, stepWriter(rank), 1140);
  });
  const joined = made("joined.log", (path) => Array.from({ length: 4096 }, (_, rank) => appendFileSync(path, readFileSync(name(ranks, rank)))));
  const cli = await joblens(["report", "ranks", "--json"], folder);
  table("4,096 logs", { "CLI, as one file": await joblens(["report", "joined.log", "--json"], folder), CLI: cli });
  table("4,096 logs", { "page, as one file": await inPage(page, joined), page: await inPage(page, ranks) });
  expect(JSON.parse(cli.output).runs).toHaveLength(1);
  expect(differences(await downloadJson(page), JSON.parse(cli.output))).toEqual([]);
});

test("growth to a 10 GB log", async ({ page }) => {
  const small = await inPage(page, steps());
  const once = headline(await downloadJson(page));
  const path = made("tenfold.log", (path) => Array.from({ length: 10 }, () => appendFileSync(path, readFileSync(steps()))));
  table("Growth", { "page, 1 GB": small, "page, 10 GB": await inPage(page, path) });
  rmSync(path);
  const tenfold = headline(await downloadJson(page));
  expect(tenfold.count).toBe(10 * once.count);
  expect(tenfold.mean).toBeCloseTo(once.mean, 6);
});
