"""`runner report [RUN]`: writes a batch as one HTML file that needs no network."""

import argparse
import sqlite3
from pathlib import Path

from ..commands import command_parser
from ..errors import UsageError
from ..outputs import HTML, check_output, replace_file
from ..reading.snapshot import snapshot
from ..reading.sweeps import Sweep, batch_of, matching, read_sweeps
from ..reading.words import counted
from ..regressions.judge import Rules, judge_night
from ..regressions.verdict import NOTHING_MEASURED, measured_nothing
from ..store import add_store_option
from .anonymous import anonymize_night, anonymize_section
from .night import NightOutcome
from .render import render
from .section import read_sections

EXAMPLES = """\
examples:
  runner report
  runner report 12 -o overlap.html
  runner report branch=main --db nightly.db
  runner report --anonymous -o for_the_forum.html
"""


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = command_parser(
        "report", "Writes every experiment of a run's batch into one HTML file, which opens offline.", EXAMPLES
    )
    parser.add_argument(
        "run",
        metavar="RUN",
        nargs="?",
        help="a run's number, a tag as KEY=VALUE or VALUE, or a commit's hash (default: the latest)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), metavar="FILE", help="default: report.html"
    )
    parser.add_argument("--anonymous", action="store_true", help="leave out paths, host names and source text")
    add_store_option(parser)
    return parser.parse_args(arguments)


def check_page_path(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"-o names the folder {path}; name a file, such as {path / 'report.html'}")
    if not path.parent.is_dir():
        raise UsageError(f"{path} can't be written: there is no folder {path.parent}")
    check_output(path, HTML, "-o")


def stored_night(store: sqlite3.Connection, batch: list[Sweep]) -> NightOutcome | None:
    """Judges a batch again, if it is a nightly's."""
    if batch[0].first["purpose"] != "nightly":
        return None
    verdicts = judge_night(store, Rules(), batch[0].first["batch"])
    problems = [gap for sweep in batch if not sweep.is_finished for gap in sweep.gaps()]
    return NightOutcome(verdicts, problems or ([NOTHING_MEASURED] if measured_nothing(verdicts) else []))


def write(db: Path, run: str | None, path: Path, night: NightOutcome | None = None, anonymous: bool = False) -> str:
    """Writes the report of a run's batch, and returns a line that says so. A nightly passes its own outcome."""
    check_page_path(path)
    with snapshot(db) as store:
        sweeps = read_sweeps(store)
        batch = batch_of(sweeps, matching(sweeps, run)[-1])
        sections = read_sections(store, sweeps, batch)
        night = night or stored_night(store, batch)
    if anonymous:
        for section in sections:
            anonymize_section(section)
        if night:
            anonymize_night(night)
    replace_file(path, render(sections, night, anonymous).encode())
    experiments = counted(len({section.sweep.experiment.lower() for section in sections}), "experiment")
    return f"Wrote {path}: {experiments}, {counted(sum(len(section.points) for section in sections), 'point')}."


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    print(write(options.db, options.run, options.output, anonymous=options.anonymous))
    return 0
