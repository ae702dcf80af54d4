"""The examples in the README and docs/ work."""

import re
import shutil
import subprocess

import pytest
from conftest import BINARIES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# An example with no steps is part of a file. Each of those is completed by the entry for its first key.
REST_OF_FILE = {
    "measure": "kernels: {transpose: {source: '__global__ void transpose() {}'}}\n"
    "steps: {launch: transpose, grid: 1, block: 32}",
    "verify": """
sweep: {n: [4]}
buffers: {output: {type: f32, count: n}, sum: {type: f32, count: 1}, expected: {type: f32, count: 1}}
cases: {cpu: &steps [{set: output}, {set: sum}], gpu: *steps}
baseline: {case: cpu}
""",
    "best": "sweep: {tile: [1, 2], unroll: [1], stages: [1]}\nsteps: {launch: empty, grid: tile, block: 32}",
    "search": "sweep: {n: [1, 2]}\nbest: {over: n}\nsteps: {launch: empty, grid: n, block: 32}",
    "kernels": """
sweep: {block: [32], unroll: [2]}
streams: [s]
steps: [{launch: reduce, grid: 1, block: block}, {call: reduce_cpu}, {call: gemm, args: [s]}]
""",
}
SOURCES = {
    "reduction.cu": "__constant__ float weights[3];\n"
    "namespace app { template <class T, int N> __global__ void reduce_sum() { __nanosleep(weights[UNROLL]); } }",
    "reference.cpp": "void reduce_cpu() {}",
    "gemm.cu": "void gemm(cudaStream_t) {}",
    "ops.py": "def softmax(x, scale=1, num_warps=4): pass",
    "softmax.cu": "__global__ void softmax_rows(const float*, float*, int) {}",
    "copy.cu": "#include <cuda.h>\n__global__ void load_box(CUtensorMap) {}",
    "expected.npy": "\x93NUMPY\x01\x00\x40\x00"
    + "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }".ljust(63)
    + "\n\0\0\0\0",
}


def blocks(language):
    found = [
        (page, text)
        for page in PAGES
        for text in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]
    return [pytest.param(text, id=page.name) for page, text in found]


@pytest.mark.parametrize("text", blocks("yaml"))
def test_yaml_passes_check(run, tmp_path, text):
    shutil.copytree(ROOT / "experiments/own_kernel", tmp_path / "own_kernel")
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source, encoding="latin-1")
    keys = re.findall(r"^(\w+):", text, re.M)
    if not {"steps", "cases", "program"} & set(keys):
        text += REST_OF_FILE[keys[0]] if keys else "steps: {launch: empty, grid: 1, block: 32}"
    (tmp_path / "example.yaml").write_text(text)
    assert "to measure" in run("check", "example.yaml").stdout


def queries():
    statements = [part for block in blocks("sql") for part in block.values[0].split(";\n") if part.strip()]
    shell = [query for page in PAGES for query in re.findall(r'sqlite3 .*?results\.db "(.*?)"', page.read_text())]
    return statements + shell


def test_every_query_gives_rows(run, tmp_path):
    sweep = ROOT / "experiments/overlap_sweep.yaml"
    # The expectations are about a real GPU.
    (tmp_path / sweep.name).write_text(sweep.read_text().partition("\nexpect:")[0] + "\nbest: {over: case}")
    run(sweep.name, binary="scripted_runner")
    run(sweep.name, "--device", "model:h100")
    assert len(queries()) >= 5
    for query in queries():
        done = subprocess.run(
            ["sqlite3", "results.db"], input=query, cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.stdout, query + done.stderr


def test_every_option_in_a_command_exists():
    for page in PAGES:
        for line in re.findall(r"^(?:\$ )?(?:build/bin/)?runner (.*)", page.read_text(), re.M):
            first = line.split()[0]
            command = [first] if first.isalpha() else []
            help_text = subprocess.check_output([BINARIES / "runner", *command, "--help"], text=True)
            for option in re.findall(r"(?<!\S)--[a-z-]+", line.partition(" -- ")[0]):
                assert option in help_text, f"{page.name}: {line}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
