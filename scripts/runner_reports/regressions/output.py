"""Verdicts in words, for a terminal or as Markdown, and as JSON."""

import json
import shlex
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..compare.layout import Layout
from ..reading.words import DOUBT_LEGEND, counted, duration, listed, marked, minute
from ..store import store_arguments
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
        changes[what].append(f"{before} -> {after}")
    lines = [f"Suspect: {what} {listed(values, 3)}" for what, values in changes.items()]
    return lines or ["No suspect: nothing that the store records has changed."]


def story_of(group: Group) -> list[str]:
    lines = suspects_of(group.events[0])
    for event in group.events[1:]:
        lines += [f"Then {STATES[event.kind]} from {when(event)}.", *suspects_of(event)]
    return lines


def table_of(points: list[Point], layout: Layout) -> str:
    rows = [[point_name(point.key), change_of(point)[:ERROR_LETTERS]] for point in points[:ROWS]]
    if len(points) > ROWS:
        rows.append([f"and {len(points) - ROWS:,} more", ""])
    return layout.table([["point", "error" if points[0].error else "time"], *rows], [False, False])


def group_blocks(group: Group, layout: Layout, remark: list[str]) -> list[str]:
    story = layout.titled(title_of(group), layout.items(story_of(group) + remark)).rstrip()
    legend = [layout.text(DOUBT_LEGEND)] if any(point.doubtful for point in group.points[:ROWS]) else []
    return [story, table_of(group.points, layout), *legend]


def coverage_of(verdict: Verdict) -> str:
    """Silence about a point that couldn't have raised an alert would pass for good news."""
    parts = [f"{counted(len(verdict.keys), 'point')}, {counted(verdict.nights, 'night')}."]
    if verdict.unjudged:
        parts.append(f"{len(verdict.unjudged):,} with no earlier time to judge by.")
    if verdict.coarse:
        parts.append(f"{verdict.coarse:,} with a margin over {COARSE_MARGIN:.0%}.")
    if verdict.absent:
        parts.append(f"{len(verdict.absent):,} skipped or not run on the last night.")
    if verdict.cleared_slowdowns:
        parts.append(f"{verdict.cleared_slowdowns:,} looked slow, but fell within the margin when measured again.")
    return " ".join(parts)


def verdict_blocks(verdict: Verdict, layout: Layout, db: Path) -> list[str]:
    blocks = [layout.heading(subject_name(verdict.subject)), layout.text(coverage_of(verdict))]
    if not layout.markdown:
        blocks = [": ".join(blocks)]
    for group in verdict.alerts:
        arguments = [verdict.subject.experiment, "--run", str(group.latest_run), *store_arguments(db)]
        command = f"runner accept {shlex.join(arguments)}"
        blocks += group_blocks(group, layout, [f"To accept all of that run as normal: {command}"])
    if verdict.cleared_faults:
        title = f"{counted(len(verdict.cleared_faults), 'failure')} that measuring again didn't bear out"
        blocks.append(layout.titled(title, table_of(verdict.cleared_faults, layout)))
    if verdict.past:
        blocks.append(layout.text("Every change of level:"))
    for group in verdict.past:
        blocks += group_blocks(group, layout, [])
    return blocks


def headline(verdicts: list[Verdict]) -> str:
    confirmed, unconfirmed = alerted(verdicts, True), alerted(verdicts, False)
    total = counted(sum(len(verdict.keys) for verdict in verdicts), "point")
    found = f"{confirmed:,} of {total} slower or failing" if confirmed else f"No confirmed regression in {total}"
    doubts = {
        "not confirmed": unconfirmed,
        "not run": sum(len(verdict.absent) for verdict in verdicts),
        "without history": sum(len(verdict.unjudged) for verdict in verdicts),
    }
    return "; ".join([found, *(f"{count:,} {what}" for what, count in doubts.items() if count)])


def in_words(verdicts: list[Verdict], layout: Layout, db: Path) -> list[str]:
    ordered = sorted(verdicts, key=lambda verdict: not verdict.alerts)
    return [block for verdict in ordered for block in verdict_blocks(verdict, layout, db)]


def point_fields(point: Point) -> dict[str, Any]:
    params, clock, cache = point.key
    fields = {name: getattr(point, name) for name in ("since", "before_us", "now_us", "ratio", "error", "doubtful")}
    return {"params": json.loads(params), "clock": clock, "cache": cache, **fields}


def group_fields(group: Group) -> dict[str, Any]:
    events = [{**vars(event), "suspects": [one._asdict() for one in event.suspects]} for event in group.events]
    return {**vars(group), "events": events, "points": [point_fields(point) for point in group.points]}


def as_json(verdict: Verdict) -> str:
    return json.dumps(
        {
            **verdict.subject._asdict(),
            "gpu_uuid": verdict.subject.gpu_uuid or None,
            "nights": verdict.nights,
            "points": len(verdict.keys),
            "unjudged": len(verdict.unjudged),
            "coarse": verdict.coarse,
            "absent": len(verdict.absent),
            "alerts": [group_fields(group) for group in verdict.alerts],
            "changes": [group_fields(group) for group in verdict.past],
        }
    )
