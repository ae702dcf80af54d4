#!/usr/bin/env python3
"""Races the runner's search against Kernel Tuner's genetic algorithm, on one shape of experiments/tune_gemm.yaml.

Both tools start as new processes with empty compile caches, and get the same kernel, axes and restrictions. Kernel
Tuner is stopped at ten times the runner's time. The tools time a kernel differently, so the runner then measures the
leading points of both again, and only those times are compared.

Needs a GPU, PyYAML, and kernel-tuner with cuda-python or CuPy. A seed takes about twelve times as long as one search.
Exits with 1 if a target is missed.
"""

import argparse
import json
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from harness import HERE, Finished, Harness, is_installed

EXPERIMENT = HERE.parents[1] / "experiments/tune_gemm.yaml"
NEAR = 1.05
SOONER = 10
# Besides each tool's successive best points, this many of its fastest are measured again.
LEADERS = 5

Choices = tuple[int, ...]


@dataclass(frozen=True)
class Trial:
    choices: Choices
    time: float  # of the kernel, by the clock of the tool that tried it
    seconds: float  # how far into the search it was tried


@dataclass
class Problem:
    """One shape of the experiment. Both tools' spaces come from the experiment's file."""

    file: dict[str, Any]
    shape: dict[str, int]

    @property
    def names(self) -> list[str]:
        return list(self.file["best"]["over"])

    def choices(self, params: dict[str, Any]) -> Choices:
        return tuple(params[name] for name in self.names)

    def params(self, choices: Choices) -> dict[str, Any]:
        return {**self.shape, **dict(zip(self.names, choices, strict=True)), "case": "mine"}

    def expand(self, expression: str) -> str:
        """The expression in terms of the tuning parameters alone. The file's conditions are valid Python too."""
        known = {name: f"({value})" for name, value in self.file["let"].items()} | self.shape
        expanded = re.sub(r"[a-z_]\w*", lambda name: str(known.get(name[0], name[0])), expression)
        return expanded if expanded == expression else self.expand(expanded)

    def for_kernel_tuner(self) -> dict[str, Any]:
        kernel = self.file["kernels"]["gemm"]
        return {
            "kernel": f"gemm<{', '.join(kernel['template'])}>",
            "source": (EXPERIMENT.parent / kernel["file"]).read_text(),
            "shape": self.shape,
            "axes": {name: self.file["sweep"][name] for name in self.names},
            "restrictions": [self.expand(condition) for condition in self.file["where"]],
        }


def successive_bests(trials: Sequence[Trial]) -> list[Trial]:
    bests: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: trial.seconds):
        if not bests or trial.time < bests[-1].time:
            bests.append(trial)
    return bests


def leading_choices(trials: Sequence[Trial]) -> set[Choices]:
    fastest = sorted(trials, key=lambda trial: trial.time)[:LEADERS]
    return {trial.choices for trial in [*successive_bests(trials), *fastest]}


def run_experiment(bench: Harness, *options: str | Path) -> Finished:
    command = [bench.binaries / "runner", EXPERIMENT, "--format", "json", "--verbose", *options]
    return bench.run(command, CUDA_CACHE_DISABLE="1")


def search_with_runner(bench: Harness, problem: Problem, seed: int) -> tuple[Finished, list[Trial]]:
    store = bench.folder / "search.db"
    done = run_experiment(bench, "--set", f"m={problem.shape['m']}", "--seed", str(seed), "--db", store)
    with closing(sqlite3.connect(store)) as database:
        rows = database.execute(
            "SELECT params, first_objective, seconds FROM runner_candidates WHERE first_objective IS NOT NULL"
        )
        return done, [Trial(problem.choices(json.loads(params)), first, seconds) for params, first, seconds in rows]


def search_with_kernel_tuner(
    bench: Harness, problem: Problem, seed: int, backend: str, limit: float
) -> tuple[Finished, list[Trial]]:
    path = bench.folder / "job.json"
    job = problem.for_kernel_tuner() | {"seed": seed, "backend": backend}
    path.write_text(json.dumps(job | {"limit": limit, "started": time.monotonic()}))
    done = bench.run(
        [sys.executable, HERE / "tuning_peer.py", path],
        CUPY_CACHE_DIR=str(bench.folder / "cupy"),
        CUDA_CACHE_DISABLE="1",
    )
    lines = [json.loads(line) for line in done.out.splitlines() if line.startswith("{")]
    trials = [Trial(tuple(line["values"]), line["time"], line["seconds"]) for line in lines if line["seconds"] <= limit]
    if not trials:
        raise RuntimeError(f"Kernel Tuner measured no point in {limit:.1f} s: {done.err[-2000:]}")
    return done, trials


