#!/usr/bin/env python3
"""Times `runner report` on a year of runs, and its page on a large sweep. Exits with 1 if a target is missed.

It needs `chromium`, and no GPU: the runs are scripted_runner's.
"""

import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing

from harness import HERE, Harness, run_parts
from speed import repeat_first_run, thousands

sys.path.append(str(HERE.parents[1]))
from tests.reports.browser import Browser

NIGHTS = 365


def measure(bench: Harness, count: int, store: str) -> None:
    bench.run([bench.binaries / "scripted_runner", HERE / "speed/many_points.yaml", *thousands(count), "--db", store])


def age(store: sqlite3.Connection) -> None:
    """Equal nights would compress to nothing, and have no change to mark. The last takes the samples."""
    store.execute(
        "UPDATE runs SET started_at = strftime('%Y-%m-%dT%H:%M:%fZ', started_at, (run_id - ?) || ' days'),"
        " git_commit = printf('%040x', run_id), git_dirty = 0, driver = 570 + run_id / 100",
        (NIGHTS,),
    )
    store.execute("UPDATE runner_points SET median_us = median_us * (1 + random() % 1000 / 1e5)")
    store.execute("UPDATE samples SET point_id = point_id + 2000 * ?", (NIGHTS - 1,))
    store.commit()


def seconds_of(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started


def report_and_use(bench: Harness, store: str) -> None:
    page = bench.folder / "report.html"
    done = bench.run([bench.binaries / "runner", "report", "--db", store, "-o", page])
    figure = f"{done.seconds:.1f} s and {done.peak_mb:.0f} MB, for a page of {page.stat().st_size / 1e6:.1f} MB"
    bench.judge("runner report", figure, "20 s", done.seconds < 20)
    with closing(Browser(bench.folder / "profile")) as browser:
        seconds = seconds_of(lambda: browser.open(page))
        bench.judge("opening it", f"{seconds:.1f} s", "usable, taken as 5 s", seconds < 5)
        actions = {
            "sorting": lambda: browser.click(".points th:nth-child(3) button"),
            "filtering": lambda: browser.enter(".finder input", "99"),
            "choosing a point": lambda: browser.click(".points tbody tr:nth-child(3)"),
            "plotting another measure": lambda: browser.enter(".measure select", "ideal"),
        }
        for name, action in actions.items():
            seconds = seconds_of(action)
            bench.judge(name, f"{seconds:.2f} s", "usable, taken as 1 s", seconds < 1)
        bench.judge("script errors", str(browser.problems or "none"), "none", not browser.problems)


def year(bench: Harness) -> None:
    print(f"{NIGHTS} runs of 2,000 points", flush=True)
    measure(bench, 2, "year.db")
    with closing(sqlite3.connect(bench.folder / "year.db")) as store:
        repeat_first_run(store, NIGHTS)
        age(store)
    report_and_use(bench, "year.db")


def wide(bench: Harness) -> None:
    print("one run of 10,000 points", flush=True)
    measure(bench, 10, "wide.db")
    report_and_use(bench, "wide.db")


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, year, wide))
