#!/usr/bin/env python3
"""Measures Triton kernels through the runner: against the same cubin, and against do_bench. It needs a GPU."""

import shutil
import sys
import time

from harness import HERE, Harness, run_parts


def with_files(bench: Harness) -> dict[str, str]:
    shutil.copytree(HERE / "triton_sweep", bench.folder, dirs_exist_ok=True)
    return {"TRITON_CACHE_DIR": str(bench.folder / "triton")}


def same_cubin(bench: Harness) -> None:
    variables = with_files(bench)
    bench.run([sys.executable, "ops.py", "cubin"], **variables)
    points = bench.runner(bench.folder / "same_cubin.yaml", "--format", "json", **variables).points
    for cubin, triton in zip(points[::2], points[1::2], strict=True):
        ours, theirs = triton["median_us"], cubin["median_us"]
        is_close = abs(ours - theirs) <= max(0.02 * theirs, 0.15)
        bench.judge(f"n = {cubin['params']['n']}", f"{ours:.2f} against {theirs:.2f} µs", "2% or 0.15 µs", is_close)


def sweep(bench: Harness) -> None:
    variables = with_files(bench)
    shutil.rmtree(variables["TRITON_CACHE_DIR"], ignore_errors=True)

    def seconds_after_imports() -> float:
        (bench.folder / "imported_at").unlink(missing_ok=True)
        print(bench.runner(bench.folder / "sweep.yaml", **variables).phases)
        return time.time() - float((bench.folder / "imported_at").read_text())

    cold, warm = seconds_after_imports(), seconds_after_imports()
    peer = float(bench.run([sys.executable, "ops.py"], **variables).out)
    bench.judge("48 configurations", f"{warm:.2f} s against {peer:.2f} s", "a third", warm <= peer / 3)
    shutil.rmtree(variables["TRITON_CACHE_DIR"])
    serial = float(bench.run([sys.executable, "ops.py"], **variables).out) - peer
    bench.judge("compiling them", f"{cold - warm:.2f} s against {serial:.2f} s", "less", cold - warm < serial)


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, same_cubin, sweep))
