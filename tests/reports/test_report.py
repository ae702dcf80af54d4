"""The report as a reader gets it: from the command, in Chromium."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from browser import Browser
from conftest import BINARIES
from runner_reports import report
from spins import FAILS, HOSTILE, SPREAD, Spins

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
GRID = """\
question: Which is quicker?
sweep: {size: [1MiB, 2MiB, 4MiB], wait: [100us, 300us]}
buffers: {host: {bytes: size, memory: pageable}, x: {bytes: size}}
streams: [up, work]
cases:
  whole: [&spin {launch: spin, grid: 1, block: 32, args: [wait], stream: work}, {copy: host, to: x, stream: up}]
  alone: *spin
baseline: {case: whole}
expect:
  # It takes some time.
  - that: time > 0
  - {that: time < 200us, if: case == 'alone'}
"""
# Marks that are really on the screen, which a plot with bad numbers lacks.
MARKS = """[...it.querySelectorAll('.cartesianlayer :is(.point, .js-line, .hm image)')]
  .filter((mark) => mark.getBoundingClientRect().width > 0).length"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if (shutil.which("chromium") or "/snap/").startswith("/snap/"):
        pytest.skip("there is no chromium that can read the tests' files")
    with closing(Browser(tmp_path_factory.mktemp("profile"))) as browser:
        yield browser


@pytest.fixture
def spins(run, tmp_path):
    return Spins(run, tmp_path)


@pytest.fixture
def opened(chromium, spins, monkeypatch):
    """Writes a report and opens it. Whatever a test then does, the page may neither complain nor fetch."""
    monkeypatch.setenv("RUNNER_BINARY", str(BINARIES / "runner"))

    def write_and_open(*arguments):
        assert report.main([*arguments, "--db", str(spins.db), "-o", str(spins.folder / "page.html")]) == 0
        chromium.open(spins.folder / "page.html")
        assert 0 not in chromium.each(".plot:not([hidden])", MARKS)
        return chromium

    yield write_and_open
    assert (chromium.problems, chromium.requests) == ([], [])


def text(page, selector):
    return [" ".join(each.split()) for each in page.each(selector)]


def traces(page, figure, expression):
    return page.each(f"{figure} .plot", f"it.data.map((trace) => {expression})")[0]


def test_a_measured_run_is_drawn_and_answers_to_its_reader(spins, opened):
    spins.file(GRID, code=1)
    page = opened()
    assert text(page, "h2") == ["Which is quicker?"]
    assert text(page, ".expectations .badge") == ["held", "failed"]
    assert "It takes some time." in text(page, ".expectations")[0]
    assert text(page, ".expectations summary") == ["Held at 12 points", "Failed at 3 points", "Held at 3 points"]
    assert "pageable_copy" in text(page, ".findings")[0]
    assert "Scripted GPU" in text(page, ".facts dd")
    drawn = page.each("figure:has(.plot:not([hidden]))", "it.className")
    assert drawn == ["lines", "bars", "heat", "timeline", "histogram", "sequence"]

    def stored(column, wait):
        rows = spins.sql(f"SELECT {column} FROM spins WHERE case_name = 'whole' AND wait BETWEEN ? AND ?", *wait)
        return pytest.approx([value for (value,) in rows], rel=1e-3, abs=1e-3)

    assert page.each(
        ".lines .plot", "[it.layout.xaxis.type, it.layout.xaxis.ticktext, it.layout.yaxis.title.text]"
    ) == [["log", ["1 MiB", "2 MiB", "4 MiB"], "time (µs)"]]
    assert traces(page, ".lines", "trace.y")[0] == stored("median_us", (2e-4, 1))
    assert traces(page, ".lines", "trace.error_y.array")[0] == stored("ci_high_us - median_us", (2e-4, 1))
    page.point_at(".lines .trace:last-child .point:last-child")
    assert text(page, ".detail h4") == ["size=4 MiB, wait=300 µs, case=alone"]
    assert page.each(".detail", "it.getBoundingClientRect().top < innerHeight") == [True]
    page.enter(".lines select", "100 µs")
    assert traces(page, ".lines", "trace.y")[0] == stored("median_us", (0, 2e-4))
    page.enter(".measure select", "overlap")
    assert traces(page, ".lines", "trace.y")[0] == stored("overlap", (0, 2e-4))

    page.click(".points th:nth-child(4) button")
    page.click(".points th:nth-child(4) button")
    page.click(".points tbody tr")
    [(size, wait)] = spins.sql("SELECT size, wait FROM spins ORDER BY median_us DESC LIMIT 1")
    assert text(page, ".detail h4") == [f"size={size >> 20} MiB, wait={wait * 1e6:.0f} µs, case=whole"]
    assert "baselinethis point" in text(page, ".figures div")
    assert sorted(traces(page, ".timeline", "trace.name")) == ["copy", "kernel"]
    page.enter(".finder input", "size=2MiB alone")
    assert text(page, ".points td:nth-child(2)") == ["300 µs", "100 µs"]
    # These two share the samples of another size.
    for row in (1, 2):
        page.click(f".points tbody tr:nth-child({row})")
        assert sum(traces(page, ".histogram", "trace.y")[0]) == spins.sql("SELECT max(samples) FROM results")[0][0]


