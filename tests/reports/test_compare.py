import json

import numpy as np
import pytest
from runner_reports.compare.verdict import verdict_of
from spins import FAILS, HOSTILE, SPREAD, Spins


@pytest.fixture
def spins(run, tmp_path):
    return Spins(run, tmp_path)


@pytest.fixture
def compare(run):
    def as_json(*arguments, code=0):
        lines = run("compare", *arguments, "--format", "json", code=code).stdout.splitlines()
        return [json.loads(line) for line in lines]

    return as_json


def verdicts(result):
    return {point["params"]["n"]: point["verdict"] for point in result["points"]}


def test_points_are_matched_by_parameters_and_judged(spins, compare, run):
    spins.measure({1: "1ms", 2: "2ms", 3: "3ms", 4: "4ms", 5: "5ms"})
    spins.measure({6: "6ms", 4: "4.1ms", 3: "3.01ms", 2: "1ms", 1: "2ms"})
    spins.sql("UPDATE runner_points SET ci_low_us = 3900, ci_high_us = 4400 WHERE point_id = ?", spins.point_id(2, n=4))
    [result] = compare(1, 2, code=1)
    assert verdicts(result) == {1: "slower", 2: "faster", 3: "same", 4: "unclear"}
    assert (result["only_in_a"], result["only_in_b"]) == ([{"n": 5}], [{"n": 6}])
    slower, _, _, unclear = result["points"]
    assert slower["ratio_low"] < slower["ratio"] == pytest.approx(2, rel=0.01)
    assert (unclear["ratio_low"], unclear["ratio_high"]) == pytest.approx((3900 / 4000, 4400 / 4000), rel=0.005)

    text = run("compare", 1, 2, code=1).stdout
    assert "spins: 1 slower, 1 faster, 1 same, 1 unclear" in text
    assert "Only in A (1 point):\n  n=5" in text
    assert "not drift between runs" in text


def test_only_a_slowdown_over_the_threshold_exits_with_1(spins, compare):
    spins.measure({1: "1ms"})
    spins.measure({1: "1.08ms"})
    assert verdicts(compare(1, 2, code=1)[0]) == {1: "slower"}
    assert verdicts(compare(2, 1)[0]) == {1: "faster"}
    assert verdicts(compare(1, 2, "--threshold", "10%")[0]) == {1: "same"}


@pytest.mark.parametrize(
    ("low", "high", "verdict", "swapped"),
    [
        (1.031, 1.2, "slower", "faster"),
        (1.029, 1.2, "unclear", "unclear"),
        (1.01, 1.029, "same", "same"),
        (0.9, 1.1, "unclear", "unclear"),
    ],
)
def test_a_verdict_needs_the_whole_interval_and_is_symmetric(low, high, verdict, swapped):
    assert verdict_of(low, high, 0.03) == verdict
    assert verdict_of(1 / high, 1 / low, 0.03) == swapped


def test_drift_among_repeats_widens_the_interval(spins, compare):
    for tag in ("before", "before", "after"):
        spins.measure({1: "1ms", 2: "2ms"}, "--tag", f"code={tag}")
    scale = (
        "UPDATE runner_points SET median_us = median_us * ?1, ci_low_us = ci_low_us * ?1, ci_high_us = ci_high_us * ?1"
    )
    spins.sql(f"{scale} WHERE point_id = ?2", 1.3, spins.point_id(1, n=1))
    spins.sql(f"{scale} WHERE run_id = 3", 1.2)
    [result] = compare("before", "after", code=1)
    assert (result["a"]["runs"], result["a"]["repeats"]) == ([2], [1])
    assert verdicts(result) == {1: "unclear", 2: "slower"}

    spins.sql("UPDATE runs SET driver = 'older' WHERE run_id = 1")
    assert verdicts(compare("before", "after", code=1)[0]) == {1: "slower", 2: "slower"}

    # With nothing to tell the three apart, a run in between may be on either side of the change.
    spins.sql("UPDATE runs SET driver = 'same', tags = '{}'")
    [result] = compare(1, 3, code=1)
    assert result["a"]["repeats"] == result["b"]["repeats"] == []


