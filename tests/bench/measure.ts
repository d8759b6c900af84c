// Times programs and the page, and finds their peak memory. Memory is read from /proc, so it needs Linux.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Page } from "@playwright/test";
import { cliPath, expect } from "../helpers.js";
import { baseline } from "../playwright.config.js";

export interface Measured {
  seconds: number;
  megabytes: number;
  output: string;
  /** On the page's thread, in milliseconds. */
  longestTask?: number;
  /** The same while *Share* opens. */
  shareTask?: number;
}

/** Ways to do one piece of work, by their names. */
export type Programs = Record<string, () => Promise<Measured>>;

const read = (path: string) => {
  try {
    return readFileSync(path, "utf8");
  } catch {
    // The process has just ended.
    return "";
  }
};

function descendants(pid: number): number[] {
  const tasks = existsSync(`/proc/${pid}/task`) ? readdirSync(`/proc/${pid}/task`) : [];
  const children = tasks.flatMap((task) => read(`/proc/${pid}/task/${task}/children`).split(" ").filter(Boolean).map(Number));
  return children.flatMap((child) => [child, ...descendants(child)]);
}

/** The private memory of all that this process has started, in kilobytes. */
export const used = () => descendants(process.pid).reduce((sum, pid) => sum + Number(/RssAnon:\s+(\d+)/.exec(read(`/proc/${pid}/status`))?.[1] ?? 0), 0);

/** The time of some work, and the memory that it adds. */
async function measure(millisecondsBetweenLooks: number, work: () => Promise<unknown>): Promise<Measured> {
  const before = used();
  let peak = before;
  const watch = setInterval(() => (peak = Math.max(peak, used())), millisecondsBetweenLooks);
  const start = performance.now();
  await work();
  const seconds = (performance.now() - start) / 1000;
  clearInterval(watch);
  return { seconds, megabytes: (peak - before) / 1000, output: "" };
}

export async function program(command: string, args: string[], cwd: string): Promise<Measured> {
  const chunks: Buffer[] = [];
  const measured = await measure(
    40,
    () =>
      new Promise((resolve, reject) => {
        const child = spawn(command, args, { cwd, stdio: ["ignore", "pipe", "ignore"] });
        child.stdout.on("data", (chunk) => chunks.push(chunk));
        child.on("error", reject).on("close", (code) => (code === 0 ? resolve(code) : reject(new Error(`${command} exited with ${code}`))));
      }),
  );
  return { ...measured, output: String(Buffer.concat(chunks)) };
}

export const cliReport = (path: string, cli = cliPath) => program(cli, ["report", basename(path), "--json"], dirname(path));
export const python = (args: string[], cwd: string) => program(process.env.PEER_PYTHON!, args, cwd);

/** The CLI of the earlier commit, if one takes part, and today's. */
export const clis = (path: string, name = "CLI"): Programs => ({
  ...(baseline && { [`${name}, ${basename(baseline.folder)}`]: () => cliReport(path, join(baseline!.folder, "target/release/joblens")) }),
  [name]: () => cliReport(path),
});

/** The same for the page. Today's comes last, so that its report stays open. */
export const pages = (page: Page, path: string, name = "page"): Programs => ({
  ...(baseline && { [`${name}, ${basename(baseline.folder)}`]: () => inPage(page, path, baseline!.url) }),
  [name]: () => inPage(page, path),
});

