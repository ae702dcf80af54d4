import json
import shutil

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


def test_a_replaced_let_is_compared_only_with_the_same_value(spins, compare, run):
    for options in ([], ["--set", "length=2ms"], ["--set", "length=2000us"]):
        spins.measure({1: "length"}, *options, more="let: {length: 1ms}")
    assert "no point has the same parameters" in run("compare", 1, 2, code=2).stderr
    [result] = compare(2, 3)
    assert [point["params"] for point in result["points"]] == [{"n": 1, "length": 0.002}]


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
    assert result["overall"] == pytest.approx((2 * 0.5 * 1.003 * 1.025) ** 0.25, rel=0.005)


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


def test_unlike_times_get_no_verdict_and_that_is_no_pass(spins, compare, run):
    spins.measure({1: "1ms"})
    spins.measure({1: "2ms"}, more="measure: {clock: gpu}")
    [clock] = compare(1, 2, code=3)[0]["points"]
    assert (clock["verdict"], clock["ratio"], clock["reason"]) == ("unclear", None, "clock is wall in A, gpu in B")
    assert "no point could be judged: clock is wall" in run("compare", 1, 2, code=3).stderr


@pytest.mark.parametrize(
    ("samples", "time", "verdict", "code"),
    [(5, "10ms", "slower", 1), (3, "1.1ms", "slower", 1), (1, "10ms", "slower", 1), (1, "1.5ms", "unclear", 3)],
)
def test_few_samples_are_judged_by_their_range(spins, compare, samples, time, verdict, code):
    for length in ("1ms", time):
        spins.measure({1: length}, more=f"measure: {{samples: {samples}}}")
    assert verdicts(compare(1, 2, code=code)[0]) == {1: verdict}


def test_a_new_skip_or_a_newly_failing_expectation_exits_with_1(spins, compare, run):
    text = "steps: {launch: spin, grid: 1, block: %d, args: [%s]}\nexpect: [{that: time < 1.02ms}]"
    spins.file(text % (32, "1ms"))
    spins.file(text % (2048, "1ms"))
    for _ in range(2):
        spins.file(text % (32, "1.02ms"), code=1)
    assert compare(1, 2, code=1)[0]["new_skips"] == [{}]
    [result] = compare(1, 3, code=1)
    assert result["counts"]["slower"] == 0 and result["new_failed_expectations"][0]["that"] == "time < 1.02ms"
    assert "Expectations that newly fail in B (1 point):" in run("compare", 1, 3, code=1).stdout
    compare(3, 4)
    compare(2, 1, code=3)


@pytest.mark.parametrize("status", ["interrupted", "aborted"])
def test_an_unfinished_b_exits_with_3(spins, compare, run, status):
    for _ in range(2):
        spins.measure({1: "1ms"})
    spins.sql("UPDATE runs SET status = ? WHERE run_id = 2", status)
    assert "B is unfinished (run 2)" in run("compare", 1, 2, code=3).stderr
    compare(2, 1)
    spins.sql("DELETE FROM runner_points WHERE run_id = 2")
    compare(1, 2, code=3)


@pytest.mark.parametrize("first", [[], ["--set", "n=1,2"]])
def test_a_later_part_of_a_run_does_not_displace_it(spins, compare, first):
    spins.measure({1: "1ms", 2: "1ms"}, "--tag", "code=a")
    spins.measure({1: "1ms", 2: "2ms"}, "--tag", "code=b", *first)
    spins.measure({1: "1ms", 2: "2ms"}, "--tag", "code=b", "--only", "n == 1")
    [result] = compare("a", "b", code=1)
    assert (result["b"]["runs"], verdicts(result)) == ([2], {1: "same", 2: "slower"})