def test_shipped_experiments_are_drawn_and_marked_as_predicted(run, opened):
    run(EXPERIMENTS / "overlap_sweep.yaml", EXPERIMENTS / "stream_priority.yaml", "--device", "model:h100")
    page = opened("1")
    assert text(page, ".overview a") == ["overlap_sweep", "stream_priority"]
    assert len(text(page, ".notice.predicted")) == 2
    assert set(page.each(".plot:not([hidden])", "it.querySelector('.annotation').textContent")) == {"PREDICTED"}
    assert set(text(page, ".expectations .badge")) == {"not evaluated"}
    # The file tries other schedules only at 200 MB.
    page.enter("#section-1 .bars [name=size]", "50 MB")
    page.enter("#section-1 .bars [name=schedule]", "yield")
    assert page.each("#section-1 .bars select", "it.value") == ["200 MB", "20000", "yield"]


def test_a_long_timeline_says_that_it_is_cut(spins, opened):
    spins.file("steps: {repeat: 2100, do: {launch: empty, grid: 1, block: 32}}", predicted=True)
    assert "the first 2,000 of 2,100 operations" in text(opened(), ".timeline .caption")[0]


def test_history_keeps_to_one_series_and_marks_changes(spins, opened):
    spins.measure({1: "1ms", 2: "5ms"})
    spins.measure({1: "7ms"}, predicted=True)
    spins.measure({1: "7ms"})
    spins.measure({1: "7ms"}, more="measure: {clock: gpu}")
    spins.measure({1: FAILS, 2: "5ms"})
    spins.measure({1: "2ms", 2: "10ms"})
    spins.measure({1: "7ms"}, "--tag", "nightly=confirm")
    spins.sql("UPDATE runs SET gpu = 'Another model' WHERE run_id = 3")
    spins.sql("UPDATE runs SET driver = iif(run_id < 5, '570', '580'), git_commit = iif(run_id < 6, 'aaa', 'bbb')")
    page = opened()
    page.click(".points tbody tr")
    line, crosses, *_ = traces(page, ".history-one", "trace")
    assert [time and round(time) for time in line["y"]] == [1, None, None, 2]
    assert crosses["x"] == [2]
    everything = traces(page, ".history-all", "trace")
    assert [ratio and round(ratio, 2) for ratio in everything[2]["y"]] == [0.5, None, 0.5, 1]
    lanes = {trace["name"]: trace for trace in everything[3:]}
    assert (lanes["driver"]["x"], lanes["commit"]["x"]) == ([2], [3])
    assert "driver: 570 → 580" in lanes["driver"]["hovertext"][0]


def test_shards_are_joined_and_gpus_kept_apart(spins, opened, monkeypatch):
    # The binary would mark the run that is "running" as interrupted.
    monkeypatch.delenv("RUNNER_BINARY")
    for shard, gpu in (("1/2", 0), ("2/2", 0), ("2/2", 1)):
        spins.file(SPREAD, "--shard", shard, "--batch", "night", "--device", gpu, name="split")
    spins.file(SPREAD, "--shard", "1/2", "--batch", "night", name="lost")
    for gpu in (0, 1):
        spins.measure({1: "1ms"}, "--batch", "night", "--device", gpu, name="everywhere")
    spins.measure({1: "1ms"}, "--batch", "night", "--only", "n == 1", "--tag", "nightly=confirm", name="everywhere")
    spins.sql("UPDATE runs SET status = 'running' WHERE run_id = 2")
    page = opened()
    assert text(page, ".overview td:first-child") == [
        "split",
        "lost",
        "everywhereScripted GPU GPU-0123abcd",
        "everywhereScripted GPU GPU-feed1",
    ]
    assert text(page, "#section-1 .points td:first-child") == [str(n) for n in range(1, 17)]
    line, _, band = traces(page, "#section-1 .lines", "trace")
    assert [round(time) for time in line["y"]] == list(range(1, 103))
    assert band["y"][0] < line["y"][0] < band["y"][203]
    assert text(page, "#section-1 .position") == ["1 to 16 of 102"]
    page.click("#section-1 .finder button:last-of-type")
    assert text(page, "#section-1 .points td")[0] == "17"
    assert text(page, "#section-1 .expectations summary") == ["Held at 102 points"]
    assert text(page, "#section-1 .notice") == ["Run 2 (running) is left out for another attempt at shard 2/2."]
    assert "Shard 2/2 is missing" in text(page, "#section-2 .notice")[0]
    assert page.each(".history-all") == []


