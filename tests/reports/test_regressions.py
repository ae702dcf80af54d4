import json
import random
import shlex
import subprocess
import sys

import pytest
from conftest import ROOT
from histories import Store, day, story, suspects
from runner_reports.errors import UsageError
from runner_reports.regressions.accepting import patterns_for, settings_of

STEADY = [100] * 20
BUS = {"copying": 50e3}


@pytest.fixture
def store(tmp_path, capsys):
    store = Store(tmp_path / "results.db", capsys)
    yield store
    store.db.close()


def noisy(levels, scale, seed=1):
    noise = random.Random(seed)
    return [level * noise.gauss(1, scale) for level in levels]


@pytest.mark.parametrize(
    ("history", "settings", "within", "beyond"),
    [
        pytest.param(STEADY, {}, 102.9, 103.1, id="3%"),
        pytest.param([100, 100, 98, 102] * 6, {}, 105.6, 105.8, id="the spread"),
        pytest.param([100, 100, 100, 200, 100], {}, 102.9, 103.1, id="one wild night of five"),
        pytest.param([4] * 20, {"tick_us": 0.512}, 4.9, 5.1, id="two ticks"),
        pytest.param([4] * 20, {"tick_us": 0.5}, 4.49, 4.51, id="the least interval on a cold cache"),
        pytest.param([4] * 20, {"tick_us": 0.3}, 4.29, 4.31, id="the least interval between events"),
        pytest.param([100], {}, 102.9, 103.1, id="one night of a kernel"),
        pytest.param([100, 100, 100, 120] * 8, {}, 122, 128.1, id="a slow mode"),
        pytest.param([100], BUS, 166, 167, id="one night of a copy over the bus"),
        pytest.param([100] * 5, BUS, 110.4, 110.6, id="five nights of it"),
        pytest.param(STEADY, BUS, 102.9, 103.1, id="twenty nights of it"),
        pytest.param([100], {"copying": 1e6}, 102.9, 103.1, id="a copy within the GPU"),
    ],
)
def test_the_margin(store, history, settings, within, beyond):
    store.nights([{"within": time, "beyond": time} for time in history], **settings)
    store.night({"within": within, "beyond": beyond}, **settings)
    (alert,) = store.alerts()
    assert [point["params"] for point in alert["points"]] == [{"p": "beyond"}]


def test_copy_margin_widens_the_margin_of_copies_alone(store):
    store.nights([*STEADY, 120], **BUS)
    store.nights([*STEADY, 120], experiment="kernel")
    assert len(store.alerts()) == 2
    copy, kernel = store.verdicts("--copy-margin", "50")
    assert (copy["alerts"], copy["coarse"], len(kernel["alerts"])) == ([], 1, 1)


def test_an_alert_says_what_it_was_held_against(store):
    store.nights([100] * 40 + [110])
    held = store.alerts()[0]["points"][0]["held_against"]
    assert (held["level_us"], held["margin"]) == pytest.approx((100, 0.03))
    assert (held["measurements"], held["first"][:10], held["last"][:10]) == (30, day(1), day(30))
    assert f"margin 3.0% (the least margin), from 30 measurements of {day(1)} to {day(30)}" in store.output()[1]


def test_the_rounds_of_a_first_night_measure_its_drift(store):
    store.night({"steady": 100, "unsteady": 100}, [{"steady": 100, "unsteady": time} for time in (90, 110, 111, 95)])
    store.night({"steady": 110, "unsteady": 125}, [{"steady": 110, "unsteady": 125}] * 2)
    (alert,) = store.alerts()
    assert alert["confirmed"] and [point["params"] for point in alert["points"]] == [{"p": "steady"}]


@pytest.mark.parametrize(
    ("time", "reference", "alerts", "hosts"),
    [
        pytest.param(250, ("copy", 10), 1, 0, id="the copy alone"),
        pytest.param(250, ("copy", 25), 0, 1, id="the host"),
        pytest.param(500, ("copy", 25), 1, 0, id="both"),
        pytest.param(250, ("another copy", 25), 1, 0, id="references that can't be compared"),
        pytest.param(100, ("copy", 5), 0, 0, id="a quick reference makes no slowdown"),
    ],
)
def test_a_change_that_the_reference_shares_is_the_hosts(store, time, reference, alerts, hosts):
    store.nights([100] * 3, reference=("copy", 10), **BUS)
    for _ in range(25):
        store.night(time, reference=reference, **BUS)
    (verdict,) = store.verdicts()
    assert (len(verdict["alerts"]), len(verdict["slow_host"])) == (alerts, hosts)
    assert ("The host is slower than usual (copy +150%)" in store.output()[1]) == bool(hosts)


