"""Runs the programs that speed.py compares, and takes their time and memory."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PEER_MODULES = {"nvbench": "cuda.bench", "triton": "triton", "kernel_tuner": "kernel_tuner"}


@dataclass
class Finished:
    seconds: float
    peak_mb: float  # of the largest of its processes
    out: str
    err: str

    @property
    def points(self) -> list[dict[str, Any]]:
        return list(json.loads(self.out)["points"])

    @property
    def phases(self) -> str:
        return self.err.splitlines()[-1]

    def phase(self, name: str) -> float:
        return float(self.phases.split(f" {name} ")[1].split()[0].rstrip(",;"))


def is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def median_seconds(runs: Sequence[Finished]) -> float:
    return statistics.median(run.seconds for run in runs)


@dataclass
class Harness:
    binaries: Path
    folder: Path
    without: list[str]
    missed: list[str] = field(default_factory=list)

    def run(self, command: Sequence[str | Path], **variables: str) -> Finished:
        out, err = self.folder / "out", self.folder / "err"
        environment = os.environ | {"RUNNER_CACHE": str(self.folder / "cache")} | variables
        with out.open("w") as out_file, err.open("w") as err_file:
            started = time.monotonic()
            process = subprocess.Popen(command, stdout=out_file, stderr=err_file, env=environment, cwd=self.folder)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.monotonic() - started
        if status != 0:
            raise RuntimeError(f"{command[0]} failed: {err.read_text()[-2000:]}")
        return Finished(seconds, usage.ru_maxrss / 1024, out.read_text(), err.read_text())

    def runner(self, file: str | Path, *options: str, **variables: str) -> Finished:
        return self.run([self.binaries / "runner", HERE / "speed" / file, "--verbose", *options], **variables)

    def plain(self, *arguments: str) -> Finished:
        return self.run([self.binaries / "plain_speed", *arguments])

    def peer(self, name: str, *options: str) -> dict[str, Any] | None:
        """What it printed, with the time of its whole process. Its compile caches start empty."""
        if name in self.without or not is_installed(PEER_MODULES[name]):
            print(f"  {name} is left out, or isn't installed")
            return None
        done = self.run(
            [sys.executable, HERE / "peers.py", name, *options],
            CUPY_CACHE_DIR=str(self.folder / name),
            CUDA_CACHE_DISABLE="1",
        )
        return {"process_seconds": done.seconds, **json.loads(done.out.splitlines()[-1])}

    def judge(self, what: str, figure: str, target: str, met: bool) -> None:
        print(f"  {what}: {figure} (target: {target}){'' if met else '  MISSED'}", flush=True)
        if not met:
            self.missed.append(what)


def run_parts(description: str | None, *parts: Callable[[Harness], None]) -> int:
    """The main function of a benchmark whose only option is --bin. Returns its exit code."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/bin", help="the folder of the programs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Harness(options.bin.resolve(), Path(folder), [])
        for part in parts:
            part(bench)
    return 1 if bench.missed else 0
