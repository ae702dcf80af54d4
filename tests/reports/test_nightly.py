import fcntl
import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import BINARIES, ROOT
from runner_reports import nightly
from runner_reports.nightly.options import parse
from runner_reports.nightly.summary import Outcome, junit_of

SUITE = """
sweep: {{name: [steady, edited]}}
steps: {{launch: spin, grid: 1, block: 1, args: ["{edited} if name == 'edited' else 100us"]}}
"""
FAIL, HANG = -1, -4


@pytest.fixture
def night(run, tmp_path):
    def start(*options, edited="200us", more="", code=0, **environment):
        (tmp_path / "suite.yaml").write_text(SUITE.format(edited=edited) + more)
        return run("nightly", "suite.yaml", *options, binary="scripted_runner", code=code, **environment)

    return start


def query(tmp_path, sql):
    with closing(sqlite3.connect(tmp_path / "results.db")) as store:
        return store.execute(sql).fetchall()


def measured_again(tmp_path):
    """The points of the rounds of the last night."""
    sql = "SELECT params ->> 'name' FROM results JOIN runs USING (run_id) WHERE tags ->> 'nightly' = 'confirm'"
    sql += " AND run_id > (SELECT max(run_id) FROM runs WHERE purpose = 'nightly')"
    return [name for (name,) in query(tmp_path, sql)]


def junit(tmp_path):
    return ElementTree.parse(tmp_path / "nightly/junit.xml").getroot()


def test_a_slowdown_is_confirmed_reported_and_accepted(night, run, tmp_path):
    assert night().stdout.startswith("2 of 2 series began anew")
    assert sorted(measured_again(tmp_path)) == ["edited"] * 4 + ["steady"] * 4
    assert (junit(tmp_path).get("skipped"), junit(tmp_path).get("failures")) == ("2", "0")

    done = night("--notify", 'cat >told; echo "$RUNNER_EXIT_CODE" >code', edited="400us", code=1)
    assert done.stdout.startswith("1 of 2 points slower or failing.") and "Suspect: experiment file" in done.stdout
    assert measured_again(tmp_path) == ["edited"] * 4
    assert query(tmp_path, "SELECT count(*), max(run_id) FROM suite") == [(2, 6)]
    assert query(tmp_path, "SELECT purpose FROM runs ORDER BY run_id") == ([("nightly",)] + [("confirm",)] * 4) * 2
    assert (tmp_path / "told").read_text() == (tmp_path / "nightly/summary.md").read_text()
    assert "| name=edited |" in (tmp_path / "told").read_text() and (tmp_path / "code").read_text() == "1\n"
    assert [case.get("name") for case in junit(tmp_path).findall(".//testcase[failure]")] == ["name=edited"]
    assert (
        "(the least margin), from 5 measurements"
        in junit(tmp_path).find(".//testcase[@name='name=steady']/system-out").text
    )
    run("report")
    for name in ("nightly/report.html", "report.html"):
        opening = (tmp_path / name).read_text().partition("<body>")[2].partition("</header>")[0]
        assert "1 of 2 points slower" in opening and "Suspect: experiment file" in opening
        assert opening.count("<circle") == 2 and opening.count('class="slow"') == 1

    night(edited="400us", code=1)
    assert measured_again(tmp_path) == []
    run("prune", "--older-than", "0")
    assert json.loads(run("regressions", "--format", "json", code=1).stdout)["alerts"][0]["events"][0]["run_id"] == 6
    run("accept", "suite")
    run("regressions")


