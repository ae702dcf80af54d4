"""Starts the runner binary, which does all the measuring and all the writing to a store."""

import os
import signal
import subprocess
import sys
from collections import deque
from pathlib import Path
from types import FrameType

from ..errors import CommandError, UsageError
from ..regressions.nights import CONFIRMATION_TAG
from .options import Options

# With 1, a point or an expectation failed, and the store says which.
FINISHED = (0, 1)
LINES_KEPT = 10
ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


class Interrupted(CommandError):
    def __init__(self, number: int) -> None:
        super().__init__(f"interrupted by {signal.Signals(number).name}; the finished points are stored")
        self.number = number
        self.exit_code = 128 + number


def catch_interrupts() -> None:
    def interrupt(number: int, _frame: FrameType | None) -> None:
        raise Interrupted(number)

    for number in ENDING_SIGNALS:
        # As under nohup.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def binary() -> str:
    if path := os.environ.get("RUNNER_BINARY"):
        return path
    raise UsageError("start this as 'runner nightly', or name the binary in RUNNER_BINARY")


def sweep_command(options: Options, batch: str, points: Path | None) -> list[str]:
    """Lacks the store. With `points`, it is a round of confirmation."""
    # A bare name could be taken for one of the binary's commands.
    files = [file if "." in file or "/" in file else f"./{file}" for file in options.files]
    command = [binary(), *files, f"--batch={batch}", *options.filters, *(f"--tag={tag}" for tag in options.tags)]
    if options.device is not None:
        command += ["--device", options.device]
    if points:
        return [*command, "--purpose=confirm", f"--points={points}", f"--tag={'='.join(CONFIRMATION_TAG)}"]
    return [*command, "--purpose=nightly"]


def failure(code: int, last_lines: list[str]) -> CommandError:
    said = "\n".join(line.rstrip().removeprefix("runner: ") for line in last_lines)
    if code == UsageError.exit_code:
        return UsageError(said)
    return CommandError(said if code == CommandError.exit_code else f"the runner ended with code {code}\n{said}")


def run(command: list[str], accepted: tuple[int, ...] = FINISHED, pass_fds: tuple[int, ...] = ()) -> None:
    """Passes its progress on. The tables are dropped, since the report has them."""
    last_lines: deque[str] = deque(maxlen=LINES_KEPT)
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        pass_fds=pass_fds,
    ) as process:
        assert process.stderr
        try:
            for line in process.stderr:
                print(line, end="", file=sys.stderr, flush=True)
                last_lines.append(line)
        except Interrupted as interrupted:
            # The signal may have gone to the whole group, and a second of one kind kills the binary outright.
            process.send_signal(signal.SIGINT if interrupted.number == signal.SIGTERM else signal.SIGTERM)
            process.communicate()
            raise
    if process.returncode not in accepted:
        # Progress comes before the complaint, and a mistake in a file has no such mark.
        starts = [place for place, line in enumerate(last_lines) if line.startswith("runner: ")]
        raise failure(process.returncode, list(last_lines)[starts[-1] if starts else 0 :])
