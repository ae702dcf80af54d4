#!/usr/bin/env python3
"""Holds the runner's speed and accuracy against plain CUDA and against other tools, and prints the ratios.

The peers are used if they are installed: cuda-bench, kernel-tuner and triton, with CuPy. All parts but `check` and
`store` need a GPU. Exits with 1 if a target is missed.
"""

import argparse
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from harness import HERE, PEER_MODULES, Finished, Harness, median_seconds

ROUNDS = 10
# As few samples as the runner takes at the least, and no batched launches.
NVBENCH_AT_ITS_QUICKEST = ["--no-batch", "--stopping-criterion", "sample-count", "--target-samples", "30"]


def agree(ours: float, theirs: float) -> bool:
    return abs(ours - theirs) <= max(0.02 * theirs, 0.15)


def show(title: str, values: Sequence[float], digits: int = 2) -> None:
    print(f"  {title:<19}" + "".join(f"{value:>8.{digits}f}" for value in values))


def column_medians(rows: Sequence[Sequence[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def printed_numbers(done: Finished) -> list[float]:
    return [float(line) for line in done.out.split()]


def compare_medians(bench: Harness, name: str, ours: Sequence[float], theirs: Sequence[float]) -> None:
    show(f"{name}, µs", theirs)
    close = sum(map(agree, ours, theirs))
    bench.judge(f"medians against {name}", f"{close} of 12 agree", "all within 2% or 0.15 µs", close == 12)


def sweep(bench: Harness) -> None:
    pairs = [(bench.runner("twelve_points.yaml", "--format", "json"), bench.plain()) for _ in range(ROUNDS)]
    runs, plains = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    seconds, plain_seconds = median_seconds(runs), median_seconds(plains)
    ratio = seconds / plain_seconds
    print(f"  {runs[-1].phases}")
    bench.judge("whole process", f"{seconds:.3f} s, {ratio:.2f} x plain's {plain_seconds:.3f} s", "1.1 x", ratio <= 1.1)

    medians = column_medians([[point["median_us"] for point in run.points] for run in runs])
    show("runner, samples", column_medians([[point["samples"] for point in run.points] for run in runs]), 0)
    show("runner, µs", medians)
    plain_rows = [printed_numbers(plain) for plain in plains]
    plain_medians = column_medians(plain_rows)
    compare_medians(bench, "plain", medians, plain_medians)
    repeats = [(point, median) for run in runs for point, median in zip(run.points, medians, strict=True)]
    close = sum(agree(point["median_us"], median) for point, median in repeats)
    covered = sum(point["ci_low_us"] <= median <= point["ci_high_us"] for point, median in repeats)
    figure = f"{close} of {len(repeats)} agree with their median, and {covered} intervals cover it"
    bench.judge(f"{ROUNDS} processes", figure, "all within 2% or 0.15 µs", close == len(repeats))
    print(f"  of the plain program's, {sum(sum(map(agree, row, plain_medians)) for row in plain_rows)} agree")

    if nvbench := bench.peer("nvbench"):
        show("nvbench, samples", nvbench["samples"], 0)
        compare_medians(bench, "nvbench", medians, nvbench["medians_us"])
        gain = nvbench["process_seconds"] / seconds
        bench.judge(
            "against nvbench's defaults",
            f"{gain:.0f} x faster than {nvbench['process_seconds']:.1f} s",
            "50 x",
            gain >= 50,
        )
    measuring = statistics.median(run.seconds - run.phase("start") - run.phase("other") for run in runs)
    print(f"  the runner takes {seconds:.2f} s as a process, and {measuring:.3f} s without CUDA's start and end")
    for title, peer in (("nvbench, quick", ["nvbench", *NVBENCH_AT_ITS_QUICKEST]), ("do_bench", ["triton"])):
        if result := bench.peer(*peer):
            show(f"{title}, µs", result["medians_us"])
            whole, inner = result["process_seconds"], result["seconds"]
            print(f"  {title} takes {whole:.2f} s as a process, and {inner:.3f} s without the start of Python and CUDA")


def placement(bench: Harness) -> None:
    """How far a median depends on where the buffers lie, and whether the intervals allow for that."""
    runs = [bench.runner("placement.yaml", "--format", "json") for _ in range(3)]
    every_point = [point for run in runs for point in run.points]
    for n in sorted({point["params"]["n"] for point in every_point}):
        alike = [point for point in every_point if point["params"]["n"] == n]
        medians = [point["median_us"] for point in alike]
        common = statistics.median(medians)
        covered = sum(point["ci_low_us"] <= common <= point["ci_high_us"] for point in alike)
        figure = f"{min(medians):.2f} to {max(medians):.2f} µs; {covered} of {len(alike)} intervals cover {common:.2f}"
        bench.judge(f"{n} floats", figure, "90% of them", covered >= 0.9 * len(alike))


def cache(bench: Harness) -> None:
    """A launch over ever new data is the truth: it finds nothing in L2, and pays for as many writes as it makes."""
    every_point = bench.runner("cold_cache.yaml", "--format", "json").points
    for first in range(0, len(every_point), 3):
        rotating, cold, dirty = (point["metrics"]["each_us"] for point in every_point[first : first + 3])
        params = every_point[first]["params"]
        title = " and ".join(verb for verb in ("reads", "writes") if params[verb]) + f" {params['size'] >> 20} MiB"
        figure = f"{rotating:.1f} µs over new data, {cold:.1f} cold, {dirty:.1f} dirty"
        bench.judge(title, figure, "cold within -5% and +15%", 0.95 < cold / rotating < 1.15)


def calls(bench: Harness) -> None:
    pairs = [
        (bench.runner("many_calls.yaml", "--format", "json").points, printed_numbers(bench.plain("calls")))
        for _ in range(ROUNDS)
    ]
    for i, name in enumerate(["8,000 launches", "32 chunks"]):
        ours, theirs = (
            statistics.median(pair[0][i]["median_us"] for pair in pairs),
            statistics.median(pair[1][i] for pair in pairs),
        )
        ratios = [pair[0][i]["median_us"] / pair[1][i] for pair in pairs]
        samples = statistics.median(pair[0][i]["samples"] for pair in pairs)
        spread = f"rounds from {min(ratios):.2f} to {max(ratios):.2f}"
        figure = f"{ours / theirs:.3f} x plain's {theirs / 1e3:.2f} ms; {spread}, {samples:.0f} samples"
        bench.judge(name, figure, "1.03 x", ours / theirs <= 1.03)


def variants(bench: Harness) -> None:
    caches = [str(bench.folder / f"cache{i}") for i in range(3)]
    cold = [bench.runner("variants.yaml", "--format", "json", RUNNER_CACHE=cache) for cache in caches]
    warm = [bench.runner("variants.yaml", "--format", "json", RUNNER_CACHE=cache) for cache in caches]
    tuner = bench.peer("kernel_tuner")
    for name, runs, target in (("no cache", cold, 5), ("warm cache", warm, 8)):
        samples = statistics.median(point["samples"] for point in runs[-1].points)
        print(f"  {name}: {median_seconds(runs):.2f} s, {samples:.0f} samples a point; {runs[-1].phases}")
        if tuner:
            gain = tuner["seconds"] / median_seconds(runs)
            bench.judge(
                name, f"{gain:.1f} x faster than Kernel Tuner's {tuner['seconds']:.2f} s", f"{target} x", gain >= target
            )


def thousands(count: int) -> list[str]:
    return ["--set", "thousand=" + ",".join(map(str, range(count)))]


def sweep_of_thousands(bench: Harness, count: int) -> Finished:
    path = bench.folder / "points.db"
    done = bench.runner("many_points.yaml", *thousands(count), "--db", str(path))
    with closing(sqlite3.connect(path)) as store:
        time_us, samples = store.execute("SELECT avg(median_us), avg(samples) FROM results").fetchone()
    path.unlink()
    print(f"  {count},000 points of {time_us:.1f} µs and {samples:.0f} samples: {done.phases}", flush=True)
    return done


def points(bench: Harness) -> None:
    """Several processes, since each needs another number of samples."""
    few_mb = sweep_of_thousands(bench, 1).peak_mb
    runs = [sweep_of_thousands(bench, 10) for _ in range(5)]
    rates = sorted(10_000 / run.seconds for run in runs)
    rate, many_mb = statistics.median(rates), max(run.peak_mb for run in runs)
    figure = f"{rate:.0f} a second; rounds from {rates[0]:.0f} to {rates[-1]:.0f}"
    bench.judge("10,000 points", figure, "600", rate >= 600)
    figure = f"{few_mb:.0f} MB for 1,000 and {many_mb:.0f} MB for 10,000"
    bench.judge("memory", figure, "flat, taken as within 10%", many_mb <= 1.1 * few_mb)


def overlap(bench: Harness) -> None:
    """The shipped experiment as it is. The widths are for comparing two builds on one machine."""
    runs = [bench.runner(HERE.parents[1] / "experiments/overlap_sweep.yaml", "--format", "json") for _ in range(3)]
    print(f"  {runs[-1].phases}")
    every_point = [point for run in runs for point in run.points]
    for memory in ("pinned", "pageable"):
        alike = [point for point in every_point if point["params"]["memory"] == memory]
        width = statistics.median((point["ci_high_us"] - point["ci_low_us"]) / point["median_us"] for point in alike)
        print(f"  with {memory} memory, the median interval is {width:.2%} of the time wide")
    seconds = sorted(run.seconds for run in runs)
    figure = f"{median_seconds(runs):.1f} s; rounds from {seconds[0]:.1f} to {seconds[-1]:.1f}"
    bench.judge("overlap_sweep", figure, "under 12 s", median_seconds(runs) < 12)


def check(bench: Harness) -> None:
    command: list[str | Path] = [bench.binaries / "runner", "check", HERE / "speed/many_points.yaml"]
    small, large = (bench.run([*command, *thousands(count)]) for count in (100, 1000))
    bench.judge("100,000 points", f"{small.seconds:.2f} s", "2 s", small.seconds <= 2)
    figure = f"{large.seconds:.1f} s and {large.peak_mb:.0f} MB"
    bench.judge("1,000,000 points", figure, "20 s and 300 MB", large.seconds <= 20 and large.peak_mb <= 300)


def repeat_first_run(store: sqlite3.Connection, nights: int) -> None:
    """Copies every row that belongs to run 1, with new ids."""
    fresh = {
        "run_id": "night + 1",
        "point_id": "point_id + 2000 * night",
        "run_uuid": "run_uuid || night",
        "batch": "batch || night",
    }
    store.execute("CREATE TEMP TABLE nights (night INTEGER PRIMARY KEY)")
    store.executemany("INSERT INTO nights VALUES (?)", [(night,) for night in range(1, nights)])
    for table in ("runs", "runner_columns", "runner_points", "metrics", "operations", "kernels"):
        columns = [fresh.get(row[1], row[1]) for row in store.execute(f"PRAGMA table_info({table})")]
        store.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM nights CROSS JOIN {table}")
    store.commit()


def store(bench: Harness) -> None:
    def one_point(path: str) -> Finished:
        return bench.runner("many_points.yaml", "--device", "model:h100", "--set", "rest=0", "--db", path)

    bench.runner("many_points.yaml", *thousands(2), "--device", "model:h100", "--db", "year.db")
    with closing(sqlite3.connect(bench.folder / "year.db")) as year:
        repeat_first_run(year, 365)
    history = "SELECT * FROM many_points_history WHERE rest = 5 AND thousand = 1"
    for name, query, rows, limit in (
        ("the experiment's view", "SELECT * FROM many_points", 2000, 0.1),
        ("a point's history", history, 365, 1),
    ):
        with closing(sqlite3.connect(bench.folder / "year.db")) as year:
            started = time.monotonic()
            found = len(year.execute(query).fetchall())
            seconds = time.monotonic() - started
        bench.judge(
            name, f"{found} rows in {seconds * 1e3:.0f} ms", f"{limit * 1e3:.0f} ms", found == rows and seconds <= limit
        )
    pairs = [(one_point("year.db"), one_point("empty.db")) for _ in range(21)]
    full, empty = (median_seconds(runs) for runs in zip(*pairs, strict=True))
    figure = f"{full * 1e3:.1f} ms, against {empty * 1e3:.1f} ms on an empty store"
    bench.judge("a run of one predicted point", figure, "no slower, taken as within 10%", full <= 1.1 * empty)


def main() -> int:
    parts = {part.__name__: part for part in (sweep, placement, cache, calls, variants, points, overlap, check, store)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="run only these")
    parser.add_argument("--without", action="append", choices=PEER_MODULES, default=[], help="leave a peer out")
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/bin", help="the folder of the programs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Harness(options.bin.resolve(), Path(folder), options.without)
        for name in options.part or parts:
            print(name, flush=True)
            parts[name](bench)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
