"""`runner nightly --slurm` on the cluster that ./run starts.

The name has no test_, so that a bare `pytest` can't submit these jobs to a real cluster.
"""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

BINARIES = Path(os.environ.get("RUNNER_BINARIES", Path(__file__).parents[2] / "build/bin")).resolve()
POINTS = 24
SUITE = """
sweep: {{i: {{from: 1, to: 12}}, blocks: [1, 2]}}
steps: {{launch: spin, grid: blocks, block: 1, args: ["{fifth} if i == 5 and blocks == 2 else i * 100us"]}}
baseline: {{blocks: 1}}
"""
HANG = -4


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def wait_for(find):
    deadline = time.monotonic() + 30
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def held_tasks():
    return slurm("squeue", "--noheader", "--array", "--states=PENDING", "--format=%i")


def has_unfinished_run(copy):
    with closing(sqlite3.connect(f"{copy.as_uri()}?immutable=1", uri=True)) as store:
        unfinished = store.execute("SELECT 1 FROM runs WHERE status = 'running'").fetchall()
    return bool(unfinished) and not copy.with_suffix(".exit").exists()


class Site:
    def __init__(self, folder):
        self.folder = folder

    def start(self, *options, sbatch=(), fifth="500us", binary="runner"):
        (self.folder / "suite.yaml").write_text(SUITE.format(fifth=fifth))
        device = ["--device", "model:h100"] if binary == "runner" else []
        command = [BINARIES / binary, "nightly", "suite.yaml", "--db", "all.db", "--slurm", "3", *device, *options]
        environment = {**os.environ, "SQUEUE_PARTITION": "another"}
        return subprocess.Popen(
            [*command, "--", *sbatch], cwd=self.folder, env=environment, stdout=subprocess.PIPE, text=True
        )

    def finish(self, night, code):
        summary = night.communicate(timeout=40)[0]
        assert night.returncode == code, summary
        return summary

    def query(self, sql):
        with closing(sqlite3.connect(self.folder / "all.db")) as store:
            return store.execute(sql).fetchall()


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "it's 100% $HOME's"
    folder.mkdir()
    yield Site(folder)
    slurm("scancel", "--me")


def test_shards_become_one_batch_and_a_slowdown_is_confirmed_on_the_cluster(site):
    site.finish(site.start(), 0)
    assert site.query("SELECT count(DISTINCT batch), group_concat(shard) FROM runs") == [(1, "1/3,2/3,3/3")]
    assert site.query("SELECT count(*), count(DISTINCT params), count(speedup) FROM suite") == [(POINTS,) * 3]
    assert not list((site.folder / "nightly/slurm").iterdir())

    summary = site.finish(site.start("--confirm", "2", fifth="900us"), 1)
    assert summary.startswith(f"1 of {POINTS} points slower") and "blocks=2 i=5" in summary
    assert site.query("SELECT planned_points FROM runs WHERE tags ->> 'nightly' = 'confirm'") == [(2,), (2,)]


def test_a_lost_task_is_reported_and_it_alone_runs_again(site):
    night = site.start(sbatch=["--hold"])
    job = wait_for(held_tasks)[0].partition("_")[0]
    slurm("scancel", f"{job}_2")
    slurm("scontrol", "release", f"{job}_1,{job}_3")
    (again,) = wait_for(lambda: [task for task in held_tasks() if not task.startswith(f"{job}_")])
    assert again.endswith("_2")
    slurm("scontrol", "release", again)

    assert f"Task 2 of 3 in Slurm job {job} was lost" in site.finish(night, 0)
    assert site.query("SELECT count(DISTINCT batch), group_concat(shard) FROM runs") == [(1, "1/3,3/3,2/3")]
    assert site.query("SELECT count(*), count(DISTINCT params) FROM results") == [(POINTS, POINTS)]

    (store,) = site.folder.glob("nightly/slurm/*/attempt-2/*.db")
    subprocess.run([BINARIES / "runner", "merge", store, "--db", site.folder / "all.db"], check=True)
    assert site.query("SELECT count(*) FROM results") == [(POINTS,)]


def test_a_task_that_is_killed_for_good_makes_the_night_incomplete(site):
    night = site.start("--retries", "0", "--confirm", "2", fifth=HANG, binary="scripted_runner")
    wait_for(lambda: (site.folder / "calls").exists() and "H" in (site.folder / "calls").read_text())
    wait_for(lambda: len(slurm("squeue", "--noheader", "--array", "--format=%i")) == 1)
    # The task's own store is on its node, and only copies of it come to the shared folder.
    wait_for(lambda: any(has_unfinished_run(copy) for copy in site.folder.glob("nightly/slurm/*/*/*.partial")))
    assert not list(site.folder.glob("nightly/slurm/*/*/*-wal"))
    slurm("scancel", "--me", "--full", "--signal=KILL")

    summary = site.finish(night, 3)
    assert summary.startswith("The night is incomplete") and "so its points are missing" in summary
    assert site.query("SELECT count(*), sum(status = 'complete') FROM runs WHERE purpose = 'nightly'") == [(3, 2)]


def test_stopping_the_night_cancels_its_job(site):
    night = site.start(sbatch=["--hold"])
    wait_for(held_tasks)
    night.terminate()
    assert "was cancelled" in site.finish(night, 128 + signal.SIGTERM)
    assert held_tasks() == []


def test_sbatchs_refusal_is_passed_on(site):
    assert "invalid partition" in site.finish(site.start(sbatch=["--partition=none"]), 3)


def test_a_bad_file_is_not_tried_again(site):
    assert "suite.yaml:3" in site.finish(site.start(fifth="unknown"), 2)
    assert not list(site.folder.glob("nightly/slurm/*/attempt-2"))
