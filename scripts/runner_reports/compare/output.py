"""Formats the result of `runner compare` as text, Markdown or JSON."""

import json
import sqlite3
from dataclasses import asdict

from ..reading.sweeps import Sweep
from ..reading.words import DOUBT_LEGEND, counted, duration, listed, marked, minute
from .comparison import Comparison, Side
from .layout import Layout
from .pairs import Unpaired

MOST_ROWS = 64
MOST_LISTED = 10


def capped(lines: list[str], everything: bool) -> list[str]:
    if everything or len(lines) <= MOST_LISTED:
        return lines
    return [*lines[:MOST_LISTED], f"and {len(lines) - MOST_LISTED:,} more, which --all prints"]


def introduce(letter: str, sweep: Sweep) -> str:
    tags = "".join(f", {key}={value}" for key, value in sweep.tags.items())
    return f"{letter}: {sweep.name}, {sweep.first['gpu']}, {minute(sweep.order[0])} UTC{tags}"


def summary(comparison: Comparison) -> str:
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in comparison.counts.items())
    failures = f"; {len(comparison.new_failures):,} newly failing" if comparison.new_failures else ""
    predicted = " (PREDICTED, not measured)" if comparison.b.sweep.predicted else ""
    return f"{comparison.b.sweep.experiment}{predicted}: {verdicts}{failures}"


def caveat(comparison: Comparison) -> str:
    """The closing note, which gives the threshold and says what noise the intervals cover."""
    rule = f"Only changes of over {comparison.threshold * 100:g}% count."
    if comparison.b.sweep.predicted:
        return f"{rule} Predictions have no intervals."
    sides = {"A": comparison.a, "B": comparison.b}
    covered = [
        f"{letter}'s repeats ({listed(sweep.name for sweep in reversed(side.repeats))})"
        for letter, side in sides.items()
        if side.repeats
    ]
    if covered:
        return f"{rule} The intervals cover the noise within each run, and the drift among {' and '.join(covered)}."
    return (
        f"{rule} The intervals cover the noise within each run, but not drift between runs, which can be far larger"
        " for copies and very short kernels. Repeat A and B with the same tags to include that drift."
    )


def chosen_rows(comparison: Comparison, everything: bool) -> list[str]:
    """The points to print: all of them in the file's order, if they fit.

    Otherwise the slower, the faster and the unclear ones, each with the largest changes first.
    """
    judgements = comparison.judgements
    if everything or len(judgements) <= MOST_ROWS:
        return list(judgements)
    by_change = sorted(judgements, key=lambda params: -max(ratio := judgements[params].ratio or 1, 1 / ratio))
    return [
        params
        for verdict, most in (("slower", 30), ("faster", 20), ("unclear", 10))
        for params in [params for params in by_change if judgements[params].verdict == verdict][:most]
    ]


def time_cell(point: sqlite3.Row) -> str:
    return marked(duration(point["median_us"]), point["doubtful"]) if point["status"] == "ok" else str(point["status"])


def points_table(comparison: Comparison, shown: list[str], layout: Layout) -> str:
    space = comparison.b.space
    axes = [i for i, axis in enumerate(space.axes) if len(axis.labels) > 1] or list(range(len(space.axes)))
    rows = [[*(space.axes[i].name for i in axes), "A", "B", "B/A", "interval", "verdict"]]
    for params in shown:
        judgement = comparison.judgements[params]
        points = comparison.a.points[params], comparison.b.points[params]
        rows.append(
            [
                *(space.axes[i].labels[space.places[params][i]] for i in axes),
                *map(time_cell, points),
                "" if judgement.ratio is None else marked(f"{judgement.ratio:#.4g}", comparison.is_doubtful(params)),
                "" if judgement.interval is None else "{:#.4g} to {:#.4g}".format(*judgement.interval),
                judgement.verdict + (f" ({judgement.reason})" if judgement.reason else ""),
            ]
        )
    return layout.table(rows, [*(space.axes[i].numbers is not None for i in axes), True, True, True, True, False])


def failure(side: Side, params: str) -> str:
    point = side.points[params]
    cause = (point["error"] or "").partition("\n")[0]
    return f"{side.space.describe(params)}: {point['status']}: {cause}"


