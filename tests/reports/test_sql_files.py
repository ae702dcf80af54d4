import json
import subprocess
from pathlib import Path

import pytest
from spins import FAILS, Spins

FOLDER = Path(__file__).parents[2] / "scripts/sql"
CONFIRM = ("--tag", "nightly=confirm")


@pytest.fixture
def spins(run, tmp_path):
    return Spins(run, tmp_path)


@pytest.fixture
def query(spins):
    def through_the_shell(name, **parameters):
        settings = [word for key, value in parameters.items() for word in ("-cmd", f".parameter set :{key} {value}")]
        command = ["sqlite3", "-init", "/dev/null", "-bail", "-json", *settings, spins.db]
        text = (FOLDER / f"{name}.sql").read_text()
        assert "runner_" not in text.replace("runner_inputs", "")
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or "[]")

    return through_the_shell


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_best_point(spins, query):
    grid = "sweep: {n: [1, 2], tile: [8, 16, 32]}\nsteps: {launch: spin, grid: 1, block: 32, args: ['%s']}"
    for shard in ("1/2", "2/2"):
        spins.file(grid % "n * 1ms + abs(tile - 16 * n) * 1us", "--shard", shard, "--batch", "night")
    spins.measure({1: "1us"}, *CONFIRM)
    assert columns(query("best_point"), "params", "close_rivals") == [('{"n":1,"tile":16}', 0)]
    assert columns(query("best_point", per="n"), "params") == [('{"n":1,"tile":16}',), ('{"n":2,"tile":32}',)]
    assert query("best_point", per="size") == []
    assert columns(query("best_point", run=3), "params") == [('{"n":1}',)]
    spins.sql("UPDATE runner_points SET ci_high_us = median_us + 10")
    assert columns(query("best_point"), "close_rivals") == [(1,)]


def test_point_history_keeps_to_one_series(spins, query):
    spins.measure({1: "1ms", 2: "5ms"})
    spins.measure({1: "7ms"}, predicted=True)
    spins.measure({1: "7ms"}, more="measure: {clock: gpu}")
    spins.measure({1: "7ms"}, *CONFIRM)
    spins.measure({1: "7ms"}, name="other")
    spins.measure({1: "2ms", 2: FAILS})
    first, second = query("point_history")
    assert (first["run_id"], second["run_id"], second["over_previous"]) == (1, 6, pytest.approx(2, rel=0.01))
    assert columns(query("point_history", point=spins.point_id(1, n=2)), "status") == [("ok",), ("failed",)]


def test_what_changed(spins, query):
    spins.measure({1: "1ms", 2: "2ms", 3: "3ms", 4: "4ms", 5: "5ms"})
    for shard in ("1/2", "2/2"):
        times = {1: "2ms", 2: "1ms", 3: "3.01ms", 4: "4ms", 6: "6ms"}
        spins.measure(times, "--shard", shard, "--batch", "night")
    assert spins.sql("SELECT DISTINCT run_id FROM results ORDER BY 1") == [(1,), (2,), (3,)]
    fail = "UPDATE runner_points SET status = 'failed', median_us = NULL WHERE run_id > 1 AND params = ?"
    spins.sql(fail, '{"n":4}')
    spins.sql("UPDATE runs SET driver = '9' WHERE run_id > 1")
    spins.sql("UPDATE kernels SET code_hash = iif(point_id <= 5, 'old', 'new')")
    rows = query("what_changed")
    assert rows == query("what_changed", a=1, b=2)
    points = [f'{{"n":{n}}}' for n in (1, 2, 4, 5, 6)]
    assert [row["what"] for row in rows] == ["driver", "file text", "run", "code hash of spin", *points]
    assert columns(rows, "a", "b")[0] == ("1.2.3", "9")
    assert [row["b_over_a"] and round(row["b_over_a"], 1) for row in rows[4:]] == [2, 0.5, None, None, None]
    assert (rows[6]["b"], rows[7]["b"], rows[8]["a"]) == ("failed", "absent", "absent")
    assert columns(query("what_changed", a=1, b=99), "what") == [("no such pair of runs",)]

    spins.measure({1: "3ms"}, predicted=True)
    assert {row["b_over_a"] for row in query("what_changed", a=1, b=4)} == {None}


def test_failures(spins, query):
    spins.measure({1: "1ms"})
    assert query("failures") == []
    spins.measure({1: "1ms", 2: FAILS}, more="expect: [{that: time < 1us, if: n == 1}]")
    spins.sql("UPDATE runs SET status = 'aborted' WHERE run_id = 2")
    spins.measure({1: "1ms"}, *CONFIRM)
    aborted, expectation, failed = columns(query("failures"), "what", "params", "cause")
    assert aborted == ("aborted", None, "2 of 2 points are stored")
    assert expectation[:2] == ("expectation", '{"n":1}') and expectation[2].startswith("time < 1us")
    assert failed == ("failed", '{"n":2}', "a scripted failure")
    assert query("failures", run=1) == []
    assert columns(query("failures", run=9), "what") == [("no such run",)]


def test_the_queries_show_doubt_state_and_inputs(spins, query):
    for time in ("1ms", "2ms"):
        spins.measure({1: time})
    spins.sql("UPDATE runner_points SET doubtful = 1, state = 'fresh' WHERE run_id = 2")
    spins.sql("INSERT INTO runner_inputs VALUES (1, '/a/x.npy', 'old'), (2, '/b/x.npy', 'new')")
    assert columns(query("best_point"), "doubtful") == [(1,)]
    assert columns(query("point_history"), "state", "doubtful") == [("kept", 0), ("fresh", 1)]
    changed = {row["what"]: (row["a"], row["b"]) for row in query("what_changed")}
    assert (changed["input x.npy"], changed["state"]) == (("old", "new"), ("kept", "fresh"))
    assert ["?" in time for time in changed['{"n":1}']] == [False, True]