def test_a_host_that_swings_widely_leaves_a_narrow_margin(store):
    store.night(200, reference=("copy", 20), **BUS)
    for number, factor in enumerate((1, 3, 2, 3), 1):
        store.round(number, 100 * factor, reference=("copy", 10 * factor), **BUS)
    store.nights([200] * 3, reference=("copy", 20), **BUS)
    store.nights([100] * 3, reference=("copy", 10), **BUS)
    assert store.alerts() == []
    # That is under the level, but the host is at its quickest.
    store.night(150, [150] * 2, reference=("copy", 10), **BUS)
    assert store.alerts()[0]["confirmed"]


def test_a_norm_from_before_references_learns_them_and_a_slow_host_can_be_accepted(store):
    store.nights([100] * 35, **BUS)
    store.night(100, reference=("copy", 10), **BUS)
    run_id = store.night(200, reference=("copy", 20), **BUS)
    assert store.alerts() == [] and store.verdicts()[0]["slow_host"][0]["reference_ratio"] == 2
    store.accept(run_id)
    store.night(200, reference=("copy", 20), **BUS)
    assert store.verdicts()[0]["slow_host"] == []


@pytest.mark.parametrize(
    ("others", "one", "alerted"), [(100, 103.5, 1), (101, 103.5, 0), (98, 102.9, 0), (104, 104, 41)]
)
def test_a_small_shift_of_the_whole_night_is_allowed_for(store, others, one, alerted):
    store.nights([dict.fromkeys(range(41), 100)] * 20)
    store.night({**dict.fromkeys(range(40), others), 40: one})
    assert sum(len(alert["points"]) for alert in store.alerts()) == alerted


def test_a_first_night_is_not_judged(store):
    store.night(100)
    assert "1 with no earlier time to judge by" in store.output()[1]


def test_a_slowdown_is_confirmed_by_three_measurements(store):
    store.nights(STEADY)
    for confirmed in (False, False, True):
        store.night(110)
        (alert,) = store.alerts()
        assert (alert["confirmed"], story(alert)) == (confirmed, [("slower", day(21))])
    assert alert["points"][0]["ratio"] == pytest.approx(1.1)


@pytest.mark.parametrize(
    ("again", "alerts"),
    [([110, 110], [True]), ([100], []), ([110, 110, 110, 100], []), ([102, 110], [False]), ([102, 110, 102], [])],
)
def test_one_usual_time_clears_a_suspect(store, again, alerts):
    store.nights(STEADY)
    store.night(110, again)
    assert [alert["confirmed"] for alert in store.alerts()] == alerts
    assert store.verdicts()[0]["nights"] == 21


def test_a_slowdown_is_reported_until_it_recovers(store):
    store.nights(noisy(STEADY + [110] * 80, 0.005))
    assert story(store.alerts()[0]) == [("slower", day(21))]
    for _ in range(3):
        store.night(100)
        assert store.alerts() == []
    assert [story(group) for group in store.verdicts("--all")[0]["changes"]] == [
        [("slower", day(21))],
        [("recovered", day(101))],
    ]
    store.night(110)
    assert story(store.alerts()[0]) == [("slower", day(104))]


def test_one_lucky_night_does_not_end_a_slowdown(store):
    store.nights(STEADY + [110] * 5 + [100, 110])
    (alert,) = store.alerts()
    assert alert["confirmed"] and story(alert) == [("slower", day(21))]


def test_each_step_has_its_date_and_its_suspects(store):
    store.nights(STEADY)
    store.nights([110] * 6, driver="590")
    store.nights([150] * 6, driver="590", code="bbbb", git_commit="c0ffee", host="two")
    store.nights([130] * 6, driver="590", code="bbbb", git_commit="c0ffee", host="two")
    (alert,) = store.alerts()
    assert story(alert) == [("slower", day(21)), ("slower", day(27)), ("faster", day(33))]
    assert [suspects(event) for event in alert["events"]] == [
        {"driver": ("580", "590")},
        {"code of k": ("aaaa", "bbbb"), "commit": ("none", "c0ffee"), "host": ("one", "two")},
        {},
    ]
    assert alert["points"][0]["ratio"] == pytest.approx(1.3)


