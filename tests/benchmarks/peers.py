"""The benchmark's work, done by other tools. Takes the name of one and its options, and prints a line of JSON."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

SIZES = [2**16, 2**20, 2**24, 2**26]
BLOCKS = [64, 256, 1024]
SCALE = """extern "C" __global__ void scale(const float* in, float* out, int n, float factor) {
  const long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] * factor;
}"""


def scale_launcher() -> Callable[[int, int], None]:
    cupy = import_module("cupy")
    kernel = cupy.RawKernel(SCALE, "scale")
    x, y = cupy.random.random(max(SIZES), cupy.float32), cupy.zeros(max(SIZES), cupy.float32)

    def launch(n: int, block: int) -> None:
        kernel((n // block,), (block,), (x, y, cupy.int32(n), cupy.float32(0.5)))

    launch(SIZES[0], BLOCKS[0])
    cupy.cuda.runtime.deviceSynchronize()
    return launch


def nvbench(*options: str) -> dict[str, Any]:
    bench, cupy = import_module("cuda.bench"), import_module("cupy")
    launch = scale_launcher()

    def scale(state: Any) -> None:
        n, block = state.get_int64("n"), state.get_int64("block")
        with cupy.cuda.ExternalStream(state.get_stream().addressof()):
            state.exec(lambda _: launch(n, block))

    # Its first axis changes fastest.
    bench.register(scale).add_int64_axis("block", BLOCKS).add_int64_axis("n", SIZES)
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        path = Path(folder) / "result.json"
        bench.run_all_benchmarks(["nvbench", "--devices", "0", "--json", str(path), *options])
        seconds = time.monotonic() - started
        states = json.loads(path.read_text())["benchmarks"][0]["states"]

    def figure(state: Any, tag: str) -> float:
        summary = next(summary for summary in state["summaries"] if summary["tag"] == tag)
        return float(next(item["value"] for item in summary["data"] if item["name"] == "value"))

    return {
        "medians_us": [figure(state, "nv/cold/time/gpu/median") * 1e6 for state in states],
        "samples": [round(figure(state, "nv/cold/sample_size")) for state in states],
        "seconds": seconds,
    }


def triton() -> dict[str, Any]:
    do_bench = import_module("triton.testing").do_bench
    import_module("torch").cuda.init()
    launch = scale_launcher()
    started = time.monotonic()
    medians = [do_bench(partial(launch, n, block), return_mode="median") * 1e3 for n in SIZES for block in BLOCKS]
    return {"medians_us": medians, "seconds": time.monotonic() - started}


def kernel_tuner() -> dict[str, Any]:
    tuner, numpy = import_module("kernel_tuner"), import_module("numpy")
    source = (Path(__file__).parent / "speed/tuned.cuh").read_text()
    arguments = [
        numpy.random.default_rng(1).random(2**22, numpy.float32),
        numpy.zeros(2**22, numpy.float32),
        numpy.int32(16),
    ]
    axes = {"block_size_x": [64, 128, 256, 512], "ITEMS": [1, 2, 4, 8], "UNROLL": list(range(1, 9))}
    started = time.monotonic()
    results, _ = tuner.tune_kernel(
        "tuned", source, 2**22, arguments, axes, grid_div_x=["block_size_x", "ITEMS"], lang="nvcuda", quiet=True
    )
    return {"variants": len(results), "seconds": time.monotonic() - started}


if __name__ == "__main__":
    peers: dict[str, Callable[..., dict[str, Any]]] = {
        "nvbench": nvbench,
        "triton": triton,
        "kernel_tuner": kernel_tuner,
    }
    print(json.dumps(peers[sys.argv[1]](*sys.argv[2:])))
