"""Kernel Tuner's half of tuning.py: tunes the matrix product with its genetic algorithm, until the time is up.

Takes a JSON file that describes the job. For each point that it measures, it prints a line of JSON with the point's
choices, its time by Kernel Tuner's clock, and the seconds since the process was started.

Kernel Tuner keeps its default population, crossover, mutation and number of timed launches. It verifies nothing, which
saves it time that the runner spends on every point.
"""

import json
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


def point_logger(names: list[str], started: float) -> Callable[[dict[str, Any]], int]:
    """A metric that prints each new point, since Kernel Tuner returns its results only at the end."""
    seen: set[tuple[int, ...]] = set()

    def log(result: dict[str, Any]) -> int:
        values = tuple(int(result[name]) for name in names)
        if values not in seen:
            seen.add(values)
            line = {"values": values, "time": float(result["time"]) / 1e3, "seconds": time.monotonic() - started}
            print(json.dumps(line), flush=True)
        return len(seen)

    return log


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.setitimer(signal.ITIMER_REAL, job["started"] + job["limit"] - time.monotonic())

    # Kernel Tuner imports PyTorch if it is installed, which takes seconds and isn't needed here.
    sys.modules["torch"] = None  # type: ignore[assignment]
    tuner, numpy = import_module("kernel_tuner"), import_module("numpy")
    del sys.modules["torch"]
    # Its genetic algorithm draws from the global generators, and ignores the argument `seed`.
    random.seed(job["seed"])
    numpy.random.seed(job["seed"])

    m, n, k = (job["shape"][name] for name in "mnk")
    a, b = (2 * numpy.random.default_rng(count).random(count, numpy.float32) - 1 for count in (m * k, k * n))
    tuner.tune_kernel(
        job["kernel"],
        job["source"],
        (n, m),
        [a, b, numpy.zeros(m * n, numpy.float32), numpy.int32(n), numpy.int32(k)],
        job["axes"],
        restrictions=job["restrictions"],
        block_size_names=["threads_x", "threads_y"],
        grid_div_x=["threads_x", "tn"],
        grid_div_y=["threads_y", "tm"],
        defines={},
        lang=job["backend"],
        compiler_options=["--std=c++17"],
        strategy="genetic_algorithm",
        strategy_options={"maxiter": 10**9, "max_fevals": 10**9},
        metrics={"points": point_logger(list(job["axes"]), job["started"])},
        quiet=True,
    )


if __name__ == "__main__":
    main()
