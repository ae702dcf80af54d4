"""Formats verdicts for a terminal, as Markdown and as JSON."""

import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..layout import Layout
from ..reading.words import DOUBT_LEGEND, counted, duration, listed, marked, minute
from .accepting import accept_command
from .history import Key
from .nights import Subject
from .verdict import COARSE_MARGIN, Event, Group, Point, Verdict, alerted

ROWS = 10
ERROR_LETTERS = 200
STATES = {
    "slower": "slower",
    "drift": "drifting slower",
    "faster": "faster",
    "recovered": "recovered",
    "accepted": "accepted as slower",
    "failed": "failing",
    "wrong": "wrong",
    "crashed": "crashing",
    "timeout": "timing out",
    "skipped": "skipped",
    "expectation": "failing an expectation",
}


def subject_name(subject: Subject) -> str:
    gpu = " ".join(filter(None, [subject.gpu, subject.gpu_uuid]))
    return f"{subject.experiment} on {gpu}{' (predicted, not measured)' if subject.predicted else ''}"


def point_name(key: Key) -> str:
    values = json.loads(key[0]).items()
    words = [f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in values]
    return " ".join(words) or "(no parameters)"


def change_of(point: Point) -> str:
    if point.before_us is None or point.now_us is None:
        return point.error or ""
    now = marked(duration(point.now_us), point.doubtful)
    return f"{duration(point.before_us)} -> {now} ({point.now_us / point.before_us - 1:+.1%})"


def standard_of(point: Point) -> str:
    """What a point's time was held against, in words."""
    if not (held := point.held_against):
        return ""
    dates = " to ".join(dict.fromkeys((held.first[:10], held.last[:10])))
    return f"margin {held.margin:.1%} ({held.basis}), from {counted(held.measurements, 'measurement')} of {dates}"


def when(event: Event) -> str:
    return f"{'about ' if event.kind == 'drift' else ''}{minute(event.started_at)} UTC (run {event.run_id})"


def title_of(group: Group) -> str:
    doubt = "" if group.confirmed else ", not confirmed"
    return f"{counted(len(group.points), 'point')} {STATES[group.kind]} since {when(group.events[0])}{doubt}"


def suspects_of(event: Event) -> list[str]:
    if event.kind in ("new", "accepted"):
        return ["No earlier night has a time for it."] if event.kind == "new" else []
    changes: dict[str, list[str]] = defaultdict(list)
    for what, before, after in event.suspects:
        changes[what].append(f"{before} -> {after}" if before or after else "changed")
    lines = [f"Suspect: {what} {listed(values, 3)}" for what, values in changes.items()]
    return lines or ["No suspect: nothing that the store records has changed."]


def story_of(group: Group) -> list[str]:
    lines = suspects_of(group.events[0])
    for event in group.events[1:]:
        lines += [f"Then {STATES[event.kind]} from {when(event)}.", *suspects_of(event)]
    return lines


def table_of(points: list[Point], layout: Layout) -> str:
    headings = ["point", "error"] if points[0].error else ["point", "time", "held against"]
    rows = [[point_name(one.key), change_of(one)[:ERROR_LETTERS], standard_of(one)] for one in points[:ROWS]]
    if len(points) > ROWS:
        rows.append([f"and {len(points) - ROWS:,} more", "", ""])
    return layout.table([headings, *(row[: len(headings)] for row in rows)], [False] * len(headings))


def group_blocks(group: Group, layout: Layout) -> list[str]:
    story = layout.titled(title_of(group), layout.items(story_of(group))).rstrip()
    legend = [layout.text(DOUBT_LEGEND)] if any(point.doubtful for point in group.points[:ROWS]) else []
    return [story, table_of(group.points, layout), *legend]


def coverage_of(verdict: Verdict) -> str:
    """Says how much the verdict covers. Silence about a point that can't raise an alert would pass for good news."""
    parts = [f"{counted(len(verdict.keys), 'point')}, {counted(verdict.nights, 'night')}."]
    if verdict.unjudged:
        parts.append(f"{len(verdict.unjudged):,} with no earlier time to judge by.")
    if margins := verdict.margins:
        coarse = f", and {verdict.coarse:,} with a margin over {COARSE_MARGIN:.0%}" if verdict.coarse else ""
        parts.append(f"The typical margin is {statistics.median(margins):.1%}{coarse}.")
    if verdict.absent:
        parts.append(f"{len(verdict.absent):,} skipped or not run on the last night.")
    if verdict.accepted_failures:
        parts.append(f"{len(verdict.accepted_failures):,} with a failure that was accepted.")
    if verdict.cleared_slowdowns:
        parts.append(f"{verdict.cleared_slowdowns:,} looked slow, but fell within the margin when measured again.")
    return " ".join(parts)