def test_a_step_that_was_cleared_by_chance_keeps_its_date(store):
    store.nights(STEADY)
    store.night(110, [110, 110, 100], code="bbbb")
    store.night(110, [110] * 4, code="bbbb")
    (alert,) = store.alerts()
    assert story(alert) == [("slower", day(21))]
    assert "code of k" in suspects(alert["events"][0])


def test_an_improvement_becomes_the_level(store):
    store.nights(STEADY + [70] * 5 + [100])
    assert store.alerts()[0]["points"][0]["before_us"] == pytest.approx(70)


def test_slow_drift_is_caught_and_stays_reported(store):
    store.nights(noisy([100] * 30 + [100 + 0.15 * night for night in range(60)], 0.004))
    (alert,) = store.alerts()
    assert alert["kind"] == "drift" and alert["confirmed"]
    assert day(25) <= story(alert)[0][1] <= day(37)
    assert alert["points"][0]["before_us"] == pytest.approx(100, rel=0.005)
    store.accept(store.night(109))
    store.nights(noisy([109] * 30, 0.004))
    assert store.alerts() == []


@pytest.mark.parametrize("good", [1, 2, 4])
@pytest.mark.parametrize(("slow", "settings"), [(105, {}), (135, {}), (250, BUS)])
def test_a_step_in_the_first_nights_alerts_at_once_and_stays(store, good, slow, settings):
    store.nights([100] * good, **settings)
    store.night(slow, [slow] * 2, driver="590", **settings)
    for _ in range(2):
        (alert,) = store.alerts()
        assert alert["confirmed"] and story(alert) == [("slower", day(good + 1))]
        assert alert["points"][0]["before_us"] == pytest.approx(100)
        assert suspects(alert["events"][0]) == {"driver": ("580", "590")}
        store.nights([slow] * 13, driver="590", **settings)
    assert "fell within the margin" not in store.output()[1]


def test_a_step_that_is_accepted_on_the_second_night_stays_accepted(store):
    store.accept(store.nights([100, 150])[-1])
    store.nights([150] * 20)
    assert store.alerts() == []


@pytest.mark.parametrize("slow_nights", [1, 4])
def test_accepting_makes_that_level_normal_and_no_other(store, slow_nights):
    store.nights([{"a": 100, "b": 100}] * 20)
    store.accept(store.nights([{"a": 110, "b": 110}] * slow_nights)[-1], "a")
    store.nights([{"a": 110, "b": 110}] * 25)
    assert [point["params"] for point in store.alerts()[0]["points"]] == [{"p": "b"}]
    store.night({"a": 120, "b": 100})
    (alert,) = store.alerts()
    assert alert["points"][0]["before_us"] == pytest.approx(110)


def test_accepting_an_earlier_run_or_another_gpus_changes_nothing(store):
    store.accept(store.nights(STEADY)[-1])
    store.nights([110] * 3)
    store.accept(store.night(110, gpu="H200"))
    assert len(store.alerts()) == 1


def test_a_failure_is_reported_until_it_passes_or_is_accepted(store):
    store.night(100)
    store.night("crashed", driver="590")
    assert not store.alerts()[0]["confirmed"]
    run_id = store.night("crashed", driver="590")
    (alert,) = store.alerts()
    assert alert["confirmed"] and story(alert) == [("crashed", day(2))]
    assert suspects(alert["events"][0]) == {"driver": ("580", "590")}
    store.accept(run_id)
    for outcome, kinds in (("crashed", []), ("wrong", ["wrong"]), (100, []), ("crashed", ["crashed"])):
        store.night(outcome)
        assert [alert["kind"] for alert in store.alerts()] == kinds


@pytest.mark.parametrize(("again", "alerts"), [([100] * 4, 0), ([100, 100, "wrong"], 1)])
def test_a_failure_must_happen_twice(store, again, alerts):
    store.night(100)
    store.night("wrong", again)
    assert len(store.alerts()) == alerts
    assert "wrong: its error" in store.output()[1]


def test_an_expectation_must_fail_every_time(store):
    store.night(100, [100, 100], unmet=True)
    assert [(alert["kind"], alert["confirmed"]) for alert in store.alerts()] == [("expectation", True)]
    store.round(3, 100)
    assert store.alerts() == []


