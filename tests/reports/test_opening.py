import fcntl
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from conftest import BINARIES, ROOT
from runner_reports import hosts

FIXTURES = sorted((ROOT / "tests/store/fixtures").glob("*.db"))


def change(path, sql):
    with closing(sqlite3.connect(path)) as store, store:
        return store.execute(sql).fetchall()


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_a_store_of_each_version_is_reported(run, tmp_path, fixture):
    shutil.copy(fixture, tmp_path / "results.db")
    run("report", 1)
    assert "Does a download overlap a kernel?" in (tmp_path / "report.html").read_text()


def test_a_killed_run_is_reported_as_interrupted(run, tmp_path):
    shutil.copy(FIXTURES[-1], tmp_path / "results.db")
    change(tmp_path / "results.db", "UPDATE runs SET status = 'running' WHERE run_id = 1")
    run("report", 1)
    assert change(tmp_path / "results.db", "SELECT status FROM runs WHERE run_id = 1") == [("interrupted",)]


def test_a_store_in_a_read_only_folder_is_reported_and_judged(run, tmp_path):
    kept = tmp_path / "kept 100%?"
    kept.mkdir()
    shutil.copy(FIXTURES[-1], kept / "results.db")
    run("runs", "--db", kept / "results.db")
    kept.chmod(0o555)
    bound = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    for command in ("report", "regressions"):
        subprocess.run([*bound, BINARIES / "runner", command, "--db", kept / "results.db"], cwd=tmp_path, check=True)
    assert (tmp_path / "report.html").exists()
    assert [path.name for path in kept.iterdir()] == ["results.db"]


def test_what_is_no_store_or_a_newer_one_is_refused_and_left_alone(run, tmp_path):
    (tmp_path / "text.db").write_text("notes, not a database, and long enough to have a header")
    change(tmp_path / "theirs.db", "CREATE TABLE runs (a)")
    shutil.copy(FIXTURES[-1], tmp_path / "newer.db")
    change(tmp_path / "newer.db", "PRAGMA user_version = 99")
    for name, cause in (("text.db", "not a database"), ("theirs.db", "not a store"), ("newer.db", "newer runner")):
        before = (tmp_path / name).read_bytes()
        assert cause in run("report", "--db", name, code=3).stderr
        assert (tmp_path / name).read_bytes() == before


def test_an_older_store_that_cannot_be_upgraded_is_reported_from_a_copy(tmp_path):
    shutil.copy(ROOT / "tests/store/fixtures/version_4.db", tmp_path / "results.db")
    (tmp_path / "results.db").chmod(0o444)
    before = (tmp_path / "results.db").read_bytes()
    bound = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run([*bound, BINARIES / "runner", "report", "1"], cwd=tmp_path, check=True)
    assert "Does a download overlap a kernel?" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "results.db").read_bytes() == before


def test_a_store_is_shared_with_this_hosts_runner_but_with_no_other_host(run, tmp_path):
    (tmp_path / "hang.yaml").write_text("steps: {launch: spin, grid: 1, block: 1, args: [-4]}")
    calls, deadline = tmp_path / "calls", time.monotonic() + 30
    with subprocess.Popen([BINARIES / "scripted_runner", "hang.yaml", "--db", "results.db"], cwd=tmp_path) as sweep:
        while not (calls.exists() and "H" in calls.read_text()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        run("regressions")
        sweep.terminate()
    with (tmp_path / "results.db").open("rb") as file:
        other_host = hosts.byte_of_this_host() + 1
        fcntl.fcntl(file, fcntl.F_OFD_SETLK, hosts.FLOCK.pack(fcntl.F_RDLCK, 0, other_host, 1, 0))
        assert "in use on another host" in run("regressions", code=3).stderr


def test_a_reader_says_that_it_waits_for_a_locked_store(tmp_path):
    shutil.copy(FIXTURES[-1], tmp_path / "results.db")
    with closing(sqlite3.connect(tmp_path / "results.db")) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        command = [BINARIES / "runner", "regressions", "--db", "results.db"]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as reader:
            assert reader.stderr.readline().startswith("Waiting for the store")
            other.close()
    assert reader.returncode == 0


def test_the_binary_without_its_python_package_says_how_to_install_it(tmp_path):
    alone = shutil.copy(BINARIES / "runner", tmp_path)
    (tmp_path / "runner_reports.py").write_text("raise SystemExit('imported from the working folder')")
    environment = {"PATH": os.environ["PATH"], "RUNNER_PYTHON": sys.executable}
    done = subprocess.run([alone, "regressions"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 3 and "Install the runner with pip" in done.stderr and "Traceback" not in done.stderr
