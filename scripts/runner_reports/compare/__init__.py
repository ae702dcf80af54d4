"""`runner compare A B`: which points became faster or slower."""

import argparse
import re
from contextlib import ExitStack

from ..commands import command_parser
from ..errors import CommandError, UsageError
from ..reading.words import counted, listed
from ..store import add_store_option
from .comparison import Comparison, why_unjudged
from .output import formatted
from .pairs import pair_up, select
from .repeats import compare

EPILOG = """\
A tag or a commit selects its latest whole run of each experiment. A shard's run selects its whole sweep.

examples:
  runner compare 12 15
  runner compare branch=main branch=faster --format markdown
  runner compare before after --threshold 10%
  runner compare nightly.db:3f2a9c1 15

Exit codes: 0 nothing is worse in B; 1 a point is slower, or newly fails or is skipped, or an expectation newly
fails; 2 bad usage; 3 B is unfinished, no point could be judged, or a store can't be used.
"""


def percentage(text: str) -> float:
    # The % sign is required, since 0.05 could mean 5% or 0.05%.
    if not re.fullmatch(r"\d{1,6}(\.\d+)?%", text):
        raise argparse.ArgumentTypeError(f"{text!r} isn't a percentage, such as 5% or 0.5%")
    return float(text[:-1]) / 100


def add_comparison_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    threshold_help = "the smallest change that counts, such as 5%% (default: 3%%)"
    add("--threshold", type=percentage, default="3%", metavar="PERCENT", help=threshold_help)
    add("--all", action="store_true", help="print every point, however many there are")
    add("--format", type=str.lower, choices=("table", "markdown", "json"), default="table", help="default: table")
    add_store_option(parser)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = command_parser(
        "compare", "Matches the points of two runs by their parameters, and says which changed.", EPILOG
    )
    names = "a run's number, a tag as KEY=VALUE or VALUE, or a commit's hash; STORE: before it names another store"
    parser.add_argument("a", metavar="A", help=f"the run to compare with: {names}")
    parser.add_argument("b", metavar="B", help="the run to judge, named in the same way")
    add_comparison_options(parser)
    return parser.parse_args(arguments)


def require_shared_points(comparisons: list[Comparison]) -> None:
    """Raises UsageError if two finished sweeps have no point in common."""
    if any(comparison.judgements or not comparison.b.sweep.is_finished for comparison in comparisons):
        return
    has = [
        f"{side.sweep.name} has {counted(len(side.points), 'point')}"
        + (f" over {listed(axis.name for axis in side.space.axes)}" if side.space.axes else "")
        for comparison in comparisons
        for side in (comparison.a, comparison.b)
    ]
    raise UsageError(f"no point has the same parameters in A and B: {'; '.join(has)}")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    with ExitStack() as held:
        a, b = select([options.a, options.b], options.db, held)
        pairs, unpaired = pair_up(a, b)
        comparisons = [compare((a.source, b.source), *pair, options.threshold) for pair in pairs]
    require_shared_points(comparisons)
    print(formatted(comparisons, unpaired, options.format, options.all))
    if problem := why_unjudged(comparisons):
        raise CommandError(problem)
    return int(any(comparison.is_worse for comparison in comparisons))