def test_failed_pruned_and_empty_runs_say_so(spins, opened, run, monkeypatch):
    # The binary would mark the run that is "running" as interrupted.
    monkeypatch.delenv("RUNNER_BINARY")
    spins.measure({1: "1ms", 2: FAILS}, "--batch", "night", name="pruned")
    spins.measure({1: FAILS}, "--batch", "night", name="broken")
    spins.measure({1: "1ms"}, "--batch", "night", name="killed")
    spins.sql("UPDATE runs SET started_at = '2020-01-02T03:04:05.000Z' WHERE run_id = 1")
    run("prune", "--older-than", "30")
    spins.sql("UPDATE runs SET status = 'running' WHERE run_id = 3")
    spins.sql("DELETE FROM runner_points WHERE run_id = 3")
    spins.sql("UPDATE runner_points SET error = CAST(? AS TEXT) WHERE run_id = 2", "café".encode("latin-1"))
    page = opened()
    assert "Samples and timelines were pruned on" in text(page, "#section-1 .notice")[0]
    assert text(page, "#section-1 .histogram .caption") == ["Its samples were pruned."]
    assert text(page, "#section-1 .timeline .caption") == ["Its timeline was pruned."]
    assert text(page, ".failures .item") == ["failed n=2 a scripted failure", "failed n=1 caf\ufffd"]
    assert text(page, "#section-3 .notice") == [
        "Run 3 is still running, or was killed, so points may be missing.",
        "No point was stored.",
    ]
    page.click("#section-1 .failures .link")
    assert text(page, "#section-1 .detail pre") == ["a scripted failure"]


def test_text_stays_text(spins, opened):
    spins.file(GRID + f"# {HOSTILE}\n", "--tag", f"note={HOSTILE}", code=1)
    spins.sql("UPDATE runs SET question = ?1, gpu = ?1", HOSTILE)
    spins.sql("UPDATE runner_points SET params = json_set(params, '$.case', ?) WHERE params LIKE '%whole%'", HOSTILE)
    spins.sql("UPDATE operations SET stream = ?1, name = ?1", HOSTILE)
    spins.sql("UPDATE findings SET message = ?", HOSTILE)
    page = opened()
    for selector in ("h2", ".points td", ".bars .ytick", ".lines .legendtext", ".timeline .ytick", ".findings p"):
        assert HOSTILE in text(page, selector)
    assert page.each("img") == []


def test_the_command_writes_one_file_and_leaves_the_store_alone(spins, run):
    assert "there is no store" in run("report", code=3).stderr
    spins.measure({1: "1ms"})
    before = spins.db.read_bytes(), set(spins.folder.iterdir())
    (spins.folder / "report.html").touch()
    for _ in ("over an empty file", "over a report"):
        assert run("report").stdout == "Wrote report.html: 1 experiment, 1 point.\n"
    for arguments, cause in [
        (["9"], "no run 9"),
        (["-o", "results.db"], "would overwrite the database"),
        (["-o", "spins.yaml"], "isn't HTML"),
        (["-o", "nowhere/report.html"], "there is no folder nowhere"),
        (["-o", "."], "names the folder"),
    ]:
        assert cause in run("report", *arguments, code=2).stderr
    assert (spins.db.read_bytes(), set(spins.folder.iterdir()) - {spins.folder / "report.html"}) == before


def test_a_doubtful_time_looks_doubtful(spins, opened):
    for _ in range(2):
        spins.measure({1: "1ms", 2: "2ms", 3: "3ms"}, more="baseline: {n: 1}")
    spins.sql("UPDATE runner_points SET doubtful = 1 WHERE point_id = ?", spins.point_id(2, n=2))
    page = opened()
    assert "1 doubtful time" in text(page, ".badge")
    time, speedup = (cell for cell in text(page, "tbody td") if cell.endswith("?"))
    assert float(time.removesuffix(" ms?")) == pytest.approx(2, rel=0.02)
    assert float(speedup.removesuffix("x?")) == pytest.approx(0.5, rel=0.02)
    assert traces(page, ".lines", "trace.marker.symbol") == [["circle", "circle-open", "circle"]]
