// Folders of many files. Each is also read at ten times its size, by `tenfold`.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { differences, downloadJson, expect, stepLines, test } from "../helpers.js";
import { STEPS, writeEvents } from "./events.js";
import { fill, folder, made, seeded, stepWriter } from "./inputs.js";
import { cliReport, clis, inPage, pages, python, race } from "./measure.js";

const script = (name: string) => join(import.meta.dirname, name);
const runName = (run: number) => `run-${String(run).padStart(4, "0")}`;

const runs = (count: number) =>
  made(`runs-${count}`, (path) => {
    for (let run = 0; run < count; run++) {
      mkdirSync(join(path, runName(run)), { recursive: true });
      writeEvents(join(path, runName(run), `events.out.tfevents.1700000000.node.${run}.0`), run + 1);
    }
  });

const dumps = (ranks: number) => made(`dumps-${ranks}`, (path) => execFileSync("python3", [script("write_dumps.py"), path, String(ranks)]));

const tinyPredictions = (count: number) =>
  made(`parts-${count}`, (path) => {
    const noise = seeded(1);
    mkdirSync(path);
    for (let part = 0; part < count; part++) {
      writeFileSync(join(path, `part-${part}.csv`), "label,score\n" + stepLines(20, () => `${Number(noise() < 0.3)},${noise().toFixed(6)}`));
    }
  });

/** Eight ranks' logs, beside so many checkpoints of 5 GB that take no disk, and 3,000 files of a virtualenv for each. */
const job = (checkpoints: number) =>
  made(`job-${checkpoints}`, (path) => {
    const put = (name: string, content: string | Buffer) => {
      mkdirSync(join(path, name, ".."), { recursive: true });
      writeFileSync(join(path, name), content);
    };
    mkdirSync(path);
    for (let rank = 0; rank < 8; rank++) fill(join(path, `workerlog.${rank}`), 1, stepWriter(rank), 5000);
    const bytes = 625e6;
    const header = Buffer.from(JSON.stringify({ weight: { dtype: "U8", shape: [bytes], data_offsets: [0, bytes] } }));
    const start = Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer), header]);
    for (let checkpoint = 1; checkpoint <= checkpoints; checkpoint++) {
      for (let shard = 1; shard <= 8; shard++) {
        const name = `checkpoint-${checkpoint * 50}/model-0000${shard}-of-00008.safetensors`;
        put(name, start);
        truncateSync(join(path, name), start.length + bytes);
      }
      put("venv/pyvenv.cfg", "home = /usr/bin\n");
      for (let file = 0; file < 3000; file++) put(`venv/lib/python3.12/site-packages/package_${checkpoint}/part_${file % 100}/module_${file}.py`, "pass\n");
    }
  });

test("200 TensorBoard runs, 10 million scalars", async ({ page }) => {
  const path = runs(200);
  // The Python loader takes too long for all runs. It reads them one by one, so a sample gives its time.
  const sample = [0, 1, 2, 3, 4].map((run) => join(path, runName(run)));
  const loader = async () => {
    const measured = await python([script("scalars.py"), "python", ...sample], folder);
    return { ...measured, seconds: (measured.seconds * 200) / sample.length };
  };
  const results = await race("200 TensorBoard runs", [path], {
    "Python loader": loader,
    "Rust data server": () => python([script("scalars.py"), "rust", path], folder),
    ...clis(path),
    ...pages(page, path),
  });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(results.CLI.output))).toEqual([]);
  expect(report.runs).toHaveLength(200);
  for (const [run, [count, mean]] of JSON.parse(results["Python loader"].output).entries()) {
    const loss = report.logs[run].series.find((series: { label: string }) => series.label === "train/loss");
    expect([loss.count, count]).toEqual([STEPS, STEPS]);
    expect(loss.mean).toBeCloseTo(mean, 6);
  }
});

test("flight-recorder dumps of 1,024 ranks", async ({ page }) => {
  const path = dumps(1024);
  // No earlier commit takes part, since the first release reads no dumps.
  const results = await race("1,024 dumps", [path], {
    unpickling: () => python([script("unpickle.py"), path], folder),
    CLI: () => cliReport(path),
    page: () => inPage(page, path),
  });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(results.CLI.output))).toEqual([]);
  expect(`nccl_trace_rank_${report.runs[0].cause.rank}`).toBe(results.unpickling.output.trim());
});

test("3,000 tiny prediction files", async ({ page }) => {
  const path = tinyPredictions(3000);
  const results = await race("3,000 prediction files", [path], { ...clis(path), ...pages(page, path) });

  const report = await downloadJson(page);
  expect(differences(report, JSON.parse(results.CLI.output))).toEqual([]);
  expect(report.ctr).toMatchObject([{ count: 60_000 }]);
});

test("a job beside 50 GB of checkpoints and a virtualenv", async () => {
  const [alone, beside] = [job(0), job(10)];
  const results = await race("A job beside checkpoints", [alone], { ...clis(alone, "CLI, the job alone"), CLI: () => cliReport(beside) });

  const [run] = JSON.parse(results.CLI.output).runs;
  expect(run.throughput).toEqual(JSON.parse(results["CLI, the job alone"].output).runs[0].throughput);
  expect(run.saved).toHaveLength(10);
});

const axes: [string, (size: number) => string, number][] = [
  ["TensorBoard runs", runs, 200],
  ["dumps", dumps, 1024],
  ["prediction files", tinyPredictions, 3000],
  ["checkpoints", job, 10],
];
for (const [name, make, size] of axes) {
  test(`tenfold ${name}`, async () => {
    const [once, tenfold] = [make(size), make(10 * size)];
    // Reading the checkpoints into the page cache would take longer than all else.
    const cached = make === job ? [job(0)] : [once, tenfold];
    const results = await race(`Tenfold ${name}`, cached, { once: () => cliReport(once), tenfold: () => cliReport(tenfold) }, 1);
    rmSync(tenfold, { recursive: true });
    const files = (size: string) => JSON.parse(results[size].output).files.length;
    expect(files("tenfold")).toBeGreaterThan(8 * files("once"));
  });
}
