"""Unpickles each dump in a folder, and prints the name of the one that is furthest behind."""

import pickle
import sys
from pathlib import Path


def last_call(path: Path) -> int:
    return pickle.loads(path.read_bytes())["entries"][-1]["collective_seq_id"]


print(min(Path(sys.argv[1]).iterdir(), key=last_call).name)
