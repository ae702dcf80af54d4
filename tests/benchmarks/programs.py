#!/usr/bin/env python3
"""Measures what tracing costs a program, and what a huge trace costs the runner. It needs a GPU, nvcc and PyTorch."""

import re
import statistics
import subprocess
import sys

from harness import HERE, Harness, run_parts

PROGRAMS = HERE.parent / "gpu/programs"
PAIRS = 4


# A pageable copy's speed differs from process to process, so several of each kind take turns.
def overhead(bench: Harness) -> None:
    plain = [sys.executable, str(PROGRAMS / "train.py")]
    traced = [str(bench.binaries / "runner"), "trace", "--nvtx-range", "train_step", "--", *plain]
    for options in ([], ["--small"]):
        started = [
            subprocess.Popen(
                [*command, *options], cwd=bench.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            for command in (plain, traced) * PAIRS
        ]
        times = [float(re.findall(r"a step took (\S+) ms", process.communicate()[0])[0]) for process in started]
        print(f"  without: {sorted(times[::2])}, with: {sorted(times[1::2])}")
        ratio = statistics.median(times[1::2]) / statistics.median(times[::2])
        bench.judge(f"tracing train.py {' '.join(options)}", f"{ratio - 1:+.1%}", "2%", ratio <= 1.02)


def size(bench: Harness) -> None:
    bench.run(["nvcc", "-O2", "-g", "-arch=native", "-o", "shapes", PROGRAMS / "shapes.cu"])
    runner = bench.binaries / "runner"
    done = bench.run([runner, "trace", "--db", "huge.db", "--", "./shapes", "many", "1000000"])
    program = float(re.findall(r"trace_shapes: (\S+) s", done.out)[0])
    figure = f"{done.seconds - program:.1f} s and {done.peak_mb:.0f} MB, after the program's {program:.1f} s"
    bench.judge("a million operations", figure, "15 s and 500 MB", done.seconds - program <= 15 and done.peak_mb <= 500)
    alone = bench.run(["./shapes", "many", "1000000"]).seconds
    print(f"  the program takes {alone:.2f} s without the tracer, so each launch takes {program - alone:.1f} µs longer")
    done = bench.run([runner, "trace", "--db", "cut.db", "--", "./shapes", "many", "2100000"])
    figure = f"{done.seconds:.1f} s in all, and {done.peak_mb:.0f} MB"
    bench.judge("past the limit", figure, "it says so", "it was cut" in done.out)


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, overhead, size))