def test_a_skip_is_no_recovery(store):
    store.nights(STEADY + [110] * 3 + ["skipped"])
    assert [alert["kind"] for alert in store.alerts()] == ["slower", "skipped"]
    assert "1 skipped or not run on the last night" in store.output()[1]


def test_a_skip_is_a_failure_if_the_point_has_had_a_time(store):
    store.night({"a": 100, "never": "skipped"})
    for confirmed in (False, True, True):
        store.night({"a": "skipped", "never": "skipped"})
        (alert,) = store.alerts()
        assert (alert["confirmed"], story(alert)) == (confirmed, [("skipped", day(2))])
        assert [point["params"] for point in alert["points"]] == [{"p": "a"}]
    store.night({"a": 100, "never": "skipped"})
    assert store.alerts() == []


def test_a_round_that_is_skipped_clears_nothing(store):
    store.night(100)
    store.night("crashed", ["skipped"] * 2)
    assert [alert["kind"] for alert in store.alerts()] == ["crashed"]


@pytest.mark.parametrize(("outcome", "second"), [(110, 110), (100, "crashed"), ("crashed", 100)])
@pytest.mark.parametrize("order", [1, -1])
def test_gpus_that_ran_every_night_are_no_suspects(store, outcome, second, order):
    for _ in STEADY:
        store.night(100)
        store.run(100, gpu_uuid="GPU-b")
    store.count += 1
    for uuid, result in [("GPU-a", outcome), ("GPU-b", second)][::order]:
        store.run(result, gpu_uuid=uuid)
    assert suspects(store.alerts()[0]["events"][0]) == {}


def test_a_gpu_that_joins_is_a_suspect_unless_judged_apart(store):
    store.nights([*STEADY, 110])
    store.run(110, gpu_uuid="GPU-b")
    assert suspects(store.alerts()[0]["events"][0]) == {"GPU": ("GPU-a", "GPU-a GPU-b")}
    assert suspects(store.alerts("--per-gpu")[0]["events"][0]) == {}


def test_the_command_to_accept_names_any_store_but_the_default(store, monkeypatch):
    store.nights([100, 200])
    monkeypatch.delenv("RUNNER_DB", raising=False)
    assert f"runner accept e --run 2 --db {store.path}\n" in store.output()[1]
    monkeypatch.chdir(store.path.parent)
    assert "runner accept e --run 2\n" in store.output()[1]
    monkeypatch.setenv("RUNNER_DB", "other.db")
    assert f"--db {store.path}\n" in store.output()[1]


@pytest.mark.parametrize("other", [{"gpu": "H200"}, {"clock": "wall"}, {"cache": "warm"}, {"experiment": "f"}])
def test_these_start_another_series(store, other):
    store.nights(STEADY)
    store.nights([200] * 3, **other)
    assert store.alerts() == []


def test_predictions_are_judged_apart_and_marked(store):
    store.nights(STEADY)
    store.nights([200, 200, 400], predicted=1)
    assert store.alerts() == []
    assert store.alerts("--predicted")[0]["points"][0]["before_us"] == pytest.approx(200)
    assert "predicted, not measured" in store.output("--predicted")[1]


def test_per_gpu_finds_the_one_that_is_slow(store):
    for time in [*STEADY, 110]:
        store.night(time)
        store.run(100, gpu_uuid="GPU-b")
        store.run(100, gpu_uuid="GPU-c")
    assert store.alerts() == []
    assert [verdict["gpu_uuid"] for verdict in store.verdicts("--per-gpu") if verdict["alerts"]] == ["GPU-a"]


def test_a_point_is_dropped_only_when_a_whole_sweep_lacks_it(store):
    store.nights([{"a": 100, "b": 100}] * 20 + [{"a": 110, "b": 100}] * 3)
    for partial in ({"filtered": 1}, {"status": "interrupted"}, {"shard": "1/2"}):
        store.night({"b": 100}, **partial)
        assert len(store.alerts()) == 1
    store.run({}, shard="2/2")
    assert store.alerts() == []


def test_nights_are_in_the_order_of_their_dates(store):
    store.count = 30
    store.nights([110] * 3)
    store.count = 0
    store.nights(STEADY)
    assert story(store.alerts()[0]) == [("slower", day(31))]


def test_points_that_changed_together_are_one_alert(store):
    names = [f"<b>|{i}" for i in range(30)]
    store.nights([dict.fromkeys([*names, "late"], 100)] * 20)
    store.nights([{**dict.fromkeys(names, 110), "late": time} for time in (100, 110, 110, 110)])
    assert [len(alert["points"]) for alert in store.alerts()] == [30, 1]
    text = store.output("--format", "markdown")[1]
    assert r"| p=\<b\>\|0 | 100 µs -\> 110 µs (+10.0%) |" in text and "and 20 more" in text


