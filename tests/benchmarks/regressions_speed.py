#!/usr/bin/env python3
"""Times `runner regressions` on 365 runs of 2,000 points: with noise alone, and with every point slowed twice.

Needs no GPU. Exits with 1 if the target is missed.
"""

import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from harness import Harness, run_parts
from speed import repeat_first_run, thousands

NIGHTS = 365
POINTS = 2000
TARGET_S = 10


def make_year(bench: Harness) -> None:
    bench.runner("many_points.yaml", *thousands(POINTS // 1000), "--device", "model:h100", "--db", "year.db")
    noise = random.Random(1)
    with closing(sqlite3.connect(bench.folder / "year.db")) as store, store:
        repeat_first_run(store, NIGHTS)
        store.create_function("noise", 0, lambda: noise.gauss(1, 0.01))
        date = "strftime('%Y-%m-%dT%H:%M:%fZ', '2026-01-01', run_id || ' days')"
        store.execute(f"UPDATE runs SET predicted = 0, started_at = {date}")
        store.execute("UPDATE runner_points SET median_us = median_us * noise()")


def slow_down(bench: Harness) -> None:
    with closing(sqlite3.connect(bench.folder / "year.db")) as store, store:
        for run_id in (100, 300):
            store.execute("UPDATE runner_points SET median_us = median_us * 1.2 WHERE run_id >= ?", (run_id,))


def judge(bench: Harness, what: str, expected: int) -> None:
    command = [str(bench.binaries / "runner"), "regressions", "--db", "year.db", "--format", "json"]
    seconds = []
    for _ in range(3):
        started = time.monotonic()
        done = subprocess.run(command, cwd=bench.folder, stdout=subprocess.PIPE, text=True, check=False)
        seconds.append(time.monotonic() - started)
    verdict = json.loads(done.stdout)
    found = sum(len(group["points"]) for group in verdict["alerts"] if group["confirmed"])
    right = (verdict["nights"], verdict["points"], found) == (NIGHTS, POINTS, expected)
    figure = f"{min(seconds):.1f} to {max(seconds):.1f} s, with {found} points confirmed as slower"
    bench.judge(what, figure, f"{TARGET_S} s, with {expected}", right and max(seconds) < TARGET_S)


def quiet_and_slowed(bench: Harness) -> None:
    make_year(bench)
    judge(bench, "a quiet year", 0)
    slow_down(bench)
    judge(bench, "every point slowed twice", POINTS)


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, quiet_and_slowed))
