import random
import subprocess
import sys

import pytest
from conftest import ROOT
from histories import Store, day, story, suspects
from runner_reports.errors import UsageError

STEADY = [100] * 20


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
        pytest.param([96, 98, 100, 102, 104, 102, 100, 98] * 3, {}, 112, 113, id="four deviations"),
        pytest.param([4] * 20, {"tick_us": 0.512}, 4.9, 5.1, id="two ticks"),
        pytest.param([4] * 20, {"tick_us": 0.5}, 4.49, 4.51, id="the least interval on a cold cache"),
        pytest.param([4] * 20, {"tick_us": 0.3}, 4.29, 4.31, id="the least interval between events"),
        pytest.param([100], {}, 159, 161, id="one night"),
        pytest.param([100] * 5, {}, 111.9, 112.1, id="five nights"),
        pytest.param([100, 100, 100, 120] * 8, {}, 123, 124, id="a slow mode"),
        pytest.param(STEADY, {"copying": 50e3}, 149, 151, id="a copy over the bus"),
        pytest.param([100] * 2, {"copying": 50e3}, 349, 351, id="a copy on its first nights"),
        pytest.param([100] * 60, {"copying": 50e3}, 102.9, 103.1, id="a copy with a long history"),
        pytest.param(STEADY, {"copying": 1e6}, 102.9, 103.1, id="a copy within the GPU"),
    ],
)
def test_the_margin(store, history, settings, within, beyond):
    store.nights([{"within": time, "beyond": time} for time in history], **settings)
    store.night({"within": within, "beyond": beyond}, **settings)
    (alert,) = store.alerts()
    assert [point["params"] for point in alert["points"]] == [{"p": "beyond"}]


def test_a_wide_margin_is_owned_up_to_and_that_of_copies_can_be_dropped(store):
    store.nights([*STEADY, 120], copying=50e3)
    assert "1 with a margin over 10%" in store.output()[1]
    assert len(store.alerts("--copy-margin", "0")) == 1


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


@pytest.mark.parametrize(("again", "alerts"), [([110, 110], [True]), ([100], []), ([110, 110, 110, 100], [])])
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


@pytest.mark.parametrize(
    ("good", "within", "beyond"),
    [(1, 139, 141), (2, 106.9, 107.1), (3, 106.9, 107.1), (4, 106.9, 107.1), (5, 102.9, 103.1)],
)
def test_a_step_in_the_first_nights_is_found_later_and_dated(store, good, within, beyond):
    store.nights([{"within": 100, "beyond": 100}] * good)
    run_ids = store.nights([{"within": within, "beyond": beyond}] * 22, driver="590")
    (alert,) = store.alerts()
    assert alert["confirmed"] and story(alert) == [("slower", day(good + 1))]
    assert [point["params"] for point in alert["points"]] == [{"p": "beyond"}]
    assert alert["points"][0]["before_us"] == pytest.approx(100)
    assert suspects(alert["events"][0]) == {"driver": ("580", "590")}
    store.accept(run_ids[-1])
    store.nights([{"within": within, "beyond": beyond}] * 12)
    assert store.alerts() == []


def test_a_step_that_is_accepted_on_the_second_night_stays_accepted(store):
    store.accept(store.nights([100, 150])[-1])
    store.nights([150] * 20)
    assert store.alerts() == []


def test_a_copys_lucky_first_nights_raise_no_alert(store):
    store.nights([100] * 3 + [200] * 62, copying=50e3)
    assert store.alerts() == []


def test_a_step_within_a_copys_margin_is_found_later_and_dated(store):
    store.nights(noisy([100] * 25, 0.005), copying=50e3)
    store.nights(noisy([115] * 30, 0.005), copying=50e3, driver="590")
    (alert,) = store.alerts()
    assert story(alert) == [("slower", day(26))]
    assert suspects(alert["events"][0]) == {"driver": ("580", "590")}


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
