"""`runner report [RUN]`: a batch as one HTML file that needs no network."""

import argparse
import codecs
from pathlib import Path

from ..errors import UsageError
from ..reading.snapshot import snapshot
from ..reading.sweeps import batch_of, matching, read_sweeps
from ..reading.words import counted
from ..store import add_store_option
from .render import render
from .section import read_sections

HTML_STARTS = (b"<!doctype html", b"<html")
EXAMPLES = """\
examples:
  runner report
  runner report 12 -o overlap.html
  runner report branch=main --db nightly.db
"""


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="runner report",
        description="Writes every experiment of a run's batch into one HTML file, which opens offline.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "run", metavar="RUN", nargs="?", help="a run's number, or a tag as KEY=VALUE or VALUE (default: the latest)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), metavar="FILE", help="default: report.html"
    )
    add_store_option(parser)
    return parser.parse_args(arguments)


def check_output(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"-o names the folder {path}; name a file, such as {path / 'report.html'}")
    if not path.parent.is_dir():
        raise UsageError(f"{path} can't be written: there is no folder {path.parent}")
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(1024)
        if start.startswith(b"SQLite format 3\0"):
            raise UsageError(f"-o would overwrite the database {path}; name the store with --db")
        if start and not start.removeprefix(codecs.BOM_UTF8).lstrip().lower().startswith(HTML_STARTS):
            raise UsageError(f"-o would overwrite {path}, which isn't HTML; name another file, or remove it first")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    check_output(options.output)
    with snapshot(options.db) as store:
        sweeps = read_sweeps(store)
        sections = read_sections(store, sweeps, batch_of(sweeps, matching(sweeps, options.run)[-1]))
    options.output.write_text(render(sections), encoding="utf-8")
    experiments = counted(len({section.sweep.experiment.lower() for section in sections}), "experiment")
    points = counted(sum(len(section.points) for section in sections), "point")
    print(f"Wrote {options.output}: {experiments}, {points}.")
    return 0