/** From the drop to `ready`. */
export async function inPage(page: Page, path: string, url = "."): Promise<Measured> {
  await page.goto(url);
  await page.waitForSelector("main");
  const seen = await page.evaluateHandle(() => {
    const seen = { dropped: 0, ready: 0, longestTask: 0 };
    addEventListener("change", () => (seen.dropped = performance.now()), true);
    const main = document.querySelector("main")!;
    new MutationObserver(() => main.dataset.state === "ready" && (seen.ready = performance.now())).observe(main, { attributes: true });
    // Before the event, the browser lists the files in the same task.
    const sinceDrop = ({ startTime, duration }: PerformanceEntry) => Math.round(startTime + duration - Math.max(startTime, seen.dropped || Infinity));
    const onTasks = (list: PerformanceObserverEntryList) => list.getEntries().forEach((task) => (seen.longestTask = Math.max(seen.longestTask, sinceDrop(task))));
    new PerformanceObserver(onTasks).observe({ entryTypes: ["longtask"] });
    return seen;
  });
  const { megabytes } = await measure(200, async () => {
    await page.locator(statSync(path).isDirectory() ? "#folder" : "#files").setInputFiles(path, { timeout: 300_000 });
    await page.waitForFunction((seen) => seen.ready > 0, seen, { timeout: 300_000, polling: 200 });
  });
  await page.waitForTimeout(500);
  const { dropped, ready, longestTask } = await seen.jsonValue();
  await seen.evaluate((seen) => (seen.longestTask = 0));
  await page.getByRole("button", { name: "Share" }).click();
  await expect(page.locator("#share-link")).toHaveValue(/#/);
  await page.waitForTimeout(200);
  const shareTask = (await seen.jsonValue()).longestTask;
  await page.getByRole("button", { name: "Close" }).click();
  return { seconds: (ready - dropped) / 1000, megabytes, longestTask, shareTask, output: "" };
}

/** The floor for any page: the bytes, through so many workers, and nothing done with them. */
export async function justReading(page: Page, path: string, workers: number): Promise<Measured> {
  await page.goto(".");
  const input = { type: "file", id: "bare", webkitdirectory: statSync(path).isDirectory() };
  await page.evaluate((input) => document.body.append(Object.assign(document.createElement("input"), input)), input);
  await page.locator("#bare").setInputFiles(path, { timeout: 300_000 });
  const seconds = await page.locator("#bare").evaluate(async (input: HTMLInputElement, workers) => {
    const read = `onmessage = ({ data }) => {
      for (const file of data) for (let at = 0; at < file.size; at += 1 << 22) new FileReaderSync().readAsArrayBuffer(file.size > 1 << 22 ? file.slice(at, at + (1 << 22)) : file);
      postMessage(0);
    }`;
    const [start, files] = [performance.now(), [...input.files!]];
    const share = (_: unknown, own: number) => {
      const worker = new Worker(URL.createObjectURL(new Blob([read])));
      worker.postMessage(files.filter((_, index) => index % workers === own));
      return new Promise((resolve) => (worker.onmessage = resolve));
    };
    await Promise.all(Array.from({ length: workers }, share));
    return (performance.now() - start) / 1000;
  }, workers);
  return { seconds, megabytes: NaN, output: "" };
}

/**
 * Runs the programs in turn, some rounds over, and prints each one's median against that of the first. Before each
 * run the inputs are read into the page cache, so that none pays for the disk.
 */
export async function race(work: string, inputs: string[], programs: Programs, rounds = 3): Promise<Record<string, Measured>> {
  const runs = Object.entries(programs).map(([name, run]) => ({ name, run, times: [] as Measured[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { run, times } of runs) {
      // A peer that takes over a minute is too far behind for noise to matter.
      if (times[0]?.seconds > 60) continue;
      spawnSync("find", [...inputs, "-type", "f", "-exec", "cat", "{}", "+"], { stdio: "ignore" });
      times.push(await run());
    }
  }
  for (const { times } of runs) times.sort((a, b) => a.seconds - b.seconds);
  const medians = Object.fromEntries(runs.map(({ name, times }) => [name, times[times.length >> 1]]));
  const peer = medians[runs[0].name].seconds;
  for (const { name, times } of runs) {
    const { seconds, megabytes, longestTask, shareTask } = medians[name];
    const ratio = seconds <= peer ? `${(peer / seconds).toFixed(1)}× as fast` : `${(seconds / peer).toFixed(1)}× the time`;
    const task = longestTask === undefined ? "" : `${longestTask || "under 50"} ms; Share ${shareTask || "under 50"} ms`;
    const all = times.map((time) => time.seconds.toFixed(2)).join(", ");
    console.log(`| ${work} | ${name} | ${seconds.toFixed(2)} s (${all}) | ${ratio} | ${megabytes.toFixed(0)} MB | ${task} |`);
  }
  return medians;
}
