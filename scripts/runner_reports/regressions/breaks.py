"""Explains breaks in a history: why series began anew, and why a history may not be what the user takes it for."""

import json
import os
import sqlite3

from ..reading.sweeps import grouped
from ..reading.words import counted, listed
from .history import RECENT_NIGHTS, History, Key, current_keys
from .nights import Night, Run


def names_in(key: Key) -> set[str]:
    return set(json.loads(key[0]))


def why_anew(store: sqlite3.Connection, history: History, nights: list[Night], keys: list[Key]) -> dict[str, list[Key]]:
    """Sorts series that began on the last night by the reason. `nights` are all of the experiment's, on any GPU."""
    if not keys:
        return {}
    subject, earlier = history.subject, nights[: nights.index(history.nights[-1])]
    if not earlier:
        return {"the store has no history of the experiment": keys}
    if len(history.nights) == 1:
        gpus = listed(other.gpu_uuid or other.gpu for other in earlier[-1].subjects)
        return {f"the GPU is new, {subject.gpu_uuid or subject.gpu} after {gpus}": keys}
    before = {key[0]: key for key in current_keys(store, earlier, subject)}
    axes = set().union(*map(names_in, before.values()))

    def reason(key: Key) -> str:
        if old := before.get(key[0]):
            settings = zip(("clock", "cache setting"), old[1:], key[1:], strict=True)
            changes = [f"the {name} changed from {was} to {now}" for name, was, now in settings if was != now]
            return " and ".join(changes) or "they had no time before"
        changes = [f"the axis {name} is new" for name in sorted(names_in(key) - axes)]
        changes += [f"the axis {name} is gone" for name in sorted(axes - names_in(key))]
        return " and ".join(changes) or "the sweep has new points"

    return grouped(keys, reason)


def text_of(store: sqlite3.Connection, run: Run) -> str:
    return str(store.execute("SELECT source FROM runs WHERE run_id = ?", (run.run_id,)).fetchone()[0])


def clash_of_files(store: sqlite3.Connection, nights: list[Night]) -> list[str]:
    """Warns if a recent night ran another file than the last did, unless that file seems to have been moved."""
    new = nights[-1].runs[0]
    for night in reversed(nights[-RECENT_NIGHTS:]):
        if (old := night.runs[0]).file == new.file:
            continue
        # A file that is gone may have been moved and edited at once, so it gets one warning only.
        if os.path.exists(old.file) or (night is nights[-2] and text_of(store, old) != text_of(store, new)):  # noqa: PTH110
            return [
                f"Warning: {new.file} is judged by the history of {old.file}, since both experiments are called"
                f" {new.subject.experiment}. If they are different experiments, give one of them another `name`."
            ]
    return []


def ignored_trials(trials: list[Run], last: Night) -> list[str]:
    """Says so if runs since the last night are left out, since the user may expect a verdict on them."""
    later = [run.run_id for run in trials if run.started_at >= last.started_at]
    if not later:
        return []
    return [f"Left out: {counted(len(later), 'later run')} with --set, --only or --points ({listed(later)})."]
