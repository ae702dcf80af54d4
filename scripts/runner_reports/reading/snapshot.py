"""Opens the store for a consistent read."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..store import open_store


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens the store in one read transaction, so that all queries see the same rows even while a sweep writes."""
    with open_store(path) as store:
        store.execute("BEGIN")
        yield store
