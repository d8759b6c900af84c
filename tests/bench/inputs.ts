// Seeded inputs, the same on every run. They are kept under target/, since writing them takes longer than reading.
import { appendFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { stepLines } from "../helpers.js";

export const folder = join(import.meta.dirname, "../../target/bench");

/** Uniform in [0, 1). */
export function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export function made(name: string, write: (path: string) => void): string {
  const [path, draft] = [join(folder, name), join(folder, "draft")];
  if (!existsSync(path)) {
    mkdirSync(folder, { recursive: true });
    rmSync(draft, { recursive: true, force: true });
    write(draft);
    renameSync(draft, path);
  }
  return path;
}

export function fill(path: string, bytes: number, line: () => string, linesAtOnce = 20_000): void {
  do appendFileSync(path, stepLines(linesAtOnce, line));
  while (statSync(path).size < bytes);
}

/** Steps in Paddle's wording, with eight metrics each. */
export function stepWriter(seed: number): () => string {
  const noise = seeded(seed);
  let step = 0;
  return () => {
    const [time, cost] = [new Date(1.7e12 + ++step * 320).toISOString().replace("T", " ").slice(0, 23), 0.31 + 0.02 * noise()];
    return (
      `[${time}] INFO: epoch: 0, step: ${step}, lr: 0.100000, loss: ${(2 + noise()).toFixed(5)}, ` +
      `top1: ${noise().toFixed(4)}, top5: ${noise().toFixed(4)}, grad_norm: ${(9 * noise()).toFixed(3)}, memory: 30704 MiB, ` +
      `batch_cost: ${cost.toFixed(5)} s, reader_cost: 0.00052 s, ips: ${(256 / cost).toFixed(5)} images/s`
    );
  };
}

/** One rank in Kineto's layout: 100 steps of 1,000 launches, each an operator, a call, a kernel and a flow's two ends. */
export function writeTrace(path: string, rank: number): void {
  const noise = seeded(rank + 1);
  const slice = (cat: string, name: string, [pid, tid]: number[], ts: number, dur: number, args: string) =>
    `  {\n    "ph": "X", "cat": "${cat}", "name": "${name}", "pid": ${pid}, "tid": ${tid},\n    "ts": ${ts}, "dur": ${dur},\n    "args": {\n      ${args}\n    }\n  },\n`;
  const flow = (ph: string, id: number, [pid, tid]: number[], ts: number) =>
    `  {\n    "ph": "${ph}", "id": ${id}, "pid": ${pid}, "tid": ${tid}, "ts": ${ts},\n    "cat": "ac2g", "name": "ac2g"${ph === "f" ? ', "bp": "e"' : ""}\n  },\n`;
  const [cpu, gpu] = [[4000, 4000], [0, 7]];
  appendFileSync(path, `{\n  "schemaVersion": 1,\n  "distributedInfo": {"backend": "nccl", "rank": ${rank}, "world_size": 8},\n  "traceEvents": [\n`);
  for (let step = 0, id = 1; step < 100; step++) {
    const start = 1.7e15 + step * 50_000;
    let text = slice("user_annotation", `ProfilerStep#${step}`, cpu, start, 49_990, `"External id": ${id}`);
    for (let launch = 0; launch < 1000; launch++, id++) {
      const [ts, kind, talks] = [start + 10 + launch * 48, launch % 50, launch % 100 === 99];
      const lateness = Math.floor(noise() * 8) + (rank === 5 ? 20 : 0);
      const [name, from, dur] = talks
        ? ["ncclKernel_AllReduce_RING_LL_Sum_float(ncclDevComm*, unsigned long, ncclWork*)", ts + 10 + lateness, 45 - lateness]
        : [`void at::native::vectorized_elementwise_kernel<4, at::native::Functor${kind}<float>, at::detail::Array<char*, 3> >(int, at::native::Functor${kind}<float>, at::detail::Array<char*, 3>)`, ts + 10, 15 + Math.floor(noise() * 20)];
      text +=
        slice("cpu_op", `aten::op${kind}`, cpu, ts, 20, `"External id": ${id}, "Sequence number": ${id}, "Fwd thread id": 0, "Input Dims": [[64, 1024], [1024]], "Ev Idx": ${id}`) +
        slice("cuda_runtime", "cudaLaunchKernel", cpu, ts + 2, 6, `"External id": ${id}, "cbid": 211, "correlation": ${id}`) +
        flow("s", id, cpu, ts + 2) +
        slice("kernel", name, talks ? [0, 20] : gpu, from, dur, `"External id": ${id}, "queued": 0, "device": 0, "context": 1, "stream": ${talks ? 20 : 7}, "correlation": ${id}, "registers per thread": 32, "shared memory": 0, "grid": [128, 1, 1], "block": [256, 1, 1]`) +
        flow("f", id, talks ? [0, 20] : gpu, from);
    }
    appendFileSync(path, text);
  }
  appendFileSync(path, `  {"name": "process_name", "ph": "M", "ts": 0, "pid": 4000, "tid": 0, "args": {"name": "python"}}\n  ]\n}\n`);
}