def test_a_time_of_zero_is_judged(store):
    store.nights([0] * 20 + [0.03])
    assert store.alerts() == []
    store.night(1)
    assert len(store.alerts()) == 1


def test_nothing_to_judge_is_an_error(store):
    store.night(100, predicted=1)
    with pytest.raises(UsageError, match="no measured runs; --predicted"):
        store.output()
    store.night(100)
    with pytest.raises(UsageError, match="no measured runs of f; it has e"):
        store.output("f")


def test_synthetic_history_has_few_false_alerts_and_few_misses():
    command = [sys.executable, ROOT / "tests/benchmarks/synthetic_nights.py", "--first-judged", "30"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_change_of_state_or_of_an_input_is_a_suspect_and_a_doubtful_time_is_marked(store):
    *_, before, after = store.nights([*STEADY, 150])
    store.db.execute(
        "UPDATE runner_points SET state = iif(run_id = ?1, 'fresh', 'kept'), doubtful = run_id = ?1", [after]
    )
    store.insert("runner_inputs", run_id=before, path="/monday/x.npy", hash="aaaa")
    store.insert("runner_inputs", run_id=after, path="/tuesday/x.npy", hash="bbbb")
    (alert,) = store.alerts()
    assert suspects(alert["events"][0]) == {"state": ("kept", "fresh"), "input x.npy": ("aaaa", "bbbb")}
    assert alert["points"][0]["doubtful"] is True
    assert "100 µs -> 150 µs? (+50.0%)" in store.output()[1]


@pytest.mark.parametrize("code", ["gpu_shared", "throttled"])
def test_a_disturbed_gpu_is_a_suspect(store, code):
    store.nights(STEADY)
    store.night(150, finding=code)
    assert suspects(store.alerts()[0]["events"][0]) == {code: ("no", "yes")}


@pytest.mark.parametrize("before", [0, 3])
@pytest.mark.parametrize("trial", [{"filtered": 1}, {"purpose": "ab"}])
def test_trials_do_not_move_the_level(store, before, trial):
    store.nights([100] * before, purpose="nightly")
    store.nights([50] * 5, **trial)
    store.night(100, [100] * 2, purpose="nightly")
    assert store.alerts() == [] and store.verdicts()[0]["nights"] == before + 1


def test_filtered_runs_count_in_a_nightly_or_when_there_are_no_others(store):
    store.nights([100, 150], filtered=1)
    assert len(store.alerts()) == 1
    store.nights([100, 150], filtered=1, purpose="nightly")
    run_id = store.night(100, filtered=1)
    assert len(store.alerts()) == 1 and f"1 later run with --set, --only or --points ({run_id})" in store.output()[1]
    store.accept(run_id)
    assert store.alerts() == []


@pytest.mark.parametrize(
    ("points", "settings", "reason"),
    [
        (200, {"clock": "wall"}, "the clock changed from gpu to wall"),
        (200, {"cache": "warm"}, "the cache setting changed from cold to warm"),
        (200, {"gpu": "H200"}, "the GPU is new, H200 after H100"),
        (200, {"experiment": "f"}, "the store has no history of the experiment"),
        ({'{"n":1,"p":"a"}': 200}, {}, "the axis n is new"),
        ({'{"q":"a"}': 200}, {}, "the axis q is new and the axis p is gone"),
        ({"a": 100, "b": 200}, {}, "the sweep has new points"),
    ],
)
def test_the_summary_opens_with_series_that_began_anew(store, points, settings, reason):
    store.nights([100] * 3)
    store.night(points, **settings)
    opening = store.output()[1].splitlines()[0]
    assert opening.startswith("1 of ") and f"series began anew, with nothing to judge by: {reason}" in opening


def test_two_files_with_one_name_get_a_warning_but_a_moved_file_does_not(store, tmp_path):
    store.night(100, file=str(tmp_path / "a/e.yaml"))
    store.night(100, file="/b/e.yaml")
    assert store.verdicts()[0]["warnings"] == []
    store.night(200, file="/c/e.yaml", source="other steps")
    (warning,) = store.verdicts()[0]["warnings"]
    assert "/b/e.yaml" in warning and "/c/e.yaml" in warning and "`name`" in warning
    store.night(200, file="/c/e.yaml", source="other steps")
    assert store.verdicts()[0]["warnings"] == []
    (tmp_path / "a").mkdir()
    (tmp_path / "a/e.yaml").touch()
    assert "a/e.yaml" in store.verdicts()[0]["warnings"][0]


def test_the_command_to_accept_names_just_the_alerts_points(store, run):
    grid = {(n, word): json.dumps({"n": n, "w": word}, separators=(",", ":")) for n in (1, 2.5, 3) for word in "a'`"}
    store.nights([dict.fromkeys(grid.values(), 100)] * 3)
    slow = {params: 200 for (n, word), params in grid.items() if n == 2.5 or (n, word) == (3, "`")}
    store.nights([{**dict.fromkeys(grid.values(), 100), **slow, grid[1, "'"]: "failed"}] * 3)
    commands = [line for line in store.output("--format", "markdown")[1].splitlines() if line.startswith("runner ")]
    assert [command.count("--params") for command in commands] == [2, 1]
    run(*shlex.split(commands[0])[1:])
    assert [alert["kind"] for alert in store.alerts()] == ["failed"]


@pytest.mark.parametrize(
    ("history", "level"),
    [
        pytest.param([100] * 30 + [90, 90, 60, 60, 60, 60, 60], 60, id="two improvements in one week"),
        pytest.param([100] * 5 + [70, 100], 100, id="an improvement that was undone"),
        pytest.param([100] * 5 + [70, 70, 70, 100, 70, 70, 100], 100, id="twice"),
        pytest.param([100] * 5 + [150, 150, 100, 100], 100, id="a slowdown that was undone"),
    ],
)
def test_real_changes_of_level_do_not_pass_for_noise(store, history, level):
    store.nights(history)
    store.night(level * 1.1, [level * 1.1] * 2)
    (alert,) = store.alerts()
    assert alert["confirmed"] and alert["points"][0]["before_us"] == pytest.approx(level)


def test_the_level_follows_a_host_that_has_recovered(store):
    store.accept(store.nights([200] * 5, reference=("copy", 20), **BUS)[-1])
    store.nights([100] * 5 + [190], reference=("copy", 10), **BUS)
    assert len(store.alerts()) == 1


def test_a_slow_host_is_a_suspect_where_it_does_not_explain_all(store):
    store.nights([100] * 5, reference=("copy", 10), **BUS)
    store.night(300, reference=("copy", 20), **BUS)
    assert suspects(store.alerts()[0]["events"][0]) == {"the host's reference": ("10.0 µs", "20.0 µs")}


@pytest.mark.parametrize(("which", "left"), [(0, "expectation"), (1, "slower")])
def test_accepting_one_alert_of_a_point_leaves_its_other(store, run, which, left):
    store.nights([100] * 3)
    store.nights([150] * 3, unmet=True)
    commands = [line for line in store.output("--format", "markdown")[1].splitlines() if line.startswith("runner ")]
    run(*shlex.split(commands[which])[1:])
    assert [alert["kind"] for alert in store.alerts()] == [left]
    assert ("1 with a failure that was accepted" in store.output()[1]) == (left == "slower")


def test_all_gives_what_each_point_that_passed_was_held_against(store):
    store.nights([100, 104, 96, 102, 98, 100, 102, 98] * 3 + [105])
    (point,) = store.verdicts("--all")[0]["judged"]
    assert (point["now_us"], point["held_against"]["basis"]) == (pytest.approx(105), "the spread")


def test_a_slowdown_that_noise_hides_for_some_nights_does_not_become_the_norm(store):
    store.night(100, [100] * 4)
    for _ in range(8):
        store.night(110, [110, 100])
    store.night(110, [110] * 2)
    assert store.alerts()[0]["confirmed"]


def test_the_patterns_of_an_accept_command_match_any_set_of_points_exactly():
    noise = random.Random(1)
    values = [0, 1, 2.5, True, "1", "a'\"", "é"]
    for _ in range(200):
        points = sorted({json.dumps({name: noise.choice(values) for name in "abc"}) for _ in range(20)})
        chosen = set(noise.sample(points, noise.randint(1, len(points) - 1)))
        patterns = patterns_for(chosen, set(points) - chosen)
        assert {one for one in points if any(set(pattern) <= set(settings_of(one)) for pattern in patterns)} == chosen
