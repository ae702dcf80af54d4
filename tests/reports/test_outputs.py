"""What the commands write replaces only its own kind, and only whole."""

import subprocess

import pytest
from conftest import BINARIES
from runner_reports.layout import Layout

SUITE = "steps: {launch: spin, grid: 1, block: 32, args: [1ms]}"


@pytest.fixture(autouse=True)
def suite(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE)


@pytest.mark.parametrize("name", ["report.html", "summary.md", "junit.xml"])
def test_a_nightly_replaces_no_file_that_it_did_not_write(run, tmp_path, name):
    (tmp_path / name).write_text("## My notes\n\n- Keep them.\n")
    done = run("nightly", "suite.yaml", "--out", ".", binary="scripted_runner", code=2)
    assert f"--out would overwrite {name}" in done.stdout
    assert (tmp_path / name).read_text() == "## My notes\n\n- Keep them.\n"
    assert not (tmp_path / "results.db").exists()


def test_a_nightly_replaces_the_files_of_one_that_went_wrong(run, tmp_path):
    run("nightly", "missing.yaml", binary="scripted_runner", code=2)
    assert (tmp_path / "nightly/summary.md").read_text().startswith("## The night is incomplete")
    run("nightly", "suite.yaml", binary="scripted_runner")
    assert (tmp_path / "nightly/summary.md").read_text().startswith("## 1 of 1 series began anew")


def test_no_output_is_a_store_or_a_part_of_one(run):
    run("suite.yaml", binary="scripted_runner")
    assert "would overwrite the database" in run("report", "-o", "results.db-wal", code=2).stderr
    assert "--db names" in run("nightly", "suite.yaml", "--db", "nightly/junit.xml", code=2).stderr


def test_on_a_full_disk_the_store_is_read_and_the_old_page_stays(run, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode != 0:
        pytest.skip("there is no mount namespace to be had")
    for _ in range(2):
        run("suite.yaml", binary="scripted_runner")
    script = """mkdir disk; mount -t tmpfs -o size=1m small disk; mv results.db disk; cd disk
echo '<html>old' >report.html; cat /dev/zero >filler 2>/dev/null || true
"$0" compare 1 2 >../compared; "$0" report -o ../elsewhere.html >/dev/null
"$0" report || echo "report $?"; cat report.html; ls -A | grep -v results.db"""
    command = ["unshare", "-rm", "sh", "-ec", script, BINARIES / "runner"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == "report 3\n<html>old\nfiller\nreport.html\n", done.stderr
    assert "can't write report.html: No space left on device" in done.stderr
    assert "1 same" in (tmp_path / "compared").read_text()
    assert "Scripted GPU" in (tmp_path / "elsewhere.html").read_text()


def test_output_that_cannot_be_written_exits_with_3(run, tmp_path):
    run("suite.yaml", binary="scripted_runner")
    command = ["sh", "-c", '"$0" regressions >/dev/full', BINARIES / "runner"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 3 and "No space left on device" in done.stderr


def test_text_at_the_start_of_a_markdown_line_opens_no_list():
    items = Layout(markdown=True).items(["- a", "1. a", "    code", "1.5 __restrict__"])
    assert items.splitlines() == [r"- \- a", r"- 1\. a", "- code", r"- 1.5 \_\_restrict\_\_"]
