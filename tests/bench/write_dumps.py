"""Writes the flight-recorder dumps of a hung job, in the layout of PyTorch's version 2.10.

Usage: write_dumps.py FOLDER RANKS. Rank 77 never calls the last collective.
"""

import pickle
import sys
from pathlib import Path

ENTRIES = 2000
LATE_RANK = 77
LAST_CALL = 51_000
CALLS_PER_STEP = 50
LIBRARY = "/opt/venv/lib/python3.12/site-packages/torch/distributed/distributed_c10d.py"

# PyTorch shares the dictionary of a frame among the entries that have it.
FRAMES = [{"name": f"call_{depth}", "filename": LIBRARY, "line": 100 + depth} for depth in range(8)]
FRAMES += [{"name": name, "filename": "/srv/job/train.py", "line": 70} for name in ("step", "main")]


def entry(call: int, is_done: bool) -> dict[str, object]:
    size = 1024 * (1 + call % CALLS_PER_STEP)
    created = 1_700_000_000_000_000_000 + call * 6_000_000
    return {
        "frames": list(FRAMES),
        "record_id": call - 1,
        "pg_id": 0,
        "process_group": tuple(["0", "default_pg"]),
        "thread_name": "python",
        "thread_id": "140257220863808",
        "collective_seq_id": call,
        "p2p_seq_id": 0,
        "op_id": call,
        "profiling_name": "nccl:all_reduce",
        "time_created_ns": created,
        "input_sizes": [[size, 64]],
        "input_dtypes": ["Float"],
        "output_sizes": [[size, 64]],
        "output_dtypes": ["Float"],
        "state": "completed" if is_done else "started",
        "time_discovered_started_ns": created + 50_000,
        "time_discovered_completed_ns": created + 900_000 if is_done else None,
        "retired": is_done,
        "timeout_ms": 600_000,
        "is_p2p": False,
    }


def dump(ranks: int, last_call: int) -> bytes:
    calls = range(last_call - ENTRIES + 1, last_call + 1)
    status = {"last_enqueued_collective": last_call, "last_completed_collective": LAST_CALL - 1}
    content = {
        "version": "2.10",
        "pg_config": {"0": {"name": "0", "desc": "default_pg", "ranks": str(list(range(ranks)))}},
        "pg_status": {"0": status},
        "entries": [entry(call, call < LAST_CALL) for call in calls],
    }
    return pickle.dumps(content, protocol=2)


folder, ranks = Path(sys.argv[1]), int(sys.argv[2])
folder.mkdir()
waiting = dump(ranks, LAST_CALL)
common_time = (1_700_000_000_000_000_000 + (LAST_CALL - 1) * 6_000_000).to_bytes(8, "little")
for rank in range(ranks):
    content = dump(ranks, LAST_CALL - 1) if rank == LATE_RANK else waiting
    # Each rank has a time of its own, so that no dump is a copy of another.
    own_time = (int.from_bytes(common_time, "little") + rank).to_bytes(8, "little")
    (folder / f"nccl_trace_rank_{rank}").write_bytes(content.replace(common_time, own_time))
