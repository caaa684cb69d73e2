"""Notices that the code on disk has changed, and starts the process anew with it."""

import os
import sys
import time
from contextlib import suppress
from typing import NoReturn

REST_SECONDS = 1
LOOK_SECONDS = 0.2  # within which a second look is spared

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_HANDOVER = "HERMES_HARNESS_HANDOVER"  # the descriptor of the input that the last process had read


class Code:
    def __init__(self) -> None:
        self._paths = _paths()
        self._loaded = self._seen = _stamps(self._paths)
        self._looked_at = time.monotonic()

    def has_changed(self, *, at_once: bool = False) -> bool:
        if at_once or time.monotonic() - self._looked_at > LOOK_SECONDS:
            self._seen = _stamps(self._paths)
            self._looked_at = time.monotonic()
        return self._seen != self._loaded

    def await_rest(self) -> bool:
        """Wait until the files have been still for REST_SECONDS. Return whether there is code to start."""
        before = None
        while before != self._seen:
            before = self._seen
            time.sleep(REST_SECONDS)
            self._seen = _stamps(_paths())
        return bool(self._seen) and os.path.exists(sys.argv[0])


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
    """Return when each file was last changed or replaced. It is called at each poll, so it does no more."""
    try:
        return [os.stat(path).st_ctime_ns for path in paths]
    except OSError:
        return []
