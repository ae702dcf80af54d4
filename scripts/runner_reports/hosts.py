"""Keeps two hosts from using one store at once, which would damage it. See runner/store/store_file.hpp."""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import CommandError

FIRST_HOST_BYTE = 1 << 41
FLOCK = struct.Struct("hhqqi4x")  # type, whence, start, length, pid


def byte_of_this_host() -> int:
    """The offset of this host's lock byte. It must match byte_of_this_host() in runner/store/store_file.cpp."""
    identity = os.fsencode(os.uname().nodename)
    with suppress(OSError):
        identity = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
    number = 0
    for letter in identity:
        number = (number * 131 + letter) % 2**32
    return FIRST_HOST_BYTE + 1 + number


def is_locked_by_others(descriptor: int, first: int, count: int) -> bool:
    """Whether another process has a lock in this range. A count of 0 means all bytes from `first` on."""
    answer = fcntl.fcntl(descriptor, fcntl.F_OFD_GETLK, FLOCK.pack(fcntl.F_WRLCK, 0, first, count, 0))
    return bool(FLOCK.unpack(answer)[0] != fcntl.F_UNLCK)


@contextmanager
def only_this_host(path: Path) -> Iterator[None]:
    """Holds this host's lock on the store, and raises CommandError if another host has the store open.

    Close the store before leaving the context: closing any descriptor of a file drops SQLite's locks on it.
    """
    own = byte_of_this_host()
    with path.open("rb") as file:
        # Some file systems have no such locks.
        with suppress(OSError):
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, FLOCK.pack(fcntl.F_RDLCK, 0, own, 1, 0))
            others = (FIRST_HOST_BYTE, own - FIRST_HOST_BYTE), (own + 1, 0)
            if any(is_locked_by_others(file.fileno(), *span) for span in others):
                raise CommandError(
                    f"the store {path} is in use on another host, and using it from two at once would damage it; "
                    "wait until that has ended, or run this command there"
                )
        yield
