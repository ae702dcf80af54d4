"""Opens a store for reading."""

import argparse
import os
import sqlite3
import subprocess
from pathlib import Path

from .errors import CommandError

APPLICATION_ID = 0x52554E52
VERSION = 4
DEFAULT_STORE = Path("results.db")


def add_store_option(parser: argparse.ArgumentParser) -> None:
    default = os.environ.get("RUNNER_DB") or DEFAULT_STORE
    help_text = "the store (default: $RUNNER_DB, else results.db)"
    parser.add_argument("--db", type=Path, default=Path(default), metavar="PATH", help=help_text)


def store_arguments(path: Path) -> list[str]:
    """For a command that is printed. It may be pasted into another shell, with or without this $RUNNER_DB."""
    defaults = DEFAULT_STORE, Path(os.environ.get("RUNNER_DB") or DEFAULT_STORE)
    return [] if all(path.resolve() == default.resolve() for default in defaults) else ["--db", str(path.absolute())]


def connect(path: Path) -> sqlite3.Connection:
    # Opened as read-only, SQLite would leave its -wal and -shm files behind.
    mode = "mode=rw"
    if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        # Without those files, and with no right to make them, a WAL store opens only as immutable.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    store = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=60)
    store.row_factory = sqlite3.Row
    # A compiler's error quotes the user's code, in whatever encoding that has.
    store.text_factory = lambda text: text.decode(errors="replace")
    store.execute("PRAGMA query_only = ON")
    return store


def identify(store: sqlite3.Connection) -> tuple[int, int]:
    owner, version = store.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    return owner, version


def may_be_out_of_date(store: sqlite3.Connection) -> bool:
    owner, version = identify(store)
    if owner != APPLICATION_ID or version > VERSION:
        return False
    return version < VERSION or store.execute("SELECT 1 FROM runs WHERE status = 'running'").fetchall() != []


def open_store(path: Path) -> sqlite3.Connection:
    """Rows are sqlite3.Row. Any statement that would write fails."""
    if not path.is_file():
        raise CommandError(f"there is no store at {path}; run an experiment first, or name one with --db")
    store = connect(path.resolve())
    if (binary := os.environ.get("RUNNER_BINARY")) and may_be_out_of_date(store):
        # When the binary opens a store, it upgrades it, and marks the runs that were killed.
        subprocess.run([binary, "runs", "--db", path.resolve()], stdout=subprocess.DEVNULL, check=False)
    owner, version = identify(store)
    if (owner, version) == (APPLICATION_ID, VERSION):
        return store
    store.close()
    if owner != APPLICATION_ID:
        raise CommandError(f"{path} is not a store of runner's; choose another with --db")
    if version > VERSION:
        raise CommandError(f"{path} was written by a newer runner: its version is {version}, not {VERSION}")
    raise CommandError(f"{path} is from an older runner, and can't be upgraded where it is; use a writable copy")
