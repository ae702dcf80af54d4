"""The answer that a report opens with, what it shows of a tuning run, and the commands that refuse a search."""

import subprocess

import pytest
from test_anonymous import everything_in
from test_report import chromium, opened, spins, text, traces  # noqa: F401

# ruff: noqa: F811

TUNING = """\
question: Which tile is fastest?
sweep:
  shape: [{m: 1, k: 3}, {m: 2, k: 1}, {m: 4, k: 2}]
  tile: [1, 2, 4, 8]
  warps: [{wm: 1, wn: 2}, {wm: 2, wn: 1}, {wm: 2, wn: 2}]
let: {cost: 100us * k * (1 + (tile - m)**2) + 10us * wm + 30us * wn}
cases:
  mine: {launch: spin, grid: m, block: 32, args: [cost]}
  library: {launch: spin, grid: m, block: 64, args: [1ms * k]}
measure: {clock: gpu}
baseline: {case: library}
best: {over: [tile, wm, case]}
expect:
  # The library is slower somewhere.
  - {that: speedup > 1, if: case == 'mine' and tile == m}
"""
SEARCH = """\
sweep: {a: {from: 1, to: 30}, b: {from: 1, to: 30}}
steps: {launch: spin, grid: a, block: 32, args: [1us * (100 + (a - 7)**2 + (b - 20)**2)]}
best: {over: [a, b], maximize: 1 / time}
search: {max_points: 24}
"""


def test_the_report_opens_with_the_answer_that_the_run_ended_with(run, spins, opened):
    spins.file(TUNING)
    ending = run("show").stdout.partition("\nWhat matters")[2].splitlines()
    page = opened()
    said = text(page, ".effects p") + text(page, ".winners p")
    assert said == [line.strip() for line in ending if line.startswith("  ")]
    assert "m=2, k=1: tile=2, wm=2, wn=1, case=mine wins" in said[-2]
    assert "The library is slower somewhere." in text(page, ".answer .expectations")[0]
    tops = page.each(".answer, .ranking:first-child, .plots", "it.getBoundingClientRect().top")
    assert tops == sorted(tops) and len(tops) == 3


def test_shards_have_one_answer(run, tmp_path, opened):
    (tmp_path / "e.yaml").write_text("sweep: {t: [1ms, 3ms]}\nsteps: {launch: spin, grid: 1, block: 32, args: [t]}")
    for shard in ("1/2", "2/2"):
        assert "What matters" not in run("e.yaml", "--shard", shard, "--batch", "b", binary="scripted_runner").stdout
    assert text(opened(), ".effects p")[0].startswith("t: 3 ms takes 2.9")


def test_each_problem_has_a_ranking_and_plots_start_at_its_winner(spins, opened):
    spins.file(TUNING)
    page = opened()
    assert [row[:5] for row in page.each(".ranking tbody tr:first-child", "[...it.cells].map((c) => c.innerText)")] == [
        ["1", tile, "2", "1", "mine"] for tile in ("1", "2", "4")
    ]
    assert "tile=1, wm=2, wn=1, case=mine" in text(page, ".detail h4")[0]
    assert text(page, "figure.lines .title") == ["Time by tile"]
    assert "Time by wm, wn" in text(page, "figure.bars .title")
    assert traces(page, "figure.lines", "trace.marker.symbol") == [["star", "circle", "circle", "circle"]]
    page.enter("figure.lines select[name=m]", "4")
    assert traces(page, "figure.lines", "trace.marker.symbol") == [["circle", "circle", "star", "circle"]]


def test_a_shared_measurement_is_shown_once(spins, opened):
    spins.file(TUNING)
    page = opened()
    page.enter(".finder input", "library")
    assert [row.count("any") for row in text(page, ".points tbody tr")] == [3, 3, 3]
    page.enter("figure.lines select[name=case]", "library")
    assert traces(page, "figure.lines", "trace.line.dash") == ["dot"]
    page.enter("figure.bars:has(select[name=case]) select[name=case]", "library")
    assert len(traces(page, "figure.bars:has(select[name=case])", "trace.x")[0]) == 1


def test_a_search_shows_the_best_so_far(spins, opened):
    spins.file(SEARCH)
    page = opened()
    dots, best = traces(page, ".progress", "trace.y")
    assert len(dots) == 24
    assert best == sorted(best) and (best[0], best[-1]) == (dots[0], max(dots))
    assert "partial" not in text(page, ".tally")[0]


def test_an_anonymous_answer_has_no_folder_or_comment(run, tmp_path):
    (tmp_path / "e.yaml").write_text("""\
sweep: {data: ["'/my SECRET/a.npy'", "'/my SECRET/b.npy'"]}
steps: {launch: spin, grid: 1, block: 32, args: ["1ms if data == '/my SECRET/a.npy' else 2ms"]}
best: {over: data}
expect:
  # SECRET reason
  - time > 0
""")
    run("e.yaml", binary="scripted_runner")
    run("report", "--anonymous")
    shown = everything_in(tmp_path / "report.html")
    assert "SECRET" not in shown
    assert "data=a.npy wins" in shown and "data: b.npy takes" in shown


@pytest.mark.parametrize("arguments", [("nightly", "plain.yaml", "e.yaml"), ("ab", "e.yaml", "HEAD")])
def test_commands_that_compare_runs_refuse_a_search(run, tmp_path, arguments):
    (tmp_path / "e.yaml").write_text(SEARCH)
    (tmp_path / "plain.yaml").write_text("# No search here.\nsteps: {launch: empty, grid: 1, block: 32}")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    done = run(*arguments, binary="scripted_runner", code=2)
    assert "e.yaml has 'search'" in done.stdout + done.stderr
    assert not (tmp_path / "results.db").exists()
