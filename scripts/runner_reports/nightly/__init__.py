"""`runner nightly`: runs the sweeps, measures again what looks wrong, and reports the outcome, whatever it is."""

import fcntl
import math
import os
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import binary, report
from ..commands import new_batch_id, say
from ..errors import CommandError
from ..layout import Layout
from ..outputs import check_output, replace_file
from ..reading.sweeps import CONFIRMATION_TAG
from ..reading.words import counted
from ..regressions.judge import verdicts_on
from ..regressions.verdict import NOTHING_MEASURED, measured_nothing
from ..report.night import NightOutcome
from ..store import open_store
from .confirm import confirm
from .options import JUNIT, OUTPUTS, REPORT, SUMMARY, Options, parse
from .slurm import Cluster
from .summary import Outcome, junit_of, summary_of


@contextmanager
def lock(db: Path) -> Iterator[int]:
    """Locks the store against other nightlies, and gives the lock's descriptor.

    The kernel frees the lock when its last holder ends. The file stays, since removing it would let two hold it.
    """
    path = Path(f"{db.resolve()}.lock")
    if not path.parent.is_dir():
        raise CommandError(f"the store {db} can't be made: there is no folder {path.parent}")
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(f"another 'runner nightly' is still at work on this store, and holds {path}") from None
        try:
            yield file.fileno()
        finally:
            # A process that the user's code left behind may have inherited it.
            fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def recording(outcome: Outcome, context: str = "") -> Iterator[None]:
    """Records an error in the outcome instead of raising it, since a night that fails must be reported too."""
    try:
        yield
    except (CommandError, OSError, sqlite3.Error) as error:
        outcome.problems.append(f"{context}{error}")
        if isinstance(error, binary.Interrupted) or (isinstance(error, CommandError) and not context):
            outcome.stopped_with = error.exit_code
    except Exception as error:
        # Even a fault of ours must leave the night its summaries.
        traceback.print_exc()
        outcome.problems.append(f"{context}{error!r}")


def sweep_command(options: Options, batch: str, points: Path | None) -> list[str]:
    """The command for a sweep, without --db. With `points`, it is a round that measures those again."""
    # A bare name could be taken for one of the binary's commands.
    files = [file if "." in file or "/" in file else f"./{file}" for file in options.files]
    command = [binary.binary(), *files, f"--batch={batch}", *options.filters, *(f"--tag={tag}" for tag in options.tags)]
    if options.device is not None:
        command += ["--device", options.device]
    if points:
        return [*command, "--purpose=confirm", f"--points={points}", f"--tag={'='.join(CONFIRMATION_TAG)}"]
    return [*command, "--purpose=nightly"]


class Job:
    """The work of one night."""

    def __init__(self, options: Options, outcome: Outcome, lock_fd: int) -> None:
        self.options = options
        self.lock_fd = lock_fd
        self.outcome = outcome

    def sweep(self, batch: str, points: Path | None = None, share: float = 1) -> None:
        options = self.options
        command = sweep_command(options, batch, points)
        if options.slurm:
            folder = options.out.resolve() / "slurm" / batch.replace("/", "-")
            cluster = Cluster(options, self.outcome.notes, self.outcome.problems)
            cluster.sweep(command, math.ceil(options.slurm * share), folder)
        else:
            # The sweep outlives a nightly that is killed, and no other may measure beside it.
            binary.run([*command, f"--db={options.db}"], pass_fds=(self.lock_fd,))

    def measure_again(self, batch: str, lines: list[str], share: float) -> None:
        say(f"Measuring {counted(len(lines), 'point')} again")
        # Not in /tmp, which a cluster's nodes don't share.
        with tempfile.NamedTemporaryFile("w", dir=self.options.out.resolve(), prefix="points-") as points:
            points.write("\n".join(lines) + "\n")
            points.flush()
            self.sweep(batch, Path(points.name), share)

    def first_run(self) -> int | None:
        if not self.options.db.exists():
            return None
        with open_store(self.options.db) as store:
            query = "SELECT min(run_id) FROM runs WHERE batch = ?"
            run_id: int | None = store.execute(query, (self.outcome.batch,)).fetchone()[0]
        return run_id

    def run(self) -> None:
        options, outcome = self.options, self.outcome
        with recording(outcome):
            for file in options.files:
                binary.refuse_search("nightly", file, options.filters)
            self.sweep(outcome.batch)
        with recording(outcome, "Not every point was measured again: "):
            if not outcome.stopped_with and self.first_run():
                outcome.verdicts = confirm(options.db, options.rules, outcome.batch, options.rounds, self.measure_again)
        with recording(outcome, "There is no report: "):
            if outcome.stopped_with in (0, CommandError.exit_code) and (run_id := self.first_run()):
                outcome.verdicts = outcome.verdicts or verdicts_on(options.db, options.rules, outcome.batch)
                if not outcome.problems and measured_nothing(outcome.verdicts):
                    outcome.problems.append(NOTHING_MEASURED)
                night = NightOutcome(outcome.verdicts, outcome.problems)
                print(report.write(options.db, str(run_id), options.out.resolve() / REPORT, night), file=sys.stderr)


def notify(command: str, outcome: Outcome) -> bool:
    done = subprocess.run(
        command,
        shell=True,
        input=summary_of(outcome, Layout(markdown=True)).encode(),
        stdout=sys.stderr,
        env=os.environ | {"RUNNER_EXIT_CODE": str(outcome.exit_code)},
        check=False,
    )
    if done.returncode != 0:
        print(f"runner: the command of --notify ended with code {done.returncode}", file=sys.stderr)
    return done.returncode == 0


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    outcome = Outcome(new_batch_id("nightly"), options.db)
    binary.catch_interrupts()
    with recording(outcome), lock(options.db) as lock_fd:
        options.out.mkdir(parents=True, exist_ok=True)
        for name, kind in OUTPUTS.items():
            check_output(options.out / name, kind, "--out")
        # If this night is killed, the last night's files must not be taken for its own.
        for name in OUTPUTS:
            (options.out / name).unlink(missing_ok=True)
        Job(options, outcome, lock_fd).run()
        replace_file(options.out / SUMMARY, summary_of(outcome, Layout(markdown=True)).encode())
        replace_file(options.out / JUNIT, junit_of(outcome))
    notified = options.notify is None or notify(options.notify, outcome)
    print(summary_of(outcome, Layout(markdown=False)), end="")
    return outcome.exit_code or (0 if notified else CommandError.exit_code)