def slow_host_of(verdict: Verdict) -> str:
    factors = {one.reference: one.factor for one in sorted(verdict.slow_host, key=lambda one: -one.factor)[::-1]}
    references = listed((f"{name} {factor - 1:+.0%}" for name, factor in reversed(factors.items())), 3)
    points = counted(len(verdict.slow_host), "point")
    return f"The host is slower than usual ({references}). That explains {points}, for which there is no alert."


def verdict_blocks(verdict: Verdict, layout: Layout, db: Path) -> list[str]:
    blocks = [layout.heading(subject_name(verdict.subject)), layout.text(coverage_of(verdict))]
    if not layout.markdown:
        blocks = [": ".join(blocks)]
    blocks += map(layout.line, verdict.warnings)
    for group in verdict.alerts:
        command = layout.command("To accept this as normal:", accept_command(verdict, group, db))
        blocks += [*group_blocks(group, layout), command]
    if verdict.slow_host:
        blocks.append(layout.titled(slow_host_of(verdict), table_of([one.point for one in verdict.slow_host], layout)))
    if verdict.cleared_faults:
        title = f"{counted(len(verdict.cleared_faults), 'failure')} that didn't happen again"
        blocks.append(layout.titled(title, table_of(verdict.cleared_faults, layout)))
    if verdict.past:
        blocks.append(layout.text("Every change of level:"))
    for group in verdict.past:
        blocks += group_blocks(group, layout)
    return blocks


def headline(verdicts: list[Verdict]) -> str:
    """The verdict in one line. It opens with regressions if there are any, and otherwise with series that are new."""
    confirmed, total = alerted(verdicts, True), sum(len(verdict.keys) for verdict in verdicts)
    anew = sum(len(keys) for verdict in verdicts for keys in verdict.anew.values())
    sentences = [f"{confirmed:,} of {counted(total, 'point')} slower or failing"] if confirmed else []
    if anew:
        reasons = listed((reason for verdict in verdicts for reason in verdict.anew), 3)
        sentences.append(f"{anew:,} of {total:,} series began anew, with nothing to judge by: {reasons}")
    if not confirmed and (not anew or anew < total):
        sentences.append(f"No confirmed regression in {counted(total - anew, 'other point' if anew else 'point')}")
    doubts = {
        "not confirmed": alerted(verdicts, False),
        "not run": sum(len(verdict.absent) for verdict in verdicts),
        "slowed by the host": sum(len(verdict.slow_host) for verdict in verdicts),
    }
    return "; ".join([". ".join(sentences), *(f"{count:,} {what}" for what, count in doubts.items() if count)])


def night_title(verdicts: list[Verdict], problems: list[str]) -> str:
    """The opening line of a night's summary and of its report."""
    if not problems:
        return headline(verdicts)
    is_worth_telling = any(verdict.timed or verdict.alerts for verdict in verdicts)
    return "The night is incomplete" + (f". {headline(verdicts)}" if is_worth_telling else "")


def alerts_first(verdicts: list[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: not verdict.alerts)


def in_words(verdicts: list[Verdict], layout: Layout, db: Path) -> list[str]:
    return [block for verdict in alerts_first(verdicts) for block in verdict_blocks(verdict, layout, db)]


def point_fields(point: Point) -> dict[str, Any]:
    params, clock, cache = point.key
    fields = {name: getattr(point, name) for name in ("since", "before_us", "now_us", "ratio", "error", "doubtful")}
    held_against = point.held_against and point.held_against._asdict()
    return {"params": json.loads(params), "clock": clock, "cache": cache, **fields, "held_against": held_against}


def group_fields(group: Group) -> dict[str, Any]:
    events = [{**vars(event), "suspects": [one._asdict() for one in event.suspects]} for event in group.events]
    return {**vars(group), "events": events, "points": [point_fields(point) for point in group.points]}


def as_json(verdict: Verdict, everything: bool) -> str:
    return json.dumps(
        {
            **verdict.subject._asdict(),
            "gpu_uuid": verdict.subject.gpu_uuid or None,
            "nights": verdict.nights,
            "points": len(verdict.keys),
            "unjudged": len(verdict.unjudged),
            "coarse": verdict.coarse,
            "absent": len(verdict.absent),
            "anew": [{"reason": reason, "points": len(keys)} for reason, keys in verdict.anew.items()],
            "warnings": verdict.warnings,
            "slow_host": [
                {**point_fields(point), "reference": reference, "reference_ratio": factor}
                for point, reference, factor in verdict.slow_host
            ],
            "alerts": [group_fields(group) for group in verdict.alerts],
            **({"judged": [point_fields(point) for point in verdict.judged.values()]} if everything else {}),
            "changes": [group_fields(group) for group in verdict.past],
        }
    )