def test_it_lists_what_differs(spins, compare):
    spins.measure({1: "1ms"})
    spins.measure({1: "1ms"}, more="# edited")
    spins.sql("UPDATE runs SET gpu = 'Other', driver = '9', toolkit = '8', git_commit = 'abc' WHERE run_id = 2")
    spins.sql("UPDATE kernels SET code_hash = 'hash' || point_id")
    found = {each["what"]: (each["a"], each["b"]) for each in compare(1, 2)[0]["differences"]}
    assert found.pop("file text")
    assert found == {
        "GPU": ("Scripted GPU", "Other"),
        "driver": ("1.2.3", "9"),
        "toolkit": ("4.5", "8"),
        "commit": ("", "abc"),
        "code hash of spin (1 point)": ("hash1", "hash2"),
    }


def test_a_new_failure_exits_with_1_and_an_old_one_does_not(spins, compare, run):
    spins.measure({1: "1ms", 2: "2ms"})
    spins.measure({1: "1ms", 2: FAILS})
    spins.measure({1: "1ms", 2: FAILS})
    assert "Newly failing in B (1 point):\n  n=2: failed: a scripted failure" in run("compare", 1, 2, code=1).stdout
    [result] = compare(2, 3)
    assert (result["new_failures"], result["points"][1]["ratio"]) == ([], None)


def test_unlike_or_unsure_times_get_no_verdict(spins, compare):
    spins.measure({1: "1ms"})
    spins.measure({1: "2ms"}, more="measure: {clock: gpu}")
    spins.measure({1: "2ms"}, more="measure: {samples: 3}")
    [clock], [few] = compare(1, 2)[0]["points"], compare(1, 3)[0]["points"]
    assert (clock["verdict"], clock["ratio"], clock["reason"]) == ("unclear", None, "clock is wall in A, gpu in B")
    assert (few["verdict"], few["ratio_low"], few["reason"]) == ("unclear", None, "too few samples")


def test_predictions_are_marked_and_never_meet_measurements(spins, run):
    spins.measure({1: "1ms"})
    spins.measure({1: "1ms"}, predicted=True)
    spins.measure({1: "2ms"}, predicted=True)
    assert "run 2 is predicted and run 1 is measured" in run("compare", 1, 2, code=2).stderr
    assert "spins (PREDICTED, not measured): 1 slower" in run("compare", 2, 3, code=1).stdout


def test_a_tag_is_the_latest_run_of_each_experiment_but_no_confirmation(spins, compare):
    for name, time, tags in [
        ("first", "5ms", ["branch=main"]),
        ("first", "1ms", ["branch=main"]),
        ("second", "1ms", ["branch=main"]),
        ("first", "1ms", ["branch=new"]),
        ("first", "9ms", ["branch=new", "--tag", "nightly=confirm"]),
    ]:
        spins.measure({1: time}, "--tag", *tags, name=name)
    first, second = compare("branch=main", "new")
    assert (first["a"]["runs"], first["b"]["runs"], verdicts(first)) == ([2], [4], {1: "same"})
    assert (second["experiment"], second["only_in"]) == ("second", "a")


def test_shards_count_as_one_run_and_a_missing_one_is_named(spins, compare):
    spins.file(SPREAD)
    spins.file(SPREAD, "--shard", "1/2", "--batch", "night")
    [half] = compare(1, 2)
    assert half["only_in_a"] and "Shard 2/2 is missing" in half["b"]["warnings"][0]
    spins.file(SPREAD, "--shard", "2/2", "--batch", "night")
    [whole] = compare(1, 2)
    assert (whole["b"]["runs"], whole["b"]["warnings"], whole["only_in_a"]) == ([2, 3], [], [])
    assert [point["params"]["n"] for point in whole["points"]] == list(range(1, 103))
    # The first shard's good baseline mustn't hide the second's.
    spins.sql("UPDATE runner_points SET status = 'wrong', median_us = NULL WHERE point_id = ?", spins.point_id(3, n=1))
    assert compare(1, 2, code=1)[0]["new_failures"] == [{"n": 1}]


