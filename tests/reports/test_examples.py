"""Each example passes its own validator, which refuses a spoilt copy, and has a command line that its command takes."""

import re
import shlex
import subprocess
import sys

import pytest
from conftest import BINARIES, ROOT
from runner_reports.ab import options as ab_options
from runner_reports.nightly.options import parse

EXAMPLES = ROOT / "examples/nightly"
SYSTEMD = ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no"]
WORKFLOWS = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.github-workflows"]
CASES = {
    "runner-nightly.service": (SYSTEMD, "KillMode=mixed", "KillMode=some"),
    "runner-nightly.timer": (SYSTEMD, "02:17", "25:17"),
    "crontab": (["crontab", "-n"], "17 2", "61 2"),
    "github-actions.yml": (WORKFLOWS, "runs-on", "run-on"),
}


def test_every_example_has_a_validator():
    assert {path.name for path in EXAMPLES.iterdir()} == set(CASES)


@pytest.mark.parametrize("name", CASES)
def test_its_validator_takes_it_and_refuses_a_spoilt_copy(name, tmp_path):
    validator, right, wrong = CASES[name]
    for example in EXAMPLES.iterdir():
        # systemd checks that the program is there.
        text = example.read_text().replace("/usr/local/bin/runner", str(BINARIES.resolve() / "runner"))
        (tmp_path / example.name).write_text(text)
    path = tmp_path / name

    done = subprocess.run([*validator, path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

    path.write_text(path.read_text().replace(right, wrong))
    assert subprocess.run([*validator, path], capture_output=True, check=False).returncode != 0


@pytest.mark.parametrize("name", ["runner-nightly.service", "crontab", "github-actions.yml"])
def test_its_options_are_nightlys(name):
    lines = (EXAMPLES / name).read_text().replace("\\\n", " ")
    (arguments,) = re.findall(r"^[^#\n]*runner nightly (.*?)(?: >nightly.*)?$", lines, re.MULTILINE)
    assert all(file.endswith(".yaml") for file in parse(shlex.split(arguments)).files)


def test_the_workflow_for_pull_requests_is_valid_and_compares_the_merge_with_its_target(tmp_path, monkeypatch):
    workflow = ROOT / "examples/ab/github-actions.yml"
    subprocess.run([*WORKFLOWS, workflow], check=True)
    (arguments,) = re.findall(r"run: runner ab (.*) >", workflow.read_text())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bench.yaml").touch()
    options = ab_options.parse(shlex.split(arguments))
    assert (options.a, options.b, options.format) == ("HEAD^1", "HEAD", "markdown")
