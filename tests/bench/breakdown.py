"""Prints HolisticTraceAnalysis's breakdown and overlap of a folder of traces, as JSON."""

import json
import sys

from hta.trace_analysis import TraceAnalysis


def main(folder: str) -> None:
    analysis = TraceAnalysis(trace_dir=folder, include_last_profiler_step=True)
    times = analysis.get_temporal_breakdown(visualize=False)
    overlaps = analysis.get_comm_comp_overlap(visualize=False)
    print(json.dumps(times.merge(overlaps, on="rank").sort_values("rank").to_dict("records")))


if __name__ == "__main__":
    main(sys.argv[1])
