#!/usr/bin/env python3
"""Checks that `merge`, `report`, `compare` and `regressions` take time in proportion to the size of the store.

Each command is timed on a small store and on a large one. It needs no GPU: the runs are scripted_runner's.
Exits with 1 if a target is missed.
"""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from harness import Harness, run_parts

NIGHTS = 30
# A command may take this much more than its share, since larger indexes are a little deeper and timings are noisy.
ALLOWANCE = 1.3
# It has a kernel of its own, and the block of 48 gives findings.
EXPERIMENT = """\
sweep: {block: [48, 256], n: [1, 2, 3, 4, 5, 6]}
kernels: {k: {file: k.cu}}
steps: {launch: k, grid: n, block: block, estimate: n * 100us}
baseline: {block: 256}
measure: {samples: 10}
expect: time > 0
"""


def repeat_nights(path: Path, nights: int) -> None:
    """Copies the store's one batch, with new ids and dates. Each copy is tagged with its number."""
    with closing(sqlite3.connect(path)) as store, store:
        runs, points = store.execute("SELECT max(run_id), max(point_id) FROM results").fetchone()
        fresh = {
            "run_id": f"run_id + {runs} * night",
            **{name: f"{name} + {points} * night" for name in ("point_id", "baseline_id", "same_as")},
            "run_uuid": "run_uuid || night",
            "batch": "batch || night",
            "started_at": "strftime('%Y-%m-%dT%H:%M:%fZ', started_at, night || ' days')",
            "tags": "json_object('night', 'n' || night)",
        }
        store.execute("CREATE TEMP TABLE nights (night INTEGER PRIMARY KEY)")
        store.executemany("INSERT INTO nights VALUES (?)", [(night,) for night in range(1, nights)])
        for (table,) in store.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
            columns = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
            if {"run_id", "point_id"} & set(columns):
                values = ", ".join(fresh.get(column, column) for column in columns)
                store.execute(f"INSERT INTO {table} SELECT {values} FROM nights CROSS JOIN {table}")


def make_store(bench: Harness, experiments: int, nights: int) -> str:
    (bench.folder / "k.cu").write_text("__global__ void k() {}\n")
    files = [f"e{number}.yaml" for number in range(experiments)]
    for file in files:
        (bench.folder / file).write_text(EXPERIMENT)
    name = f"{experiments}x{nights}.db"
    bench.run([bench.binaries / "scripted_runner", *files, "--db", name])
    repeat_nights(bench.folder / name, nights)
    return name


def seconds_of(bench: Harness, *arguments: str) -> float:
    """The best of three. A merge starts from no store each time."""
    seconds = []
    for _ in range(3):
        (bench.folder / "merged.db").unlink(missing_ok=True)
        seconds.append(bench.run([bench.binaries / "runner", *arguments]).seconds)
    return min(seconds)


def judge(bench: Harness, what: str, small: float, large: float, growth: int) -> None:
    figure = f"{small:.2f} and {large:.2f} s, {large / small:.1f} times"
    bench.judge(what, figure, f"at most {growth * ALLOWANCE:g} times", large <= small * growth * ALLOWANCE)


def merging(bench: Harness) -> None:
    print("365 and 1,460 runs of one experiment", flush=True)
    stores = [make_store(bench, 1, nights) for nights in (365, 1460)]
    small, large = (seconds_of(bench, "merge", store, "--db", "merged.db") for store in stores)
    judge(bench, "merge", small, large, 4)
    for store in stores:
        shutil.copy(bench.folder / store, bench.folder / f"copy-{store}")
    small, large = (seconds_of(bench, "merge", store, "--db", f"copy-{store}") for store in stores)
    judge(bench, "merge of runs that are there already", small, large, 4)


def reading(bench: Harness) -> None:
    print(f"20 and 200 experiments, on {NIGHTS} nights", flush=True)
    stores = [make_store(bench, experiments, NIGHTS) for experiments in (20, 200)]
    for command in (["report"], ["compare", "n28", "n29"], ["regressions"]):
        small, large = (seconds_of(bench, *command, "--db", store) for store in stores)
        judge(bench, command[0], small, large, 10)


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, merging, reading))
