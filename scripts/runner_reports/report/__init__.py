"""`runner report [RUN]`: writes a batch as one HTML file that needs no network."""

import argparse
from pathlib import Path

from ..errors import UsageError
from ..outputs import HTML, check_output, replace_file
from ..reading.snapshot import snapshot
from ..reading.sweeps import batch_of, matching, read_sweeps
from ..reading.words import counted
from ..store import add_store_option
from .render import render
from .section import read_sections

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


def check_page_path(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"-o names the folder {path}; name a file, such as {path / 'report.html'}")
    if not path.parent.is_dir():
        raise UsageError(f"{path} can't be written: there is no folder {path.parent}")
    check_output(path, HTML, "-o")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    check_page_path(options.output)
    with snapshot(options.db) as store:
        sweeps = read_sweeps(store)
        sections = read_sections(store, sweeps, batch_of(sweeps, matching(sweeps, options.run)[-1]))
    replace_file(options.output, render(sections).encode())
    experiments = counted(len({section.sweep.experiment.lower() for section in sections}), "experiment")
    points = counted(sum(len(section.points) for section in sections), "point")
    print(f"Wrote {options.output}: {experiments}, {points}.")
    return 0
