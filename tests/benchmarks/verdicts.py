#!/usr/bin/env python3
"""Counts the false verdicts of `ab`, `compare` and `nightly` on an unchanged suite, and the slowdowns that they catch.

The suite has short and long kernels, launches and copies. Needs a GPU. Exits with 1 if a target is missed.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import permutations
from pathlib import Path
from typing import Any

from harness import HERE, Harness

FILES = ("kernels.yaml", "mixed.yaml")
Edit = tuple[str, str, str]
Json = dict[str, Any]
MORE_BYTES = ("mixed.yaml", "copied: size,", "copied: size * 3 // 2,")
# It changes the machine code, and so makes `ab` measure until it is sure, but it doesn't change the work.
OTHER_CONSTANT = ("recur.cu", "0.001F", "0.002F")


def more_rounds(percent: int) -> Edit:
    return "recur.cu", "rounds = 2000;", f"rounds = {20 * (100 + percent)};"


class Suite:
    """A git checkout of the suite."""

    def __init__(self, runner: Path, folder: Path) -> None:
        self.runner = runner
        self.folder = folder
        shutil.copytree(HERE / "verdicts", folder)
        author = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"
        for command in (("init", "-q"), ("add", "."), (*author, "commit", "-qm", "The suite")):
            subprocess.run(["git", *command], cwd=folder, check=True)

    def start(self, store: str, *arguments: str) -> str:
        command = [str(self.runner), *arguments, "--db", store]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"'runner {arguments[0]}' ended with code {done.returncode}:\n{done.stderr}{done.stdout}")
        return done.stdout

    def lines(self, store: str, *arguments: str) -> list[Json]:
        return [json.loads(line) for line in self.start(store, *arguments, "--format", "json").splitlines()]

    def points(self, store: str, *arguments: str) -> list[Json]:
        return [point for line in self.lines(store, *arguments) for point in line["points"]]

    def alerts(self, store: str) -> list[Json]:
        """Runs a night, and returns the points of its confirmed alerts."""
        print("   ", self.start(store, "nightly", *FILES).partition("\n")[0], flush=True)
        groups = [group for line in self.lines(store, "regressions") for group in line["alerts"]]
        return [point for group in groups if group["confirmed"] for point in group["points"]]

    @contextmanager
    def edited(self, *edits: Edit) -> Iterator[None]:
        for name, old, new in edits:
            (self.folder / name).write_text((self.folder / name).read_text().replace(old, new))
        yield
        subprocess.run(["git", "checkout", "-q", "."], cwd=self.folder, check=True)


def is_long_own_kernel(point: Json) -> bool:
    """Whether the point is `recur` alone, at a size that takes a current GPU 100 µs or more."""
    params = point["params"]
    return bool(params["case"] == "own" and params.get("n", params.get("size", 0) // 4) >= 2**21)


def changes_in(points: list[Json], *verdicts: str) -> int:
    changed = [point for point in points if point["verdict"] in verdicts]
    for point in changed:
        print(f"    {point['params']}: {point['verdict']}, {point['ratio_low']:.3f} to {point['ratio_high']:.3f}")
    return len(changed)


def timed_abs(suite: Suite, count: int, *arguments: str) -> tuple[list[list[Json]], list[float]]:
    results, seconds = [], []
    for _ in range(count):
        started = time.monotonic()
        results.append(suite.points("ab.db", "ab", *arguments))
        seconds.append(time.monotonic() - started)
    verdicts = Counter(point["verdict"] for points in results for point in points)
    print(f"    ab {' '.join(arguments)}: {dict(verdicts)}, in {min(seconds):.1f} to {max(seconds):.1f} s", flush=True)
    return results, seconds


def ab_of_equal_code(bench: Harness, suite: Suite, share: float) -> None:
    results, _ = timed_abs(suite, round(30 * share), "mixed.yaml", "HEAD")
    with suite.edited(OTHER_CONSTANT):
        results += timed_abs(suite, round(5 * share), "mixed.yaml", "HEAD", "--max-time", "10s")[0]
        results += timed_abs(suite, round(5 * share), "kernels.yaml", "HEAD")[0]
    wrong = sum(changes_in(points, "slower", "faster") for points in results)
    bench.judge(f"{len(results)} runs of ab with equal work", f"{wrong} points slower or faster", "none", wrong == 0)


def ab_of_slower_kernel(bench: Harness, suite: Suite, share: float) -> None:
    with suite.edited(more_rounds(2)):
        results, seconds = timed_abs(suite, round(10 * share), "kernels.yaml", "HEAD", "--threshold", "1%")
    caught = sum(all(p["verdict"] == "slower" for p in points if is_long_own_kernel(p)) for points in results)
    bench.judge("2% more work", f"caught {caught} times in {len(results)}", "always", caught == len(results))
    figure = f"{statistics.median(seconds):.1f} s, and {max(seconds):.1f} s at most"
    bench.judge("ab of twelve kernel points", figure, "under 10 s", max(seconds) < 10)


def show_drift(runs: list[list[Json]]) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    for points in runs:
        for point in points:
            times[str(point["params"])].append(point["median_us"])
    print(f"    Each point's median over {len(runs)} processes, and how far its times strayed from that:")
    for params, values in times.items():
        median = statistics.median(values)
        print(f"    {median:9.1f} µs {min(values) / median - 1:+7.1%} {max(values) / median - 1:+7.1%}  {params}")


def single_runs(bench: Harness, suite: Suite, share: float) -> None:
    # Each run has a tag of its own, so that none is a repeat of another.
    tags = [f"run={number}" for number in range(round(20 * share) + 1)]
    show_drift([suite.points("single.db", *FILES, "--tag", tag) for tag in tags])
    pairs = [pair for pair in permutations(tags, 2) if abs(tags.index(pair[0]) - tags.index(pair[1])) in (1, 7)]
    wrong = sum(changes_in(suite.points("single.db", "compare", *pair), "slower") for pair in pairs)
    bench.judge(f"{len(pairs)} comparisons of single unchanged runs", f"{wrong} points slower", "none", wrong == 0)
    with suite.edited(more_rounds(10)):
        suite.start("single.db", *FILES, "--tag", "run=slow")
    own = [p for tag in tags for p in suite.points("single.db", "compare", tag, "run=slow") if is_long_own_kernel(p)]
    caught = sum(point["verdict"] == "slower" for point in own)
    bench.judge("10% more work", f"caught at {caught} of {len(own)} points", "all", caught == len(own))


def nights(bench: Harness, suite: Suite, share: float) -> None:
    count = round(20 * share)
    wrong = sum(bool(suite.alerts("quiet.db")) for _ in range(count))
    bench.judge(f"{count} unchanged nights", f"{wrong} with an alert", "none", wrong == 0)

    trials, points = max(round(5 * share), 1), []
    for store in (f"second-{trial}.db" for trial in range(trials)):
        suite.alerts(store)
        with suite.edited(more_rounds(10), MORE_BYTES):
            points += suite.alerts(store)
    kernels = sum(map(is_long_own_kernel, points))
    copies = Counter(p["params"]["memory"] for p in points if p["params"]["case"] in ("upload", "download"))
    bench.judge("10% more work on night 2", f"caught at {kernels} of {5 * trials} points", "all", kernels == 5 * trials)
    for memory in ("pinned", "pageable"):
        figure = f"caught at {copies[memory]} of {4 * trials} points"
        bench.judge(f"50% more {memory} bytes on night 2", figure, "all", copies[memory] == 4 * trials)


PARTS = {"equal": ab_of_equal_code, "slower": ab_of_slower_kernel, "compare": single_runs, "nights": nights}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/bin", help="the folder of the programs")
    parser.add_argument("--program", default="runner", help="scripted_runner rehearses it without a GPU")
    parser.add_argument("--part", action="append", choices=PARTS, help="run only this part; may be repeated")
    parser.add_argument("--share", type=float, default=1, help="make only this share of the repetitions")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder, and keep its stores")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Harness(options.bin.resolve(), Path(folder), [])
        suite = Suite(bench.binaries / options.program, options.keep or bench.folder / "suite")
        for name in options.part or PARTS:
            PARTS[name](bench, suite, options.share)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