def test_runs_on_several_gpus_pair_by_gpu(spins, compare):
    for night, gpu in (("one", 1), ("one", 0), ("two", 0), ("two", 1)):
        spins.measure({1: "1ms"}, "--batch", night, "--tag", f"night={night}", "--device", gpu)
    assert [(each["a"]["runs"], each["b"]["runs"]) for each in compare("one", "two")] == [([1], [4]), ([2], [3])]


def test_a_long_table_keeps_the_changes(spins, run):
    text = "sweep: {n: {from: 1, to: 80}}\nsteps: {launch: spin, grid: 1, block: 32, args: ['n * %s']}"
    spins.file(text % "1ms")
    spins.file(text % "(2ms if n == 77 else 1ms)")
    brief = run("compare", 1, 2, code=1).stdout
    assert "154 ms" in brief and "leaves out 79 points" in brief
    assert run("compare", 1, 2, "--all", code=1).stdout.count("same\n") == 79


def test_text_stays_text_in_markdown_and_on_a_terminal(spins, run):
    spins.measure({1: "1ms"})
    spins.measure({1: "1ms"}, "--tag", f"note={HOSTILE}")
    spins.sql("UPDATE runs SET driver = ? WHERE run_id = 2", "a|b\n\x1b[2J _c_")
    markdown = run("compare", 1, 2, "--format", "markdown").stdout
    assert r"| driver | 1.2.3 | a\|b  \[2J \_c\_ |" in markdown
    assert r"\<img src=x onerror=alert(1)\>" in markdown
    assert "\x1b" not in run("compare", 1, 2).stdout


def test_bad_input_is_refused_with_its_cause(spins, run):
    assert "there is no store" in run("compare", 1, 2, code=3).stderr
    spins.measure({1: "1ms"}, "--tag", "a=x", "--tag", "b=x")
    spins.measure({2: "1ms"})
    for arguments, cause in [
        ((1, 9), "no run 9"),
        ((1, "a=y"), "no run has the tag 'a=y'; the store has 'a=x', 'b=x'"),
        (("x", 2), "several tags"),
        (("a=x", 1), "both run 1"),
        ((1, 2), "no point has the same parameters in A and B"),
        ((1, 2, "--threshold", "0.05"), "isn't a percentage"),
    ]:
        assert cause in run("compare", *arguments, code=2).stderr


def test_it_names_a_data_file_that_has_changed(spins, compare):
    for value in (1, 1, 2):
        np.save(spins.folder / "x.npy", np.full(4, value, np.uint8))
        spins.file("buffers: {x: {type: u8, count: 4, fill: {file: x.npy}}}\nsteps: {set: x}")
    assert compare(1, 2)[0]["differences"] == []
    [result] = compare(2, 3)
    assert [each["what"] for each in result["differences"]] == ["input x.npy"]
    assert (result["a"]["repeats"], result["b"]["repeats"]) == ([1], [])


def test_it_marks_a_doubtful_time_and_names_a_change_of_state(spins, compare, run):
    for _ in range(2):
        spins.measure({1: "1ms", 2: "2ms"})
    spins.sql("UPDATE runner_points SET doubtful = 1, state = 'fresh' WHERE point_id = ?", spins.point_id(2, n=2))
    [result] = compare(1, 2)
    assert result["differences"] == [{"what": "state (1 point)", "a": "kept", "b": "fresh"}]
    assert [(point["a"]["doubtful"], point["b"]["doubtful"]) for point in result["points"]] == [
        (False, False),
        (False, True),
    ]
    text = run("compare", 1, 2).stdout
    assert "ms?  1.000?" in text and text.count("?") == 3 and "? marks a doubtful time" in text
