"""Formats the result of `runner compare` or `runner ab` as text, Markdown or JSON."""

import json
import sqlite3
from dataclasses import asdict

from ..layout import Layout
from ..reading.words import DOUBT_LEGEND, counted, duration, marked
from .comparison import Comparison, Side
from .pairs import Unpaired

MOST_ROWS = 64
MOST_LISTED = 10
ERROR_LETTERS = 300


def capped(lines: list[str], everything: bool) -> list[str]:
    if everything or len(lines) <= MOST_LISTED:
        return lines
    return [*lines[:MOST_LISTED], f"and {len(lines) - MOST_LISTED:,} more, which --all prints"]


def summary(comparison: Comparison) -> str:
    parts = [", ".join(f"{count:,} {verdict}" for verdict, count in comparison.counts.items())]
    worse = {
        "newly failing": comparison.new_failures,
        "newly skipped": comparison.new_skips,
        "newly failing an expectation": {params for params, _ in comparison.newly_unmet},
    }
    parts += [f"{len(points):,} {what}" for what, points in worse.items() if points]
    if comparison.overall and len(comparison.judgements) > 1:
        parts.append(f"B/A is {comparison.overall:#.4g} overall")
    if not comparison.b.sweep.is_finished:
        parts.append("B is unfinished")
    predicted = " (PREDICTED, not measured)" if comparison.b.sweep.predicted else ""
    return f"{comparison.b.sweep.experiment}{predicted}: {'; '.join(parts)}"


def closing_note(comparison: Comparison) -> str:
    method = "Predictions have no intervals." if comparison.b.sweep.predicted else comparison.method
    return f"Only changes of over {comparison.threshold * 100:g}% count. {method}"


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


def time_cell(point: sqlite3.Row, mean_us: float | None) -> str:
    return (
        marked(duration(mean_us or point["median_us"]), point["doubtful"])
        if point["status"] == "ok"
        else str(point["status"])
    )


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
                *map(time_cell, points, judgement.times_us or (None, None)),
                "" if judgement.ratio is None else marked(f"{judgement.ratio:#.4g}", comparison.is_doubtful(params)),
                "" if judgement.interval is None else "{:#.4g} to {:#.4g}".format(*judgement.interval),
                judgement.verdict + (f" ({judgement.reason})" if judgement.reason else ""),
            ]
        )
    return layout.table(rows, [*(space.axes[i].numbers is not None for i in axes), True, True, True, True, False])


def failure(side: Side, params: str) -> str:
    point = side.points[params]
    cause = (point["error"] or "").partition("\n")[0][:ERROR_LETTERS]
    return f"{side.space.describe(params)}: {point['status']}: {cause}"


def difference_blocks(comparison: Comparison, layout: Layout) -> list[str]:
    blocks = ["A and B have the same machine code."] if comparison.same_code else []
    if differences := comparison.differences:
        rows = [[each.what, each.a or "none", each.b or "none"] for each in differences]
        return [*blocks, layout.table([["what differs", "A", "B"], *rows], [False] * 3)]
    dirty = " Both had uncommitted changes, which may differ." if comparison.b.sweep.values("git_dirty") else ""
    return [
        " ".join([*blocks, f"The GPU, driver, toolkit, commit, inputs, code and file are the same in both.{dirty}"])
    ]


def blocks_of(comparison: Comparison, layout: Layout, everything: bool) -> list[str]:
    a, b = comparison.a, comparison.b
    about = [f"A: {a.title}", f"B: {b.title}", *a.warnings, *b.warnings]
    blocks = [layout.heading(summary(comparison)), layout.items(about), *difference_blocks(comparison, layout)]
    shown = chosen_rows(comparison, everything)
    if shown:
        blocks.append(points_table(comparison, shown, layout))
    if any(map(comparison.is_doubtful, shown)):
        blocks.append(layout.text(DOUBT_LEGEND))
    if left_out := len(comparison.judgements) - len(shown):
        blocks.append(f"That leaves out {counted(left_out, 'point')}, which --all prints.")
    lists = {
        "Newly failing in B": [failure(b, params) for params in comparison.new_failures],
        "Newly skipped in B": [failure(b, params) for params in comparison.new_skips],
        "Expectations that newly fail in B": [
            f"{b.space.describe(params)}: {that}: {detail}" for (params, that), detail in comparison.newly_unmet.items()
        ],
        "Only in A": [a.space.describe(params) for params in a.lacking_in(b)],
        "Only in B": [b.space.describe(params) for params in b.lacking_in(a)],
    }
    for title, lines in lists.items():
        if lines:
            title_and_count = f"{title} ({counted(len(lines), 'point')}):"
            blocks.append(layout.titled(title_and_count, layout.items(capped(lines, everything))))
    return [*blocks, layout.text(closing_note(comparison))]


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
    return {"runs": side.sweep.run_ids, "repeats": repeats, "warnings": side.warnings}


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
        "overall": comparison.overall,
        "same_code": comparison.same_code,
        "differences": [asdict(difference) for difference in comparison.differences],
        "points": points,
        "new_failures": [json.loads(params) for params in comparison.new_failures],
        "new_skips": [json.loads(params) for params in comparison.new_skips],
        "new_failed_expectations": [
            {"params": json.loads(params), "that": that, "detail": detail}
            for (params, that), detail in comparison.newly_unmet.items()
        ],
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


def formatted(comparisons: list[Comparison], unpaired: list[Unpaired], format_name: str, everything: bool) -> str:
    if format_name == "json":
        return as_json(comparisons, unpaired)
    return as_text(comparisons, unpaired, format_name == "markdown", everything)
