"""Opens a store for reading."""

import argparse
import os
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from .commands import say
from .errors import CommandError
from .hosts import only_this_host

APPLICATION_ID = 0x52554E52
VERSION = 12
DEFAULT_STORE = Path("results.db")
LONGEST_SILENCE_S, LONGEST_LOCK_WAIT_S = 1, 60
# SQLite's messages. Python 3.10 doesn't give their codes.
LOCKED = "database is locked"
CANNOT_WRITE = (
    "database or disk is full",
    "disk I/O error",
    "unable to open database file",
    "attempt to write a readonly database",
)


def add_store_option(parser: argparse.ArgumentParser) -> None:
    default = os.environ.get("RUNNER_DB") or DEFAULT_STORE
    help_text = "the store (default: $RUNNER_DB, else results.db)"
    parser.add_argument("--db", type=Path, default=Path(default), metavar="PATH", help=help_text)


def store_arguments(path: Path) -> list[str]:
    """The --db option for a command that is printed, unless the path is the default with or without $RUNNER_DB."""
    defaults = DEFAULT_STORE, Path(os.environ.get("RUNNER_DB") or DEFAULT_STORE)
    return [] if all(path.resolve() == default.resolve() for default in defaults) else ["--db", str(path.absolute())]


def identify(store: sqlite3.Connection) -> tuple[int, int]:
    owner, version = store.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    return owner, version


def wait_until_readable(store: sqlite3.Connection, path: Path) -> None:
    try:
        identify(store)
    except sqlite3.OperationalError as error:
        if str(error) != LOCKED:
            raise
        waiting = f"Waiting for the store {path}, which another program has locked (up to {LONGEST_LOCK_WAIT_S} s)"
        say(waiting)
    store.execute(f"PRAGMA busy_timeout = {LONGEST_LOCK_WAIT_S * 1000}")


@contextmanager
def connect(path: Path, options: str) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, timeout=LONGEST_SILENCE_S)) as store:
        store.row_factory = sqlite3.Row
        # Other programs can write to a store too, in any encoding.
        store.text_factory = lambda text: text.decode(errors="replace")
        wait_until_readable(store, path)
        # Sort in memory, so that queries work on a full disk too.
        store.executescript("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY")
        yield store


def read_only_options(path: Path) -> str:
    """The URI options that open a store without creating or growing any file, as the binary does."""
    wal = Path(f"{path}-wal")
    return "mode=ro&readonly_shm=1" if wal.exists() and wal.stat().st_size > 0 else "immutable=1"


def connect_as_possible(path: Path, held: ExitStack) -> sqlite3.Connection:
    """Connects in read-write mode if possible, since a read-only connection leaves -wal and -shm files behind."""
    if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        held.enter_context(only_this_host(path))
        try:
            return held.enter_context(connect(path, "mode=rw"))
        except sqlite3.OperationalError as error:
            if str(error) not in CANNOT_WRITE:
                raise
    return held.enter_context(connect(path, read_only_options(path)))


def may_be_out_of_date(store: sqlite3.Connection) -> bool:
    owner, version = identify(store)
    if owner != APPLICATION_ID or version > VERSION:
        return False
    return version < VERSION or store.execute("SELECT 1 FROM runs WHERE status = 'running'").fetchall() != []


def ask_binary(binary: str, *arguments: str | Path) -> None:
    """Runs the runner binary to update the store. Its progress and errors go to our standard error."""
    if subprocess.run([binary, *arguments], stdout=subprocess.DEVNULL, check=False).returncode != 0:
        raise CommandError("the store couldn't be brought up to date")


@contextmanager
def open_store(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens a store for reading, upgrading an older one if it can. Rows are sqlite3.Row, and writes fail."""
    if not path.is_file():
        raise CommandError(f"there is no store at {path}; run an experiment first, or name one with --db")
    with ExitStack() as held:
        store = connect_as_possible(path.resolve(), held)
        if (binary := os.environ.get("RUNNER_BINARY")) and may_be_out_of_date(store):
            # Opening a store makes the binary upgrade it if it can, and mark killed runs as interrupted.
            ask_binary(binary, "runs", "--db", path.resolve())
            if identify(store)[1] < VERSION:
                copy = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="runner-"))) / "copy.db"
                ask_binary(binary, "--copy-store", path, copy)
                store = held.enter_context(connect(copy, "immutable=1"))
        owner, version = identify(store)
        if owner != APPLICATION_ID:
            raise CommandError(f"{path} is not a store of runner's; choose another with --db")
        if version > VERSION:
            raise CommandError(f"{path} was written by a newer runner: its version is {version}, not {VERSION}")
        if version < VERSION:
            raise CommandError(f"{path} is from an older runner; 'runner runs' upgrades it")
        yield store
