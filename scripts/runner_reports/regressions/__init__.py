"""`runner regressions`: which points are slower than their history allows, or fail, since when, and what changed."""

import argparse
import math

from ..commands import command_parser
from ..errors import UsageError
from ..layout import Layout
from ..reading.snapshot import snapshot
from ..reading.words import listed
from ..store import add_store_option
from .judge import Rules, judge
from .nights import Night
from .output import as_json, headline, in_words

EPILOG = """examples:
  runner regressions
  runner regressions overlap_sweep --all
  runner regressions --per-gpu --format json

Exit codes: 0 nothing to report, 1 a point is slower or fails, 2 bad usage, 3 the store can't be used."""


def percentage(text: str) -> float:
    share = float(text.removesuffix("%")) / 100
    if not 0 <= share < math.inf:
        raise ValueError(text)
    return share


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--per-gpu", action="store_true", help="judge each GPU by its own history, not its model's")
    parser.add_argument(
        "--copy-margin",
        type=percentage,
        default=0,
        metavar="PERCENT",
        help="an extra allowance on the time that a point spends in copies (default: 0)",
    )


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = command_parser(
        "regressions", "Reports the points that are slower than their history allows, or fail.", EPILOG
    )
    parser.add_argument("experiments", nargs="*", metavar="EXPERIMENT", help="by name (default: all)")
    add_store_option(parser)
    add_rule_options(parser)
    parser.add_argument("--predicted", action="store_true", help="judge the predicted runs instead of the measured")
    parser.add_argument("--all", action="store_true", help="also list every past change of level")
    parser.add_argument("--format", type=str.lower, choices=["table", "markdown", "json"], default="table")
    return parser.parse_intermixed_args(arguments)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    wanted = {name.lower() for name in options.experiments}

    def choose(nights: list[Night]) -> list[Night]:
        subject = nights[0].subjects[0]
        is_wanted = not wanted or subject.experiment.lower() in wanted
        return nights if is_wanted and subject.predicted == options.predicted else []

    with snapshot(options.db) as store:
        query = (
            "SELECT DISTINCT experiment FROM runs WHERE predicted = ? AND purpose IN ('sweep', 'nightly') ORDER BY 1"
        )
        known = [name for (name,) in store.execute(query, (options.predicted,))]
        kind = "predicted" if options.predicted else "measured"
        if not known:
            has_predictions = not options.predicted and store.execute(query, (True,)).fetchone()
            hint = "; --predicted judges predictions" if has_predictions else " that count as nights"
            raise UsageError(f"{options.db} has no {kind} runs{hint}")
        if unknown := wanted - {name.lower() for name in known}:
            raise UsageError(f"{options.db} has no {kind} runs of {listed(sorted(unknown))}; it has {listed(known)}")
        verdicts = judge(store, Rules(options.per_gpu, options.copy_margin), choose, with_past=options.all)
    if options.format == "json":
        print(*(as_json(verdict, options.all) for verdict in verdicts), sep="\n")
    else:
        layout = Layout(options.format == "markdown")
        print(headline(verdicts) + ".", *in_words(verdicts, layout, options.db), sep="\n\n")
    return int(any(verdict.alerts for verdict in verdicts))
