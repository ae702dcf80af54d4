"""Writes a command's output files. Each may replace only a file of its own kind, and is written atomically."""

import os
import re
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from .errors import CommandError, UsageError

BYTES_LOOKED_AT = 1 << 20


@dataclass(frozen=True)
class Kind:
    name: str
    start: bytes  # a pattern that matches the start of every such file


HTML = Kind("HTML", rb"(\xef\xbb\xbf)?\s*(<!doctype html|<html)")
NIGHTLY_SUMMARY = Kind("a nightly's summary", rb"## .*\n\n(- .*\n)*- Batch nightly-")
NIGHTLY_JUNIT = Kind("a nightly's JUnit file", rb"<\?xml[^>]*>\s*<testsuites name=.runner nightly")


def check_output(path: Path, kind: Kind, option: str) -> None:
    """Raises UsageError if writing to the path would overwrite anything but an empty file or one of this kind.

    Call it before the store is opened, since closing a file drops SQLite's locks on it.
    """
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(BYTES_LOOKED_AT)
    # A store's -wal and -shm files come and go, and may be empty while the store is in use.
    is_beside_store = path.name.endswith(("-wal", "-shm")) and Path(str(path).rpartition("-")[0]).exists()
    if is_beside_store or start.startswith(b"SQLite format 3\0"):
        raise UsageError(f"{option} would overwrite the database {path}; name the store with --db")
    if path.is_dir() or (start and not re.match(kind.start, start, re.IGNORECASE)):
        raise UsageError(f"{option} would overwrite {path}, which isn't {kind.name}; choose another, or move it away")


def replace_file(path: Path, data: bytes) -> None:
    """Writes a file atomically. It follows links, keeps permissions, and writes directly to a pipe or a device."""
    target = path.resolve()
    unfinished = target.with_name(f".runner-{secrets.token_hex(4)}")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        with unfinished.open("xb") as file:
            if target.exists():
                # This fails if the old file is protected against writing.
                target.open("ab").close()
                shutil.copymode(target, unfinished)
            file.write(data)
            file.flush()
            # Some file systems report a full disk only now.
            os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:
        if unfinished.exists():
            unfinished.unlink()
        raise CommandError(f"can't write {path}: {error.strerror}") from error
