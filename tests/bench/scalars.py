"""Loads runs with TensorBoard.

Usage: `scalars.py python RUN...` prints the count and the mean of each run's loss, and
`scalars.py rust FOLDER` ends when the data server has loaded the folder.
"""

import json
import statistics
import subprocess
import sys


def summary_of_loss(run: str) -> tuple[int, float]:
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(run, size_guidance={"scalars": 0}).Reload()
    values = [event.value for event in events.Scalars("train/loss")]
    return len(values), statistics.fmean(values)


def load_in_data_server(folder: str) -> None:
    from tensorboard_data_server import server_binary

    flags = ["--logdir", folder, "--reload", "once", "--port", "0", "--verbose"]
    with subprocess.Popen([server_binary(), *flags], stderr=subprocess.PIPE, text=True) as server:
        has_loaded = any("Finished load cycle" in line for line in server.stderr or [])
        server.kill()
    sys.exit(0 if has_loaded else 1)


if sys.argv[1] == "rust":
    load_in_data_server(sys.argv[2])
else:
    print(json.dumps([summary_of_loss(run) for run in sys.argv[2:]]))
