#!/usr/bin/env python3
"""Runs the overlap sweep in turns with a plain CUDA program that makes the same calls, and compares the times.

Needs a GPU. Exits with 1 if any point differs by more than 5%.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOLERANCE = 0.05

Point = tuple[int, int, str, str]


def run_plain(binaries: Path) -> dict[Point, float]:
    output = subprocess.run([binaries / "plain_overlap"], check=True, stdout=subprocess.PIPE, text=True).stdout
    rows = csv.reader(output.splitlines())
    return {(int(size), int(hops), memory, case): float(median) for size, hops, memory, case, median in rows}


def run_runner(binaries: Path) -> dict[Point, float]:
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [binaries / "runner", ROOT / "experiments/overlap_sweep.yaml", "--format", "json"]
        command += ["--set", "schedule=spin"]
        started = time.monotonic()
        done = subprocess.run([*command, "--db", Path(folder) / "r.db"], check=False, capture_output=True, text=True)
        seconds = time.monotonic() - started
    if not done.stdout:
        sys.exit(done.stderr)
    run = json.loads(done.stdout)
    print(f"runner on {run['gpu']}: exit code {done.returncode} after {seconds:.1f} s", flush=True)
    axes = ("size", "hops", "memory", "case")
    return {tuple(point["params"][axis] for axis in axes): point["median_us"] for point in run["points"]}


def spread(times: list[float]) -> float:
    return (max(times) - min(times)) / statistics.median(times)


def summarize(title: str, ratios: list[float]) -> bool:
    close = sum(abs(ratio - 1) <= TOLERANCE for ratio in ratios)
    print(
        f"{title}: {close} of {len(ratios)} points within {TOLERANCE:.0%}; "
        f"ratios {min(ratios):.3f} to {max(ratios):.3f}, geometric mean {statistics.geometric_mean(ratios):.3f}"
    )
    return close == len(ratios)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="the folder of both programs")
    parser.add_argument("--rounds", type=int, default=14)
    options = parser.parse_args()

    plain: dict[Point, list[float]] = defaultdict(list)
    runner: dict[Point, list[float]] = defaultdict(list)
    for _ in range(options.rounds):
        for times, run in ((plain, run_plain), (runner, run_runner)):
            for point, median in run(options.bin.resolve()).items():
                times[point].append(median)

    print("Medians over the rounds, each with the range of its rounds.")
    print(f"{'size':>10} {'hops':>7} {'memory':<9}{'case':<15}{'plain µs':>17}{'runner µs':>17}{'ratio':>7}")
    ratios = {point: statistics.median(runner[point]) / statistics.median(plain[point]) for point in plain}
    for point, ratio in ratios.items():
        size, hops, memory, case = point
        both = "".join(f"{statistics.median(t):10.1f} {spread(t):6.1%}" for t in (plain[point], runner[point]))
        print(f"{size:>10} {hops:>7} {memory:<9}{case:<15}{both}{ratio:7.3f}")
    agree = summarize("runner against plain", list(ratios.values()))
    if options.rounds > 1:
        # What the host's own drift does to such a comparison.
        halves = [statistics.median(times[::2]) / statistics.median(times[1::2]) for times in plain.values()]
        summarize("plain's odd rounds against its even ones", halves)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
