"""Notices that the code on disk has changed, and starts the process anew with it."""

import ctypes
import os
import sys
import time
from contextlib import suppress
from typing import NoReturn

REST_SECONDS = 1

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_IN_CHANGES = 0xFC6  # a file is written, has its attributes changed, or is made, moved or deleted
_HANDOVER = "HERMES_HARNESS_HANDOVER"  # the descriptor of the input that the last process had read


class Code:
    """Looks at every file only when inotify, or the package's folder, says that one may have changed."""

    def __init__(self) -> None:
        libc = ctypes.CDLL(None)
        self._inotify: int = libc.inotify_init1(os.O_CLOEXEC | os.O_NONBLOCK)
        self._paths = _paths()
        folders = {os.fsencode(os.path.dirname(path)) for path in self._paths}
        watches = [libc.inotify_add_watch(self._inotify, folder, _IN_CHANGES) for folder in folders]
        self._is_watched = -1 not in watches
        self._top = _stamps([_PACKAGE])  # no watch tells that a folder above has been moved or linked anew
        self._loaded = self._seen = _stamps(self._paths)

    def has_changed(self) -> bool:
        if not self._is_watched or self._has_events() or _stamps([_PACKAGE]) != self._top:
            self._top = _stamps([_PACKAGE])
            self._seen = _stamps(self._paths)
        return self._seen != self._loaded

    def await_rest(self) -> bool:
        """Wait until the files have been still for REST_SECONDS. Return whether there is code to start."""
        before = None
        while before != self._seen:
            before = self._seen
            time.sleep(REST_SECONDS)
            self._seen = _stamps(_paths())
        return bool(self._seen) and os.path.exists(sys.argv[0])

    def _has_events(self) -> bool:
        try:
            return bool(os.read(self._inotify, 65_536))
        except BlockingIOError:
            return False


def restart(unhandled_input: bytes) -> NoReturn:
    """Replace this process, with the same arguments and streams."""
    import tempfile  # some builds of Python have no `os.memfd_create`

    with suppress(OSError), tempfile.TemporaryFile() as file:
        file.write(unhandled_input)
        file.seek(0)
        kept = os.dup(file.fileno())
        os.set_inheritable(kept, True)
        os.environ[_HANDOVER] = str(kept)
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def handed_over() -> bytes:
    """Return the input that `restart` has left for this process."""
    if _HANDOVER not in os.environ:
        return b""
    with os.fdopen(int(os.environ.pop(_HANDOVER)), "rb") as file:
        return file.read()


def _paths() -> list[str]:
    """Return the package's files. A new one counts only once another has changed to use it."""
    walk = os.walk(_PACKAGE)
    return [f"{folder}/{name}" for folder, _, names in walk if "__pycache__" not in folder for name in names]


def _stamps(paths: list[str]) -> list[int]:
    """Return when each file was last changed or replaced."""
    try:
        return [os.stat(path).st_ctime_ns for path in paths]
    except OSError:
        return []
