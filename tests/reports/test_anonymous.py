import base64
import gzip
import re

import numpy as np
import pytest
from runner_reports.report.anonymous import without_folders
from spins import Spins

EXPERIMENT = """
question: Is it still fast?
sweep: {data: ["'%s/x.npy'"], broken: [0, 1]}  # SECRET remark
kernels: {k: {file: SECRET/k.cu, defines: {BROKEN: broken}, compiler: nvrtc}}
buffers: {x: {type: u8, count: 4, fill: {file: SECRET/x.npy}}}
steps: {launch: k, grid: 1, block: 32, args: [x], estimate: 100us}
process: {env: {TOKEN: SECRET}}
expect:
  # SECRET reason
  - {that: time > 0}
"""
KERNEL = "__global__ void k(unsigned char* x) {\n#if BROKEN\n  SECRET_call();\n#endif\n  *x = 1;\n}"


def everything_in(page):
    text = page.read_text()
    packed = re.findall(r'class="data">([^<]*)<', text)
    assert packed
    return text.partition("<script>")[0] + "".join(gzip.decompress(base64.b64decode(one)).decode() for one in packed)


def test_an_anonymous_report_has_no_path_host_or_source(run, tmp_path):
    (folder := tmp_path / "SECRET").mkdir()
    (folder / "k.cu").write_text(KERNEL)
    np.save(folder / "x.npy", np.zeros(4, np.uint8))
    (tmp_path / "e.yaml").write_text(EXPERIMENT % folder)
    options = "nightly", "e.yaml", "--confirm", "2", "--tag", "who=SECRET"
    run(*options, binary="scripted_runner", code=1, CUDA_SECRET="SECRET1")
    run(*options, binary="scripted_runner", code=1, CUDA_SECRET="SECRET2", SLOWDOWN="2")
    Spins(run, tmp_path).sql("UPDATE runs SET host = 'SECRET' || run_id, gpu_uuid = 'SECRET' || run_id, shard = '1/1'")

    run("report")
    assert everything_in(tmp_path / "report.html").count("SECRET") > 10
    run("report", "--anonymous")
    text = everything_in(tmp_path / "report.html").replace("CUDA_SECRET changed", "")
    assert "SECRET" not in text and str(tmp_path) not in text
    for kept in (
        "2 of 2 points slower or failing",
        "Suspect: host changed",
        "Is it still fast?",
        "data=x.npy",
        "1.2.3",
    ):
        assert kept in text


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("/home/jo smith/data/x.npy", "x.npy"),
        ("can't read '/home/jo/x.npy' or ../jo/y", "can't read 'x.npy' or y"),
        ("data=private/set/x.npy, n=1", "data=x.npy, n=1"),
        *((text, text) for text in ("12 GB/s", "time /n / m", "shard 1/2", "bytes/time > 0.5", "n/2.5")),
    ],
)
def test_only_paths_lose_their_folders(text, short):
    assert without_folders({"in": [text]}) == {"in": [short]}
