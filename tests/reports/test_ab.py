"""`runner ab` on git checkouts. The scripted GPU takes its times from the file "slowdown", which revisions change."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from conftest import BINARIES, ROOT

EXPERIMENT = """
sweep: {n: [1, 2]}
kernels: {k: {file: ../src/k.cu, include: [../src], compiler: nvrtc}}
buffers: {x: {type: f32, count: 1}}
steps: {launch: k, grid: 1, block: 32, args: [x], estimate: n * 200us}
"""
KERNEL = '#include "factor.h"\n__global__ void k(float* x) { *x = FACTOR; }\n'


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments, **options):
        settings = "user.name=test", "user.email=test@example.invalid", "protocol.file.allow=always"
        command = ["git", *(word for setting in settings for word in ("-c", setting)), *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True, **options).stdout

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "A change")
        return self.git("rev-parse", "HEAD").strip()

    def everything(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def version(factor, slowdown=1):
    return {"src/factor.h": f"#define FACTOR {factor}\n", "bench/slowdown": str(slowdown)}


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout(tmp_path / "my checkout")
    checkout.commit({"bench/e.yaml": EXPERIMENT, "src/k.cu": KERNEL, ".gitignore": "build/\n", **version(1)})
    return checkout


@pytest.fixture
def ab(run, checkout, tmp_path):
    (tmp_path / "temporary").mkdir()

    def start(*arguments, code=0, file="bench/e.yaml"):
        before = checkout.everything()
        where = {"TMPDIR": str(tmp_path / "temporary")}
        done = run("ab", checkout.folder / file, *arguments, binary="scripted_runner", code=code, **where)
        assert checkout.everything() == before and not list((tmp_path / "temporary").iterdir())
        return done

    return start


def verdicts(done):
    return [point["verdict"] for point in json.loads(done.stdout)["points"]]


def test_the_working_tree_is_measured_in_turns_with_a_revision(ab, checkout, run, tmp_path):
    head = checkout.git("rev-parse", "HEAD").strip()
    checkout.write(version(2, slowdown=1.02))
    result = json.loads(ab("main", "--threshold", "1%", "--format", "json", code=1).stdout)
    assert result["counts"]["slower"] == 2 and result["overall"] == pytest.approx(1.02, rel=0.001)
    assert not result["same_code"] and "code hash of k (2 points)" in [each["what"] for each in result["differences"]]
    with closing(sqlite3.connect(tmp_path / "results.db")) as store:
        runs = store.execute("SELECT substr(batch, -3), purpose, git_commit, git_dirty FROM runs").fetchall()
    assert [name for name, *_ in runs[:4]] == ["A-1", "B-1", "B-2", "A-2"] and len(runs) >= 8
    assert {(name[0], *rest) for name, *rest in runs} == {("A", "ab", head, 0), ("B", "ab", head, 1)}
    assert "no measured runs" in run("regressions", code=2).stderr


def test_two_revisions_use_the_working_trees_experiment_file(ab, checkout):
    checkout.commit(version(2, slowdown=0.5))
    checkout.write({"bench/e.yaml": EXPERIMENT.replace("[1, 2]", "[1, 2, 3]"), **version("no code", slowdown=9)})
    assert verdicts(ab("HEAD~", "HEAD", "--only", "n > 1", "--format", "json")) == ["faster"] * 2
    checkout.git("branch", "a|b_", "HEAD~")
    markdown = ab("HEAD", "a|b_", "--set", "n=4", "--format", "markdown", code=1).stdout
    assert "e.yaml is different in A and B" in markdown
    assert markdown.startswith("### e: 1 slower") and "- B: a\\|b\\_ (" in markdown and "runner-ab-" not in markdown


def test_it_says_when_the_machine_code_is_the_same(ab, checkout):
    checkout.write({"src/k.cu": "// A comment.\n" + KERNEL})
    text = ab("HEAD").stdout
    assert "A and B have the same machine code." in text and "2 same" in text and "4 processes" in text


def test_a_partial_clone_gains_no_objects(ab, checkout, tmp_path):
    checkout.commit(version(2))
    checkout.git("config", "uploadpack.allowFilter", "true")
    checkout.git("clone", "--filter=blob:none", checkout.folder.as_uri(), tmp_path / "clone")
    checkout.folder = tmp_path / "clone"
    assert "code hash of k" in ab("HEAD~", "--device", "model:h100").stdout


def test_a_prediction_takes_one_round(ab):
    assert "(PREDICTED, not measured)" in (text := ab("HEAD", "--device", "model:h100").stdout) and "1 process" in text


def test_untracked_and_ignored_files_serve_both_sides(ab, checkout):
    checkout.commit(version(2, slowdown=2))
    wrapper = '#include "generated.h"\n#include "../src/k.cu"\n'
    text = EXPERIMENT.replace("../src/k.cu", "../new/wrapper.cu").replace("[../src]", "[../build]")
    checkout.write({"build/generated.h": "", "new/wrapper.cu": wrapper, "bench/new.yaml": text})
    done = ab("HEAD~", file="bench/new.yaml", code=1)
    assert "code hash of k" in done.stdout and "working tree's build/generated.h, new/wrapper.cu, which" in done.stdout


def test_an_experiment_in_an_ignored_folder_finds_each_sides_own_code(ab, checkout):
    checkout.write({"build/e.yaml": EXPERIMENT, **version(2)})
    assert "code hash of k" in ab("HEAD", file="build/e.yaml").stdout


def test_a_path_that_leads_back_to_the_checkout_is_refused(ab, checkout):
    checkout.write({"bench/e.yaml": EXPERIMENT.replace("../src/k.cu", f"'{checkout.folder}/src/k.cu'"), **version(2)})
    assert f"would be measured with the working tree's {checkout.folder}/src/factor.h" in ab("HEAD", code=125).stderr


def test_each_side_has_its_own_commit_of_a_submodule(ab, checkout, tmp_path):
    library = Checkout(tmp_path / "library")
    library.commit({"factor.h": "#define FACTOR 1\n"})
    checkout.git("submodule", "add", library.folder, "lib")
    checkout.git("rm", "src/factor.h")
    checkout.commit({"bench/e.yaml": EXPERIMENT.replace("[../src]", "[../lib]")})
    checkout.write({"lib/factor.h": "#define FACTOR 2\n"})
    assert "code hash of k" in ab("HEAD").stdout
    checkout.git("submodule", "deinit", "--force", "lib")
    message = ab("HEAD", code=125).stderr
    assert "factor.h" in message and "The submodule lib isn't checked out" in message


def test_a_side_that_does_not_build_exits_with_125_and_a_bad_file_with_2(ab, checkout):
    checkout.commit(version("no code"))
    message = ab("HEAD~", code=125).stderr
    assert "B, the working tree, doesn't build:" in message and "src/k.cu" in message and "runner-ab-" not in message
    assert "A, HEAD (" in ab("HEAD", "HEAD~", code=125).stderr
    (checkout.folder / "src/k.cu").unlink()
    assert "B, the working tree, doesn't build:" in ab("HEAD~", code=125).stderr
    checkout.write({"bench/e.yaml": EXPERIMENT + "measur: {}"})
    assert "did you mean 'measure'" in ab("HEAD~", "HEAD~", code=2).stderr


def test_nothing_to_judge_exits_with_125(ab, checkout):
    checkout.write({"bench/e.yaml": EXPERIMENT.replace("block: 32", "block: 2048")})
    assert "no point could be judged: skipped in A, skipped in B" in ab("HEAD", code=125).stderr


def test_bad_arguments_are_refused_with_their_cause(ab, tmp_path):
    (tmp_path / "outside.yaml").write_text(EXPERIMENT)
    for arguments, file, cause in [
        (["nowhere"], "bench/e.yaml", "'nowhere' is no revision"),
        (["HEAD", "HEAD~..HEAD"], "bench/e.yaml", "is no revision"),
        (["HEAD"], "none.yaml", "there is no experiment file"),
        (["HEAD"], tmp_path / "outside.yaml", "must be in a git checkout"),
        (["HEAD", "--max-time", "soon"], "bench/e.yaml", "isn't a time"),
        (["HEAD", "--device", "all"], "bench/e.yaml", "on one GPU"),
    ]:
        assert cause in ab(*arguments, file=file, code=2).stderr


def test_an_interrupt_leaves_nothing_behind(checkout, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    checkout.write({"bench/e.yaml": "steps: {launch: spin, grid: 1, block: 1, args: [-4]}"})
    before, deadline = checkout.everything(), time.monotonic() + 30
    command = [BINARIES / "scripted_runner", "ab", checkout.folder / "bench/e.yaml", "HEAD", "--db", "results.db"]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "TMPDIR": str(temporary)}) as process:
        while not any("H" in calls.read_text() for calls in temporary.glob("*/A/bench/calls")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert checkout.everything() == before and not list(temporary.iterdir())


def test_the_manuals_bisect_recipe_finds_the_commit_and_skips_one_that_does_not_build(checkout, tmp_path):
    checkout.git("tag", "v1.2")
    versions = [version(2), version(3), version("no code"), version(4), version(5, slowdown=1.5), version(6, 1.5)]
    commits = [checkout.commit(files) for files in versions]
    (programs := tmp_path / "bin").mkdir()
    (programs / "runner").symlink_to(BINARIES / "scripted_runner")
    environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", "RUNNER_CACHE": str(tmp_path / "cache")}
    recipe = [line for line in (ROOT / "docs/comparing.md").read_text().splitlines() if line.startswith("git bisect")]
    said = "".join(checkout.git(*shlex.split(line, comments=True)[1:], env=environment) for line in recipe)
    assert f"{commits[4]} is the first bad commit" in said
    assert checkout.git("rev-parse", "HEAD").strip() == commits[-1]