def measure_again(bench: Harness, problem: Problem, wanted: set[Choices]) -> tuple[dict[Choices, float], float]:
    """The median of each of these points, and that of cuBLAS, in µs."""
    path = bench.folder / "points.jsonl"
    lines = [json.dumps({"experiment": EXPERIMENT.stem, "params": problem.params(choices)}) for choices in wanted]
    path.write_text("\n".join(lines) + "\n")
    points = run_experiment(bench, "--points", path, "--db", bench.folder / "again.db").points
    medians = {problem.choices(p["params"]): p["median_us"] for p in points if p["params"]["case"] == "mine"}
    return medians, next(p["median_us"] for p in points if p["params"]["case"] == "cublas")


def race(bench: Harness, problem: Problem, seed: int, backend: str) -> None:
    ours, our_trials = search_with_runner(bench, problem, seed)
    (answer,) = json.loads(ours.out)["best"]
    winner = problem.choices(answer["params"])
    print(f"  runner: {len(our_trials)} points in {ours.seconds:.2f} s; {ours.phases}", flush=True)

    limit = SOONER * ours.seconds
    theirs, their_trials = search_with_kernel_tuner(bench, problem, seed, backend, limit)
    ending = "stopped" if theirs.seconds >= limit else "ended by itself"
    print(f"  Kernel Tuner: {len(their_trials)} points, {ending} after {min(theirs.seconds, limit):.1f} s")

    wanted = {winner} | leading_choices(our_trials) | leading_choices(their_trials)
    medians, cublas = measure_again(bench, problem, wanted)
    best = min(wanted, key=medians.__getitem__)
    ratios = {choices: medians[choices] / medians[best] for choices in wanted}
    print(f"  best of either: {medians[best]:.1f} µs, against cuBLAS's {cublas:.1f} µs; {problem.params(best)}")
    bench.judge("our winner", f"{ratios[winner]:.3f} x the best's time", f"{NEAR} x", ratios[winner] <= NEAR)

    their_bests = successive_bests(their_trials)
    arrival = next((trial.seconds for trial in their_bests if ratios[trial.choices] <= NEAR), None)
    if arrival is None:
        nearest = min(ratios[trial.choices] for trial in their_bests)
        figure = f"over {SOONER} x; Kernel Tuner came no nearer than {nearest:.3f} x the best's time"
    else:
        figure = f"{arrival / ours.seconds:.1f} x; Kernel Tuner came within {NEAR - 1:.0%} after {arrival:.1f} s"
    if ratios[winner] > NEAR:
        figure = f"none, as our winner is too slow; otherwise {figure}"
    bench.judge("speed-up", figure, f"{SOONER} x", ratios[winner] <= NEAR and arrival is None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/bin", help="the folder of the programs")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--m", type=int, default=2048, help="picks the shape")
    parser.add_argument("--backend", choices=["nvcuda", "cupy"], default="nvcuda", help="Kernel Tuner's")
    options = parser.parse_args()
    for module in ("yaml", "kernel_tuner"):
        if not is_installed(module):
            parser.error(f"the module {module} isn't installed")
    file = import_module("yaml").safe_load(EXPERIMENT.read_text())
    shapes = {shape["m"]: shape for shape in file["sweep"]["shape"]}
    if options.m not in shapes:
        parser.error(f"--m must be one of {list(shapes)}")

    missed: list[str] = []
    for seed in options.seeds:
        print(f"seed {seed}, {shapes[options.m]}", flush=True)
        # A folder for each seed, so that every cache and store starts empty.
        with tempfile.TemporaryDirectory() as folder:
            bench = Harness(options.bin.resolve(), Path(folder), [], missed)
            race(bench, Problem(file, shapes[options.m]), seed, options.backend)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