@pytest.mark.parametrize(("factors", "verdict", "code"), [(("1", "2"), "slower", 1), (("2", "1"), "same", 0)])
def test_of_repeats_that_disagree_the_latest_is_judged(spins, compare, run, factors, verdict, code):
    spins.measure({1: "1ms"}, "--tag", "code=a")
    for factor in factors:
        run("spins.yaml", "--tag", "code=b", binary="scripted_runner", SLOWDOWN=factor)
    [result] = compare("a", "b", code=code)
    assert verdicts(result) == {1: verdict} and "repeats of B disagree" in result["b"]["warnings"][0]


COPY = "buffers: {h: {bytes: 16MB, memory: pageable}, d: {bytes: 16MB}}\nsteps: {copy: h, to: d}"
LAUNCHES = "steps: {repeat: 50, do: [{launch: empty, grid: 1, block: 32}]}"
KERNEL = "steps: {launch: spin, grid: 1, block: 32, args: [100us]}"


@pytest.mark.parametrize(
    ("text", "slowdown", "host", "verdict"),
    [
        (COPY, "1.4", "1", "unclear"),
        (COPY, "2.5", "1", "slower"),
        (COPY, "2.5", "2.5", "unclear"),
        (COPY + "\nmeasure: {trace: false}", "1.4", "1", "unclear"),
        (LAUNCHES, "1.25", "1", "unclear"),
        (KERNEL, "1.1", "1", "slower"),
        (KERNEL + "\nmeasure: {clock: gpu, trace: false}", "1.1", "1", "slower"),
    ],
)
def test_single_runs_allow_for_the_hosts_drift_alone(spins, compare, run, text, slowdown, host, verdict):
    spins.file(text)
    run("spins.yaml", binary="scripted_runner", SLOWDOWN=slowdown, HOST_SLOWDOWN=host)
    [point] = compare(1, 2, code=int(verdict == "slower"))[0]["points"]
    assert point["verdict"] == verdict and ("the host changed" in (point["reason"] or "")) == (host == "2.5")


def test_a_run_can_be_named_by_its_commit_or_in_another_store(spins, compare, run):
    for time in ("1ms", "5ms", "2ms"):
        spins.measure({1: time}, "--tag", "at=12:30")
    spins.sql("UPDATE runs SET git_commit = iif(run_id < 3, '1234567abc', '1234fff'), git_dirty = run_id = 2")
    [result] = compare("1234567", "1234FF", code=1)
    assert (result["a"]["runs"], result["b"]["runs"]) == ([1], [3])
    assert compare(1, "at=12:30", code=1)[0]["b"]["runs"] == [3]
    assert "no run has the commit or tag 'abcd'" in run("compare", "abcd", 1, code=2).stderr
    shutil.move(spins.db, spins.folder / "old:1.db")
    assert verdicts(compare("old:1.db:1", "old:1.db:1234ff", code=1)[0]) == {1: "slower"}
    spins.measure({1: "0.5ms"})
    assert verdicts(compare("old:1.db:1", 1)[0]) == {1: "faster"}
    assert "no store at none.db" in run("compare", "none.db:1", 1, code=3).stderr


@pytest.mark.parametrize("code", ["gpu_shared", "throttled"])
def test_a_disturbed_gpu_is_named(spins, compare, code):
    spins.measure({1: "1ms"})
    spins.measure({1: "2ms"})
    spins.sql("INSERT INTO findings (point_id, code, message) VALUES (2, ?, '')", code)
    assert compare(1, 2, code=1)[0]["differences"][0] == {"what": code, "a": "at 0 points", "b": "at 1 point"}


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
    [half] = compare(1, 2, code=3)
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


def test_the_parts_of_a_sweep_under_one_tag_are_all_compared(spins, compare):
    for tag, time in (("a", "1ms"), ("b", "2ms")):
        for n in (1, 2):
            spins.measure({1: time, 2: "1ms"}, "--tag", f"code={tag}", "--only", f"n == {n}")
    assert [verdicts(result) for result in compare("a", "b", code=1)] == [{1: "slower"}, {2: "same"}]
