"""`runner compare A B`: which points became faster or slower."""

import argparse
import re

from ..reading.snapshot import snapshot
from ..reading.sweeps import comparable_sweeps, read_sweeps
from ..store import add_store_option
from .comparison import compare, require_shared_points
from .output import as_json, as_text
from .pairs import pair_up

EXAMPLES = """\
A tag selects the latest run of each experiment that has it. A shard's run selects its whole sweep.
The exit code is 1 if a point is slower in B, or fails there and didn't in A.

examples:
  runner compare 12 15
  runner compare branch=main branch=faster --format markdown
  runner compare before after --threshold 10%
"""


def percentage(text: str) -> float:
    # The % sign is required, since 0.05 could mean 5% or 0.05%.
    if not re.fullmatch(r"\d{1,6}(\.\d+)?%", text):
        raise argparse.ArgumentTypeError(f"{text!r} isn't a percentage, such as 5% or 0.5%")
    return float(text[:-1]) / 100


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="runner compare",
        description="Matches the points of two runs by their parameters, and says which changed.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("a", metavar="A", help="the reference: a run's number, or a tag as KEY=VALUE or VALUE")
    parser.add_argument("b", metavar="B", help="the run or tag to judge against A")
    parser.add_argument(
        "--threshold",
        type=percentage,
        default="3%",
        metavar="P%",
        help="the smallest change that counts (default: 3%%)",
    )
    parser.add_argument("--all", action="store_true", help="print every point, however many there are")
    parser.add_argument("--format", choices=("table", "markdown", "json"), default="table", help="default: table")
    add_store_option(parser)
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    with snapshot(options.db) as store:
        sweeps = read_sweeps(store)
        pairs, unpaired = pair_up(sweeps, options.a, options.b)
        comparable = comparable_sweeps(sweeps)
        comparisons = [compare(store, comparable, a, b, options.threshold) for a, b in pairs]
    require_shared_points(comparisons)
    if options.format == "json":
        print(as_json(comparisons, unpaired))
    else:
        print(as_text(comparisons, unpaired, markdown=options.format == "markdown", everything=options.all))
    return 1 if any(comparison.is_worse for comparison in comparisons) else 0
