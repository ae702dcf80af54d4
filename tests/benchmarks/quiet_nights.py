#!/usr/bin/env python3
"""Runs `runner nightly` on an unchanged suite for 20 nights, and once more with its own kernel made 10% slower.

The targets are no alert on the unchanged nights, and then one for that kernel alone, which names its new hash.
Needs a GPU. Exits with 1 if a target is missed.
"""

import argparse
import json
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from harness import HERE, Harness

# The second tells a model of the extra work, and changes nothing on a GPU.
EDITS = (("recur.cu", "rounds = 2000;", "rounds = 2200;"), ("kernels.yaml", "4000 * n", "4400 * n"))


class Suite:
    def __init__(self, runner: Path, folder: Path) -> None:
        self.runner = runner
        self.folder = folder
        shutil.copytree(HERE / "quiet_nights", folder, dirs_exist_ok=True)

    def start(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.runner), *arguments, "--db", "nights.db"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1) or not done.stdout:
            sys.exit(f"'runner {arguments[0]}' ended with code {done.returncode}:\n{done.stderr}{done.stdout}")
        return done

    def night(self, name: str) -> subprocess.CompletedProcess[str]:
        started = time.monotonic()
        done = self.start("nightly", "kernels.yaml", "copies.yaml")
        rounds = sum(line.startswith("Measuring ") and line.endswith(" again") for line in done.stderr.splitlines())
        first, rest = done.stdout.split("\n", 1)
        figures = f"exit {done.returncode}, {rounds} rounds again, {time.monotonic() - started:.1f} s"
        print(f"{name}: {first} ({figures}){rest if done.returncode else ''}", flush=True)
        return done

    def query(self, sql: str) -> list[Any]:
        with closing(sqlite3.connect(self.folder / "nights.db")) as store:
            return store.execute(sql).fetchall()

    def print_spread(self) -> None:
        times: dict[str, list[float]] = defaultdict(list)
        for name, time_us in self.query(
            "SELECT experiment || ' ' || params, median_us FROM results WHERE status = 'ok'"
        ):
            times[name].append(time_us)
        for name, values in sorted(times.items()):
            middle = statistics.median(values)
            print(f"  {name}: {middle:.2f} µs, from {min(values) / middle - 1:+.1%} to {max(values) / middle - 1:+.1%}")

    def slow_the_kernel(self) -> None:
        for name, old, new in EDITS:
            (self.folder / name).write_text((self.folder / name).read_text().replace(old, new))


def measure(bench: Harness, suite: Suite, nights: int) -> None:
    alerts = sum(suite.night(f"night {night + 1}").returncode for night in range(nights))
    suite.print_spread()
    suite.slow_the_kernel()
    last = suite.night("slower kernel")

    verdicts = map(json.loads, suite.start("regressions", "--format", "json").stdout.splitlines())
    groups = [group for verdict in verdicts for group in verdict["alerts"] if group["confirmed"]]
    points = [point for group in groups for point in group["points"]]
    own = [point for point in points if point["params"]["case"] == "own"]
    hashes = [row[0] for row in suite.query("SELECT DISTINCT code_hash FROM kernels WHERE name = 'recur'")]
    named = len(hashes) == 2 and all(code_hash in last.stdout for code_hash in hashes)

    bench.judge(f"{nights} unchanged nights", f"{alerts} with an alert", "none", alerts == 0)
    figure = f"{len(own)} of its 2 points caught, and {len(points) - len(own)} others"
    bench.judge(
        "the slower kernel", figure, "both, and no other", last.returncode == 1 and len(own) == len(points) == 2
    )
    bench.judge("its hashes", f"{' and '.join(hashes)}, {'named' if named else 'not named'}", "named", named)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/bin", help="the folder of the programs")
    parser.add_argument("--program", default="runner", help="scripted_runner rehearses it without a GPU")
    parser.add_argument("--keep", type=Path, metavar="STORE", help="copy the store here, however it ends")
    parser.add_argument("--nights", type=int, default=20, help="how many are unchanged (default: 20)")
    options = parser.parse_args()
    if options.keep and (options.keep.exists() or not options.keep.parent.is_dir()):
        parser.error(f"--keep needs a new file in a folder that exists, not {options.keep}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Harness(options.bin.resolve(), Path(folder), [])
        try:
            measure(bench, Suite(bench.binaries / options.program, bench.folder), options.nights)
        finally:
            if options.keep and (bench.folder / "nights.db").exists():
                with closing(sqlite3.connect(bench.folder / "nights.db")) as store:
                    store.execute("VACUUM INTO ?", (str(options.keep),))
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
