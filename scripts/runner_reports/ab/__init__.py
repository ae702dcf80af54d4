"""`runner ab FILE A [B]`: measures two git revisions in turns, and says which points changed."""

import argparse
import itertools
import os
import sqlite3
import tempfile
import time
from pathlib import Path

from .. import binary
from ..commands import filter_arguments, new_batch_id, say
from ..compare.comparison import Comparison, why_unjudged
from ..compare.output import formatted
from ..errors import UsageError
from ..reading.snapshot import snapshot
from ..reading.sweeps import Sweep
from ..reading.words import counted, listed
from .copies import make_copy
from .git import commit_named, forget_inherited_repository, root_of
from .options import parse
from .rounds import Rounds, compare_rounds
from .sides import Revision, Unjudged, build
from .turns import FEWEST_ROUNDS


def make_revisions(options: argparse.Namespace, folder: Path) -> list[Revision]:
    file = options.file.resolve()
    root = root_of(file)
    commits = {name: commit_named(root, name) for name in (options.a, options.b) if name is not None}
    for name, commit in commits.items():
        if not commit:
            advice = "give two revisions as A B" if ".." in name else "check its name, or fetch it first"
            raise UsageError(f"{name!r} is no revision of {root}; {advice}")
    run_options = [*([f"--device={options.device}"] if options.device else []), *filter_arguments(options)]
    builds = binary.builds_program(str(file), filter_arguments(options))
    revisions = []
    for letter, name in (("A", options.a), ("B", options.b)):
        commit = commits.get(name)
        title = "the working tree" if not commit else name if commit.startswith(name) else f"{name} ({commit[:12]})"
        copy = make_copy(root, commit, folder / letter, file, builds)
        revisions.append(Revision(letter, title, copy, copy.place_of(file), run_options))
    return revisions


class Contest:
    """Measures rounds of both sides, until every verdict is settled or the time is up."""

    def __init__(self, options: argparse.Namespace, revisions: list[Revision], folder: Path) -> None:
        self.options = options
        self.revisions = revisions
        self.points_file = folder / "points"
        self.name = new_batch_id("ab")
        self.rounds: dict[str, Rounds] = {}
        self.untracked: set[Path] = set()

    def read(self, store: sqlite3.Connection, revision: Revision, batch: str) -> None:
        sweep = Sweep(store.execute("SELECT * FROM runs WHERE batch = ?", (batch,)).fetchall(), [])
        revision.check_program_was_built(store, sweep.run_ids[0])
        if revision.letter in self.rounds:
            self.rounds[revision.letter].add(store, sweep)
        else:
            self.untracked |= revision.untracked_files_read(store, sweep.run_ids[0])
            self.rounds[revision.letter] = Rounds(store, sweep, (revision.copy.commit or "working tree")[:12])

    def measure_round(self, number: int, points: list[str] | None) -> None:
        if points:
            experiment = self.rounds["A"].side.sweep.experiment
            lines = "".join(f"{binary.point_line(experiment, params)}\n" for params in points)
            self.points_file.write_text(lines, encoding="utf-8")
        batches = {revision.letter: f"{self.name}/{revision.letter}-{number}" for revision in self.revisions}
        # The sides take turns to go first, so that a steady drift, such as the GPU's warming, favours neither.
        for revision in self.revisions[:: 1 if number % 2 else -1]:
            revision.measure(self.options.db, batches[revision.letter], self.points_file if points else None)
        with snapshot(self.options.db) as store:
            for revision in self.revisions:
                self.read(store, revision, batches[revision.letter])

    def run(self) -> Comparison:
        unsettled: list[str] = []
        deadline = 0.0
        for number in itertools.count(1):
            is_extra = number > FEWEST_ROUNDS
            say(f"Round {number}" + (f": {counted(len(unsettled), 'point')} still unclear" if is_extra else ""))
            self.measure_round(number, unsettled if is_extra else None)
            comparison, unsettled = compare_rounds(self.rounds["A"], self.rounds["B"], self.options.threshold)
            if number == FEWEST_ROUNDS:
                deadline = time.monotonic() + self.options.max_time
            is_over = number >= FEWEST_ROUNDS and (not unsettled or time.monotonic() >= deadline)
            if is_over or comparison.b.sweep.predicted:
                break
        self.describe(comparison, len(unsettled))
        return comparison

    def describe(self, comparison: Comparison, unsettled: int) -> None:
        for revision, side in zip(self.revisions, (comparison.a, comparison.b), strict=True):
            count = 1 + len(side.repeats)
            side.title = f"{revision.name}, {side.sweep.first['gpu']}, {count} process{'es' if count > 1 else ''}"
        if letters := [revision.letter for revision in self.revisions if revision.copy.has_other_experiment]:
            comparison.b.warnings.append(
                f"Warning: {self.options.file.name} is different in {' and '.join(letters)}. Both sides used the"
                " working tree's, so that difference isn't measured here; 'runner compare' can measure it."
            )
        if self.untracked:
            names = listed(sorted(self.untracked))
            comparison.b.warnings.append(f"Both sides use the working tree's {names}, which git doesn't track.")
        if unsettled:
            points = counted(unsettled, "point")
            comparison.b.warnings.append(f"The time ran out with {points} unsettled; --max-time allows more.")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    binary.catch_interrupts()
    binary.refuse_search("ab", str(options.file), filter_arguments(options))
    forget_inherited_repository()
    with tempfile.TemporaryDirectory(prefix="runner-ab-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        # A compiler that is interrupted leaves its files behind, so those go into this folder too.
        os.environ["TMPDIR"] = name
        revisions = make_revisions(options, folder)
        say(f"Building {revisions[0].name} and {revisions[1].name}")
        build(*revisions)
        comparison = Contest(options, revisions, folder).run()
    print(formatted([comparison], [], options.format, options.all))
    if problem := why_unjudged([comparison]):
        raise Unjudged(problem)
    return int(comparison.is_worse)
