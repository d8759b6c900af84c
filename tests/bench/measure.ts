// Times programs and the page, and finds their peak memory. Memory is read from /proc, so it needs Linux.
import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import type { Page } from "@playwright/test";
import { cliPath } from "../helpers.js";

export interface Measured {
  seconds: number;
  megabytes: number;
}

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

/** Private memory of all that this process has started, but for what was there before. */
async function measure(work: () => Promise<unknown>): Promise<Measured> {
  const used = () => descendants(process.pid).reduce((sum, pid) => sum + Number(/RssAnon:\s+(\d+)/.exec(read(`/proc/${pid}/status`))?.[1] ?? 0), 0);
  const before = used();
  let peak = before;
  const watch = setInterval(() => (peak = Math.max(peak, used())), 100);
  const start = performance.now();
  await work();
  const seconds = (performance.now() - start) / 1000;
  clearInterval(watch);
  return { seconds, megabytes: (peak - before) / 1000 };
}

export async function program(command: string, args: string[], cwd: string): Promise<Measured & { output: string }> {
  const chunks: Buffer[] = [];
  const measured = await measure(
    () =>
      new Promise((resolve, reject) => {
        const child = spawn(command, args, { cwd, stdio: ["ignore", "pipe", "ignore"] });
        child.stdout.on("data", (chunk) => chunks.push(chunk));
        child.on("error", reject).on("close", (code) => (code === 0 ? resolve(code) : reject(new Error(`${command} exited with ${code}`))));
      }),
  );
  return { ...measured, output: String(Buffer.concat(chunks)) };
}

export const joblens = (args: string[], cwd: string) => program(cliPath, args, cwd);
export const python = (args: string[], cwd: string) => program(process.env.PEER_PYTHON!, args, cwd);

/** From the drop to `ready`, with the longest task on the page's thread in milliseconds. */
export async function inPage(page: Page, path: string): Promise<Measured & { longestTask: number }> {
  await page.goto(".");
  const seen = await page.evaluateHandle(() => {
    const seen = { dropped: 0, ready: 0, longestTask: 0 };
    addEventListener("change", () => (seen.dropped = performance.now()), true);
    const main = document.querySelector("main")!;
    new MutationObserver(() => main.dataset.state === "ready" && (seen.ready = performance.now())).observe(main, { attributes: true });
    const onTasks = (list: PerformanceObserverEntryList) => list.getEntries().forEach((task) => (seen.longestTask = Math.max(seen.longestTask, task.duration)));
    new PerformanceObserver(onTasks).observe({ entryTypes: ["longtask"] });
    return seen;
  });
  const { megabytes } = await measure(async () => {
    await page.locator(statSync(path).isDirectory() ? "#folder" : "#files").setInputFiles(path, { timeout: 300_000 });
    await page.waitForFunction((seen) => seen.ready > 0, seen, { timeout: 900_000, polling: 200 });
  });
  await page.waitForTimeout(500);
  const { dropped, ready, longestTask } = await seen.jsonValue();
  return { seconds: (ready - dropped) / 1000, megabytes, longestTask };
}

/** Prints a row for each program, with its time against that of the first. */
export function table(work: string, rows: Record<string, Measured & { longestTask?: number }>): void {
  const peer = Object.values(rows)[0].seconds;
  for (const [name, { seconds, megabytes, longestTask }] of Object.entries(rows)) {
    const ratio = seconds <= peer ? `${(peer / seconds).toFixed(1)}× as fast` : `${(seconds / peer).toFixed(1)}× the time`;
    const task = longestTask === undefined ? "" : longestTask ? `${longestTask} ms` : "under 50 ms";
    console.log(`| ${work} | ${name} | ${seconds.toFixed(2)} s | ${ratio} | ${megabytes.toFixed(0)} MB | ${task} |`);
  }
}
