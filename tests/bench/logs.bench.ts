import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { differences, downloadJson, expect, test } from "../helpers.js";
import { fill, folder, made, seeded, stepWriter } from "./inputs.js";
import { clis, inPage, justReading, pages, program, type Programs, python, race } from "./measure.js";

const steps = () => made("steps.log", (path) => fill(path, 1e9, stepWriter(1)));
const headline = (report: { logs: { series: { headline: boolean; count: number; mean: number }[] }[] }) => report.logs[0].series.find((series) => series.headline)!;

test("a 1 GB log of steps", async ({ page }) => {
  const path = steps();
  const script = process.env.ANALYSIS_PY;
  const flags = "--keyword ips: --skip_steps 0 --model_mode -1 --index 1 --ips_unit images/s --base_batch_size 1".split(" ");
  const peer: Programs = script ? { "analysis.py": () => python([script, "--filename", path, ...flags], folder) } : {};
  const { awk, CLI: cli, "analysis.py": paddle } = await race("1 GB of steps", [path], {
    ...peer,
    awk: () => program("awk", ['{ sum += $(NF - 1) } END { printf "%.6f", sum / NR }', path], folder),
    ...clis(path),
    ...pages(page, path),
  });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(cli.output))).toEqual([]);
  expect(headline(report).mean).toBeCloseTo(Number(awk.output), 4);
  if (paddle) expect(headline(report).mean).toBeCloseTo(JSON.parse(paddle.output.trim().split("\n").at(-1)!).FINAL_RESULT, 2);
});

test("cancelling a 1 GB log", async ({ page }) => {
  await page.locator("#files").setInputFiles(steps());
  await expect(page.locator(".progress")).toContainText("left");
  const start = performance.now();
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.waitForSelector("main[data-state=empty]");
  console.log(`Cancel took ${(performance.now() - start).toFixed(0)} ms, with the click`);
  await expect(page.getByRole("alert")).toContainText("1 file left unread");
});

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
  const { "rg -c": ripgrep, CLI: cli } = await race("1 GB of chatter", [path], {
    "rg -c": () => program("rg", ["-c", "-F", ...literals.flatMap((literal) => ["-e", literal]), path], folder),
    ...clis(path),
  });
  await race("1 GB of chatter", [path], { "just reading": () => justReading(page, path, 1), ...pages(page, path) });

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
  const { CLI: cli } = await race("4,096 logs", [joined, ranks], { ...clis(joined, "CLI, as one file"), ...clis(ranks) });
  await race("4,096 logs", [joined, ranks], {
    ...pages(page, joined, "page, as one file"),
    "just reading": () => justReading(page, ranks, 8),
    ...pages(page, ranks),
  });
  expect(JSON.parse(cli.output).runs).toHaveLength(1);
  expect(differences(await downloadJson(page), JSON.parse(cli.output))).toEqual([]);
});

test("growth to a 10 GB log", async ({ page }) => {
  await inPage(page, steps());
  const once = headline(await downloadJson(page));
  const path = made("tenfold.log", (path) => Array.from({ length: 10 }, () => appendFileSync(path, readFileSync(steps()))));
  await race("Growth", [steps(), path], { "page, 1 GB": () => inPage(page, steps()), "page, 10 GB": () => inPage(page, path) }, 1);
  rmSync(path);
  const tenfold = headline(await downloadJson(page));
  expect(tenfold.count).toBe(10 * once.count);
  expect(tenfold.mean).toBeCloseTo(once.mean, 6);
});
