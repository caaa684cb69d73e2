"""Writes and locks the files of Hermes Harness itself. Each is private to the user. All raise OSError.

Only `rewrite` is for a file of the user's.
"""

import errno
import fcntl
import json
import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from .base import values

LOCK_SECONDS = 2
DAMAGED = ".damaged"  # ends the name of a file that has been set aside


def write_bytes(path: str, data: bytes) -> None:
    """Replace a file in one step."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        delete(draft)


def rewrite(path: str, data: bytes) -> None:
    """Replace an existing file in one step, through a symlink, and keep its owner, mode and attributes."""
    import shutil

    target = os.path.realpath(path)
    info = os.stat(target)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            os.fchown(file.fileno(), info.st_uid, info.st_gid)
            shutil.copystat(target, draft)  # before the write, which gives the file a new time
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        delete(draft)


def write_json(path: str, document: object) -> None:
    write_bytes(path, f"{json.dumps(document)}\n".encode())


@contextmanager
def database(path: str) -> Iterator[sqlite3.Connection]:
    """Open a database, and make it if need be. With no path, it lasts until it is closed."""
    if path and not os.path.lexists(path):  # to close a file that exists would drop SQLite's locks on it
        os.close(_open(path))
    db = sqlite3.connect(path and _uri(path), timeout=LOCK_SECONDS / 4, isolation_level=None, uri=True)
    with closing(db):
        yield db


def read_only_uri(path: str) -> str:
    return f"{_uri(path)}?mode=ro"


def _uri(path: str) -> str:
    if not os.path.isfile(path):  # SQLite would wait for ever on a pipe
        raise OSError(errno.EINVAL, "it is not a regular file")
    return values.sqlite_uri(path)


def touch(path: str) -> None:
    """Open a file for writing and close it, which a watcher sees."""
    os.close(_open(path, os.O_TRUNC))


def delete(*paths: str) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)


def is_private_folder(path: str) -> bool:
    """Return whether the path is a folder, not a symlink, that only this user can enter."""
    with suppress(OSError):
        info = os.lstat(path)
        return stat.S_ISDIR(info.st_mode) and info.st_uid == os.geteuid() and not info.st_mode & 0o077
    return False


def make_private_folder(path: str) -> None:
    """Make a folder in a place that others may write too. It fails if one of theirs is there."""
    with suppress(FileExistsError):
        os.mkdir(path, 0o700)
    if not is_private_folder(path):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Hold a lock file, for the moment that it takes to replace another file.

    Whoever has held it for LOCK_SECONDS has been stopped. The lock file is then made anew, so that it holds
    nobody up again.
    """
    descriptor = _open(path)
    deadline = time.monotonic() + LOCK_SECONDS
    try:
        while not _take(descriptor):
            if time.monotonic() > deadline:
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(descriptor), os.lstat(path)):  # else another waiter has
                        os.unlink(path)
                stale, descriptor = descriptor, _open(path)
                os.close(stale)
                deadline = time.monotonic() + LOCK_SECONDS
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _open(path: str, flags: int = 0) -> int:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK | flags, 0o600)