def blocks_of(comparison: Comparison, layout: Layout, everything: bool) -> list[str]:
    a, b = comparison.a, comparison.b
    about = [introduce("A", a.sweep), introduce("B", b.sweep), *a.sweep.gaps(), *b.sweep.gaps()]
    blocks = [layout.heading(summary(comparison)), layout.items(about)]
    if comparison.differences:
        rows = [[each.what, each.a or "none", each.b or "none"] for each in comparison.differences]
        blocks.append(layout.table([["what differs", "A", "B"], *rows], [False] * 3))
    else:
        dirty = " Both had uncommitted changes, which may differ." if b.sweep.values("git_dirty") else ""
        blocks.append(f"The GPU, driver, toolkit, commit, inputs, code and file are the same in both.{dirty}")

    shown = chosen_rows(comparison, everything)
    if shown:
        blocks.append(points_table(comparison, shown, layout))
    if any(map(comparison.is_doubtful, shown)):
        blocks.append(layout.text(DOUBT_LEGEND))
    if left_out := len(comparison.judgements) - len(shown):
        blocks.append(f"That leaves out {counted(left_out, 'point')}, which --all prints.")
    lists = {
        "Newly failing in B": [failure(b, params) for params in comparison.new_failures],
        "Only in A": [a.space.describe(params) for params in a.lacking_in(b)],
        "Only in B": [b.space.describe(params) for params in b.lacking_in(a)],
    }
    for title, lines in lists.items():
        if lines:
            title_and_count = f"{title} ({counted(len(lines), 'point')}):"
            blocks.append(layout.titled(title_and_count, layout.items(capped(lines, everything))))
    return [*blocks, layout.text(caveat(comparison))]


def as_text(comparisons: list[Comparison], unpaired: list[Unpaired], markdown: bool, everything: bool) -> str:
    layout = Layout(markdown)
    blocks = [block for comparison in comparisons for block in blocks_of(comparison, layout, everything)]
    blocks += [layout.heading(f"{sweep.experiment}: only in {letter} ({sweep.name})") for letter, sweep in unpaired]
    return "\n\n".join(blocks)


def point_fields(point: sqlite3.Row) -> dict[str, object]:
    names = "point_id", "status", "error", "median_us", "ci_low_us", "ci_high_us", "state"
    return {**{name: point[name] for name in names}, "doubtful": bool(point["doubtful"])}


def side_fields(side: Side) -> dict[str, object]:
    repeats = sorted(run_id for sweep in side.repeats for run_id in sweep.run_ids)
    return {"runs": side.sweep.run_ids, "repeats": repeats, "warnings": side.sweep.gaps()}


def comparison_fields(comparison: Comparison) -> dict[str, object]:
    a, b = comparison.a, comparison.b
    points = [
        {
            "params": json.loads(params),
            "a": point_fields(a.points[params]),
            "b": point_fields(b.points[params]),
            "ratio": judgement.ratio,
            "ratio_low": judgement.interval and judgement.interval[0],
            "ratio_high": judgement.interval and judgement.interval[1],
            "verdict": judgement.verdict,
            "reason": judgement.reason,
        }
        for params, judgement in comparison.judgements.items()
    ]
    return {
        "experiment": b.sweep.experiment,
        "predicted": b.sweep.predicted,
        "threshold": comparison.threshold,
        "a": side_fields(a),
        "b": side_fields(b),
        "counts": comparison.counts,
        "differences": [asdict(difference) for difference in comparison.differences],
        "points": points,
        "new_failures": [json.loads(params) for params in comparison.new_failures],
        "only_in_a": [json.loads(params) for params in a.lacking_in(b)],
        "only_in_b": [json.loads(params) for params in b.lacking_in(a)],
    }


def as_json(comparisons: list[Comparison], unpaired: list[Unpaired]) -> str:
    lines = [comparison_fields(comparison) for comparison in comparisons]
    lines += [
        {"experiment": sweep.experiment, "only_in": letter.lower(), "runs": sweep.run_ids, "points": []}
        for letter, sweep in unpaired
    ]
    return "\n".join(map(json.dumps, lines))