def test_a_slow_process_raises_no_alert(night, run, tmp_path):
    night()
    once = tmp_path / "once"
    once.write_text(f'#!/bin/sh\n[ -e slowed ] || export SLOWDOWN=2\n: >slowed\nexec "{BINARIES}/scripted_runner" "$@"')
    once.chmod(0o755)
    environment = {**os.environ, "RUNNER_BINARY": str(once), "RUNNER_DB": "", "PYTHONPATH": str(ROOT / "scripts")}
    command = [sys.executable, "-m", "runner_reports", "nightly", "suite.yaml"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert "2 looked slow, but fell within the margin" in done.stdout
    assert sorted(measured_again(tmp_path)) == ["edited", "steady"]
    run("regressions")


def test_each_gpu_is_judged_and_measured_again(night, tmp_path):
    options = "--device", "all", "--per-gpu", "--confirm", "2"
    night(*options, GPUS="2")
    done = night(*options, GPUS="2", SLOWDOWN="2", code=1)
    assert done.stdout.startswith("4 of 4 points slower") and "Scripted GPU GPU-feed1" in done.stdout
    assert len(measured_again(tmp_path)) == 8


def test_a_point_that_was_not_run_does_not_pass(night, tmp_path):
    night()
    assert "2 points; 1 not run" in night("--only", "name == 'steady'").stdout
    assert [case.get("name") for case in junit(tmp_path).findall(".//testcase[skipped]")] == ["name=edited"]


def test_a_report_that_breaks_does_not_silence_the_night(tmp_path, monkeypatch):
    (tmp_path / "suite.yaml").write_text(SUITE.format(edited="1us"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUNNER_BINARY", str(BINARIES / "scripted_runner"))
    monkeypatch.setattr(nightly.binary, "catch_interrupts", lambda: None)
    monkeypatch.setattr(nightly.report, "write", lambda *_: 1 / 0)
    assert nightly.main(["suite.yaml", "--db", "results.db", "--notify", "cat >told"]) == 3
    assert "There is no report: ZeroDivisionError" in (tmp_path / "told").read_text()


def test_a_failure_and_an_expectation_are_confirmed(night, tmp_path):
    night(edited=FAIL, more="expect: [{that: time < 1us, if: name == 'steady'}]", code=1)
    assert sorted(measured_again(tmp_path)) == ["edited"] + ["steady"] * 4
    assert sorted(failure.get("type") for failure in junit(tmp_path).iter("failure")) == ["expectation", "failed"]


def test_a_night_that_skips_everything_is_incomplete_whatever_was_accepted(run, tmp_path):
    def night(block, code):
        (tmp_path / "k.yaml").write_text(f"steps: {{launch: spin, grid: 1, block: {block}, args: [100us]}}")
        return run("nightly", "k.yaml", "--db", "Bo's store.db", binary="scripted_runner", code=code).stdout

    assert night(2048, code=3).startswith("The night is incomplete.\n\n  No point has a time")
    assert (junit(tmp_path).get("errors"), junit(tmp_path).get("skipped")) == ("1", "1")
    night(32, code=0)
    summary = night(2048, code=3)
    assert "1 point skipped since" in summary and junit(tmp_path).find(".//failure").get("type") == "skipped"
    run(*shlex.split(summary.partition("as normal: runner ")[2].splitlines()[0]))
    assert "skipped since" not in night(2048, code=3)


def test_a_host_that_slows_the_copies_and_their_reference_raises_no_alert(run, tmp_path):
    def night(code=0, **environment):
        return run("nightly", "copy.yaml", binary="scripted_runner", code=code, **environment).stdout

    text = "buffers: {h: {bytes: 16MB, memory: pinned}, d: {bytes: 16MB}}\nsteps: {copy: h, to: d}"
    (tmp_path / "copy.yaml").write_text(text)
    night()
    assert "host is slower than usual (pinned upload of 8 MiB +50%)" in night(SLOWDOWN="1.5", HOST_SLOWDOWN="1.5")
    assert night(code=1, SLOWDOWN="1.5").startswith("1 of 1 point slower")


def test_a_missing_gpu_is_told_of_and_leaves_no_old_report(night, tmp_path):
    (tmp_path / "nightly").mkdir()
    (tmp_path / "nightly/report.html").write_text("<html>last night's")
    (tmp_path / "broken").touch()
    night("--notify", "cat >told", code=3)
    assert "incomplete" in (tmp_path / "told").read_text() and "fell off the bus" in (tmp_path / "told").read_text()
    assert "no usable GPU" in junit(tmp_path).find(".//error").get("message")
    assert not (tmp_path / "nightly/report.html").exists()


def test_a_bad_file_is_told_of(night, tmp_path):
    night("--notify", "cat >told", more="measur: {}", code=2)
    assert "did you mean 'measure'" in (tmp_path / "told").read_text()


def test_a_second_night_on_the_store_is_refused(night, tmp_path):
    with (tmp_path / "results.db.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another 'runner nightly'" in night(code=3).stdout
    assert not (tmp_path / "results.db").exists() and not (tmp_path / "nightly").exists()


def test_a_store_in_no_folder_is_refused(night):
    assert "there is no folder" in night("--db", "none/results.db", code=3).stdout


def test_a_notification_that_fails_is_an_error(night):
    assert "--notify ended with code 7" in night("--notify", "exit 7", code=3).stderr


def test_predictions_are_marked_and_options_reach_the_runs(night, tmp_path):
    tag = "note=a\"b'); $(touch made) <x>"
    done = night("--device", "model:h100", "--only", "name == 'steady'", "--tag", tag, "--db", "results.db")
    assert "(predicted, not measured): 1 point," in done.stdout
    assert query(tmp_path, "SELECT 'note=' || (tags ->> 'note') FROM runs") == [(tag,)]


def test_a_night_that_is_stopped_ends_its_sweep_and_says_so(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE.format(edited=HANG))
    command = [BINARIES / "scripted_runner", "nightly", "suite.yaml", "--db", "results.db"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        calls = tmp_path / "calls"
        while process.poll() is None and not (calls.exists() and "H" in calls.read_text()):
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert "interrupted by SIGTERM" in (tmp_path / "nightly/summary.md").read_text()
    assert query(tmp_path, "SELECT status FROM runs") == [("interrupted",)]


def test_the_sweep_of_a_killed_night_keeps_the_lock(run, tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE.format(edited=HANG))
    (tmp_path / "quick.yaml").write_text(SUITE.format(edited="1us"))
    command = [BINARIES / "scripted_runner", "nightly", "suite.yaml", "--db", "results.db"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        calls = tmp_path / "calls"
        while process.poll() is None and not (calls.exists() and "H" in calls.read_text()):
            time.sleep(0.02)
        process.kill()
    try:
        assert "another 'runner nightly'" in run("nightly", "quick.yaml", binary="scripted_runner", code=3).stdout
    finally:
        os.killpg(process.pid, signal.SIGKILL)
    with (tmp_path / "results.db.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    run("nightly", "quick.yaml", binary="scripted_runner")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--slurm", "0"], "--slurm must be at least 1"),
        (["--confirm", "1"], "--confirm must be at least 2"),
        (["--", "--gpus=1"], "needs --slurm"),
        (["--tag", "nightly=yes"], "choose another key"),
        (["--db", ""], "names the folder"),
        (["-o", __file__], "--out needs a folder"),
        (["-o", f"{__file__}/below"], "--out needs a folder"),
        (["--copy-margin", "nan"], "invalid percentage"),
    ],
)
def test_bad_options_are_refused(capsys, options, cause):
    with pytest.raises(SystemExit, match="2"):
        parse(["suite.yaml", *options])
    assert cause in capsys.readouterr().err


def test_any_text_makes_valid_xml():
    outcome = Outcome("batch", Path("results.db"), problems=["\x1b[31m<a>&\x00]]>"])
    assert ElementTree.fromstring(junit_of(outcome)).find(".//error").text == " [31m<a>& ]]>"


@pytest.mark.parametrize(
    "kernel",
    [
        "template <int V> __global__ void k() { static_assert(V < 2); }",
        "template <int V> struct T { using t = int; }; template <> struct T<2> { using t = int*; };"
        " template <int V> __global__ void k(typename T<V>::t) {}",
    ],
)
def test_a_variant_that_breaks_is_confirmed_as_failing(run, tmp_path, kernel):
    code = {"source": kernel, "template": ["v"], "compiler": "nvrtc"}
    step = {"launch": "k", "grid": 1, "block": 1, "args": [3] if "typename" in kernel else [], "estimate": "5ms"}
    (tmp_path / "k.yaml").write_text(json.dumps({"sweep": {"v": [1, 2]}, "kernels": {"k": code}, "steps": step}))
    # After this night only the broken variant needs to be measured again.
    run("nightly", "k.yaml", "--only", "v == 1", binary="scripted_runner")
    done = run("nightly", "k.yaml", binary="scripted_runner", code=1)
    assert done.stdout.startswith("1 of 2 points slower or failing")
