"""Writes a command's files. Each replaces only a file of its own kind, and is written whole or not at all."""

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
    """Call it before the store is opened, since closing a file drops SQLite's locks on it."""
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(BYTES_LOOKED_AT)
    # SQLite's files beside a store come and go, and may be empty while it is in use.
    is_beside_store = path.name.endswith(("-wal", "-shm")) and Path(str(path).rpartition("-")[0]).exists()
    if is_beside_store or start.startswith(b"SQLite format 3\0"):
        raise UsageError(f"{option} would overwrite the database {path}; name the store with --db")
    if path.is_dir() or (start and not re.match(kind.start, start, re.IGNORECASE)):
        raise UsageError(f"{option} would overwrite {path}, which isn't {kind.name}; choose another, or move it away")


def replace_file(path: Path, data: bytes) -> None:
    """A link is followed, the old file's permissions are kept, and a pipe or device is simply written to."""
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
