"""A small click model under DistributedDataParallel, with a fault planted on request. make.py runs it."""

import argparse
import logging
import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import Tensor, nn

IDS = 20_000
BATCH_SIZE = 256
FAULTY_RANK = 2


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.history = nn.EmbeddingBag(IDS, 32)
        self.head = nn.Linear(32, 1)

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.history(ids)).squeeze(1)


def batch(step: int, fault: str | None) -> tuple[Tensor, Tensor]:
    is_faulty = dist.get_rank() == FAULTY_RANK
    ids = torch.randint(IDS, (BATCH_SIZE, 4000 if fault == "long-rows" and is_faulty else 20))
    if fault == "bad-id" and is_faulty and step == 138:
        ids[0, 0] = IDS
    return ids, torch.bernoulli(torch.full((BATCH_SIZE,), 0.1))


def save(model: nn.Module, step: int, fault: str | None) -> None:
    path = Path(f"output/step-{step}.pt")
    path.parent.mkdir(exist_ok=True)
    logging.info("saving checkpoint at step %d to %s", step, path)
    with path.open("wb") as file:
        if fault == "kill-in-save" and step == 150:
            os.kill(os.getpid(), signal.SIGKILL)
        torch.save(model.state_dict(), file)
    logging.info("saved checkpoint at step %d to %s", step, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--fault", choices=["bad-id", "long-rows", "kill-in-save"])
    parser.add_argument("--fused-adam", action="store_true")
    parser.add_argument("--save", action="store_true")
    parser.add_argument("--profile", action="store_true")
    args = parser.parse_args()
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    dist.init_process_group("gloo")
    rank, size = dist.get_rank(), dist.get_world_size()
    torch.manual_seed(rank)
    print(f"world size: {size}\nbatch_size: {BATCH_SIZE}\nfused_adam: {args.fused_adam}", flush=True)

    model = nn.parallel.DistributedDataParallel(Model())
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003, fused=args.fused_adam)
    profiler = torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=2, warmup=1, active=6, repeat=1),
        on_trace_ready=lambda done: done.export_chrome_trace(f"rank{rank}.pt.trace.json"),
    )
    if args.profile:
        profiler.start()
    for step in range(1, args.steps + 1):
        started = time.perf_counter()
        ids, clicks = batch(step, args.fault)
        loss = nn.functional.binary_cross_entropy_with_logits(model(ids), clicks)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        rate = size * BATCH_SIZE / (time.perf_counter() - started)
        logging.info("step %d/%d | loss %.4f | %.0f samples/s", step, args.steps, loss.item(), rate)
        if args.save and rank == 0 and step % 50 == 0:
            save(model, step, args.fault)
        if args.profile:
            profiler.step()
    logging.info("Training finished.")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
