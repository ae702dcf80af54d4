"""Measures how soon the search finds the best point of recorded and made-up spaces, and how long it takes to choose.

It needs no GPU. A recorded space is a .csv.xz file with a column for each axis and a last column of times, in which an
empty time is a point that failed. The FAIR Benchmark Hub for Auto-Tuning (doi 10.5281/zenodo.15364124) has the data.
"""

import argparse
import json
import lzma
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import HERE, Harness
from search_made_up import write_spaces

CARRIED = [("gemm_2080ti", "gemm_3090"), ("conv_a100", "conv_a4000"), ("conv_a4000", "conv_mi250x")]

Curve = list[float]  # the optimum's time over the best time so far, after each point


@dataclass
class Replays:
    bench: Harness
    seeds: int

    def curves(self, files: Sequence[Path], each: int, points: int, noise: float = 0) -> list[Curve]:
        numbers = [str(number) for number in (self.seeds, each, points, noise)]
        done = self.bench.run([self.bench.binaries / "search_spaces", "replay", *numbers, *files])
        return [json.loads(line) for line in done.out.splitlines()]

    def table(self, files: Sequence[Path], each: int, marks: Sequence[int], noise: float = 0) -> list[Curve]:
        print(f"{each} points a round, after {', '.join(map(str, marks))} points (in brackets, the runs within 5%)")
        everything = []
        for file in files:
            curves = self.curves([file], each, marks[-1], noise)
            show(file.stem, curves, marks)
            everything += curves
        show("all", everything, marks)
        return everything


def mean_after(curves: Sequence[Curve], points: int) -> float:
    return statistics.mean(curve[points - 1] for curve in curves)


def show(name: str, curves: Sequence[Curve], marks: Sequence[int]) -> None:
    close = [statistics.mean(curve[mark - 1] >= 1 / 1.05 for curve in curves) for mark in marks]
    cells = [f"{mean_after(curves, mark):.3f} ({share:4.0%})" for mark, share in zip(marks, close, strict=True)]
    print(f"  {name:34}", *cells, flush=True)


def recorded(replays: Replays, folder: Path) -> None:
    files = {}
    for packed in sorted(folder.glob("*.csv.xz")):
        file = replays.bench.folder / packed.stem
        file.write_bytes(lzma.decompress(packed.read_bytes()))
        files[file.stem] = file
    if not files:
        sys.exit(f"{folder} has no .csv.xz files")
    curves = replays.table(list(files.values()), 8, (50, 100, 200))
    for points, target in ((100, 0.95), (200, 0.98)):
        mean = mean_after(curves, points)
        replays.bench.judge(f"After {points} points", f"{mean:.3f} of the optimum", str(target), mean >= target)
    replays.table(list(files.values()), 16, (48, 64, 96, 192))

    print("A second problem, 8 points a round, after 8, 24, 50, 100 points")
    for first, second in CARRIED:
        if first in files and second in files:
            show(f"{second} alone", replays.curves([files[second]], 8, 100), (8, 24, 50, 100))
            show(f"  after {first}", replays.curves([files[first], files[second]], 8, 100), (8, 24, 50, 100))


def made_up(replays: Replays) -> None:
    print("Made-up spaces, with 1.5% of noise")
    replays.table(write_spaces(replays.bench.folder), 16, (48, 64, 96, 192), 0.015)


def speed(bench: Harness) -> None:
    print("Choosing a round, in the processor's time: the slowest of ten")
    for space, told, each in (
        ("plain", 500, 8),
        ("plain", 500, 64),
        ("plain", 5000, 8),
        ("wide", 500, 8),
        ("chained", 500, 8),
        ("opaque", 16, 8),
    ):
        done = bench.run([bench.binaries / "search_spaces", "time", space, str(told), str(each)])
        slowest = max(json.loads(done.out))
        what, figure = f"{space}, {told} told, {each} a round", f"{slowest:.0f} ms, {done.peak_mb:.0f} MB"
        if space == "opaque":
            print(f"  {what}: {figure}")
        else:
            bench.judge(what, figure, "100 ms, 300 MB", slowest < 100 and done.peak_mb < 300)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", type=Path, nargs="?", help="a folder of recorded spaces")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/bin", help="the folder of the programs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Harness(options.bin.resolve(), Path(folder), [])
        speed(bench)
        if options.spaces:
            recorded(Replays(bench, options.seeds), options.spaces)
        made_up(Replays(bench, options.seeds))
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
