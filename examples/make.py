"""Runs the jobs behind the page's examples on this computer's CPU, and packs what they write beside this file.

With PyTorch installed: python examples/make.py [NAME...]
"""

import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
Files = dict[str, str]


def run(arguments: list[str], wanted: list[str], fails: bool = False) -> Files:
    """Python's output as `console.log` and the files that it wrote, if `wanted` matches them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for script in HERE.glob("*.py"):
            shutil.copy(script, folder)
        with (folder / "console.log").open("w") as console:
            environment = {**os.environ, "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
            ended = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, stdout=console, stderr=console)
        if bool(ended.returncode) != fails:
            sys.exit((folder / "console.log").read_text())
        paths = [path for pattern in wanted for path in folder.glob(pattern)]
        return {str(path.relative_to(folder)): anonymous(path.read_text(), folder) for path in paths}


def anonymous(text: str, folder: Path) -> str:
    text = text.replace(str(folder), "/job").replace(sys.prefix, "/env")
    return re.sub(rf"\b({re.escape(socket.getfqdn())}|{re.escape(socket.gethostname())})\b", "node0", text)


def torchrun(ranks: int, options: str) -> list[str]:
    return f"-m torch.distributed.run --master-addr 127.0.0.1 --nproc-per-node {ranks} {options}".split()


def failing(options: str) -> Files:
    files = run(torchrun(4, f"--log-dir logs --redirects 3 train.py {options}"), ["console.log", "logs/**/*.log"], fails=True)
    # torchrun keeps the ranks' logs in logs/RANDOM_ID/.
    return {f"job/{path.split('/', 2)[-1].replace('console', 'torchrun')}": text for path, text in files.items()}


def speed() -> Files:
    """The two take turns, so that a change in the computer's load falls on both."""
    sides = {"baseline": "", "fused-adam": "--fused-adam"}
    return {
        f"{side}/run{repeat}.log": run(torchrun(1, f"train.py --steps 300 {option}"), ["console.log"])["console.log"]
        for repeat in (1, 2, 3)
        for side, option in sides.items()
    }


def straggler() -> Files:
    """Without the events' arguments, which are most of a trace's size."""
    files = run(torchrun(4, "train.py --steps 10 --fused-adam --profile --fault long-rows"), ["*.json"])
    traces = {path: json.loads(text) for path, text in files.items()}
    for trace in traces.values():
        for event in trace["traceEvents"]:
            if event["ph"] == "X":
                event.pop("args", None)
    return {f"traces/{path}": json.dumps(trace, separators=(",", ":")) for path, trace in traces.items()}


EXAMPLES: dict[str, Callable[[], Files]] = {
    "failure": lambda: failing("--fault bad-id"),
    "speed": speed,
    "straggler": straggler,
    "models": lambda: run(["clicks.py"], ["*.csv"]),
    "resume": lambda: failing("--save --fault kill-in-save"),
}


def pack(name: str, files: Files) -> None:
    with tarfile.open(HERE / f"{name}.tar.gz", "w:gz") as archive:
        for path, text in sorted(files.items()):
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))


if __name__ == "__main__":
    for example in sys.argv[1:] or EXAMPLES:
        pack(example, EXAMPLES[example]())
