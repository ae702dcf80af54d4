"""What the report decides before any browser sees it."""

from itertools import product

import numpy as np
import pytest
from runner_reports.reading.axes import Axis, label, ordered_words
from runner_reports.reading.words import duration
from runner_reports.report.details import histogram, sequence
from runner_reports.report.plots import choose_plots, is_logarithmic


def plots_of(where=lambda **_: True, **values):
    axes = [
        Axis(name, list(map(str, each)), None if isinstance(each[0], str) else each) for name, each in values.items()
    ]
    places = [
        place
        for place in product(*(range(len(each)) for each in values.values()))
        if where(**{name: each[i] for (name, each), i in zip(values.items(), place, strict=True)})
    ]
    names = dict(enumerate(values))
    return [
        (
            plot.kind,
            names.get(plot.along),
            names.get(plot.across),
            {names[i]: values[names[i]][plot.start[i]] for i in plot.selectors},
        )
        for plot in choose_plots(axes, {place: number for number, place in enumerate(places)})
    ]


def test_cases_get_bars_numbers_get_lines_and_two_numbers_a_heat_map():
    assert plots_of(case=["a", "b"]) == [("bars", "case", None, {})]
    assert plots_of(n=[1, 2, 4], fixed=[7]) == [("lines", "n", None, {})]
    assert plots_of(n=[1, 2, 4], tile=[8, 16], memory=["pinned", "pageable"], case=["a", "b"]) == [
        ("bars", "case", "memory", {"n": 4, "tile": 16}),
        ("lines", "n", "case", {"tile": 16, "memory": "pinned"}),
        ("heat", "n", "tile", {"memory": "pinned", "case": "a"}),
    ]


def test_a_plot_starts_at_its_fullest_slice():
    bars, *_ = plots_of(lambda n, case: n == 2 or case == "a", n=[1, 2, 4], case=["a", "b", "c"])
    assert bars == ("bars", "case", None, {"n": 2})


def test_too_many_lines_become_a_selector():
    assert ("lines", "n", None, {"m": 19}) in plots_of(n=[1, 2, 3], m=list(range(20)))


def test_one_point_gets_a_bar():
    assert plots_of(n=[1]) == [("bars", None, None, {})]


def test_axes_in_lockstep_share_one_line():
    assert plots_of(lambda m, k: m == 8 * k, m=[8, 16, 32], k=[1, 2, 4]) == [("lines", "m", None, {})]


@pytest.mark.parametrize(
    ("numbers", "log"),
    [
        ([8, 16, 32], True),
        ([1, 2, 8, 32, 128], True),
        ([1, 2, 3, 4, 5], False),
        ([0, 1, 2, 4, 8], False),
        ([1, 9], False),
    ],
)
def test_doubling_axes_are_logarithmic(numbers, log):
    assert is_logarithmic(numbers) == log


def test_a_parameter_has_the_unit_that_its_axis_is_written_in(run, tmp_path):
    steps = "steps: {launch: spin, grid: n, block: m, args: [t]}"
    (tmp_path / "units.yaml").write_text("sweep: {n: [1KiB, 2KiB], m: [512, 1024], t: [20us, 200us]}\n" + steps)
    for _ in range(2):
        run("units.yaml", "--device", "model:h100")
    assert "2 KiB  1024  200 µs" in run("compare", 1, 2, "--all").stdout


def test_times_are_written_as_the_binary_writes_them():
    assert label(0.0002, "seconds") == "200 µs"
    assert [duration(us) for us in (0.5, 999.4, 999.6, 2.5e6)] == ["500 ns", "999 µs", "1.00 ms", "2.50 s"]


def test_shards_together_give_the_order_of_the_file():
    assert ordered_words([[("b",), ("c",)], [("a",), ("b",)]], 0) == ["a", "b", "c"]
    assert ordered_words([[("a",), ("b",), ("a",)]], 0) == ["a", "b"]


def test_a_histogram_accounts_for_every_sample_and_shows_no_comb():
    ticks = np.repeat(10 + 0.032 * np.arange(90), 10)
    shape = histogram(np.append(ticks, 5000))
    assert (sum(shape["counts"]), shape["beyond"]) == (900, 1)
    assert len(set(shape["counts"])) == 1
    assert histogram(np.array([3.0]))["counts"] == [1]


def test_a_long_sequence_keeps_its_spike():
    values = np.ones(10_001)
    values[7777] = 50
    short = sequence(values, 100)
    assert len(short["most"]) <= 50
    assert short["most"][7777 // short["block"]] == 50


def test_unrelated_shapes_in_lockstep_get_bars():
    shapes = {(8, 4), (16, 1), (32, 2)}
    assert plots_of(lambda m, k: (m, k) in shapes, m=[8, 16, 32], k=[1, 2, 4]) == [("bars", "m", None, {})]
