"""The entry point for `runner report`, `compare`, `ab`, `regressions` and `nightly`.

Each command is a module of the same name, with a function `main(arguments) -> int`.
"""

import importlib
import os
import signal
import sqlite3
import sys
import traceback

from .errors import CommandError, UsageError

COMMANDS = ("report", "compare", "ab", "regressions", "nightly")


def flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError as error:
        # Discard the output. Otherwise Python would flush again as it exits, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise CommandError(f"the output can't be written: {error.strerror}") from error


def dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in COMMANDS:
        raise UsageError(f"name one of {', '.join(COMMANDS)}")
    try:
        command = importlib.import_module(f"{__package__}.{arguments[0]}")
    except ModuleNotFoundError as error:
        raise CommandError(
            f"'{arguments[0]}' needs the Python package {error.name}, which {sys.executable} lacks; "
            "install numpy, jinja2 and plotly there, or name another Python in RUNNER_PYTHON"
        ) from error
    try:
        code: int = command.main(arguments[1:])
    finally:
        flush_output()
    return code


def main() -> int:
    try:
        return dispatch(sys.argv[1:])
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. End quietly, as a program that SIGPIPE kills does.
        return 128 + signal.SIGPIPE
    except (CommandError, OSError) as error:
        print(f"runner: {error}", file=sys.stderr)
        return error.exit_code if isinstance(error, CommandError) else CommandError.exit_code
    except sqlite3.Error as error:
        print(f"runner: the store can't be used: {error}", file=sys.stderr)
        return CommandError.exit_code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception:
        # Python's own exit code would be 1, which means a regression.
        traceback.print_exc()
        return CommandError.exit_code


if __name__ == "__main__":
    sys.exit(main())
