"""Sleeps until a line comes, a bell is written, another thread calls, the time is up or stdout closes."""

import ctypes
import os
import select

from ..base.lines import Lines

CHUNK = 65_536
MAX_CHUNKS = 256  # at a time, so that a flood leaves room for the rest

_STDIN, _STDOUT = 0, 1
_IN_CLOSE_WRITE, _IN_CREATE, _IN_ONESHOT = 0x8, 0x100, 0x8000_0000
_WAKE, _RING = b".", b"!"


class Alarm:
    """With a `max_line` it reads stdin, beginning with `handed_over`. Else it watches stdout."""

    def __init__(self, max_line: int, handed_over: bytes) -> None:
        self.has_input_ended = False
        self.has_reader_gone = False
        self._lines = Lines(max_line)
        self._early = self._lines.of(handed_over) if handed_over else []
        self._last_line = b""
        self._libc = ctypes.CDLL(None)
        self._inotify: int = self._libc.inotify_init1(os.O_CLOEXEC)
        self._reader, self._writer = os.pipe()
        self._poll = select.poll()
        self._poll.register(self._reader, select.POLLIN)
        if self._inotify >= 0:
            self._poll.register(self._inotify, select.POLLIN)
        if max_line:
            self._poll.register(_STDIN, select.POLLIN)
        else:
            self._poll.register(_STDOUT, 0)  # errors and hang-ups are always reported

    def listen(self, *bells: str) -> None:
        """Watch each bell, or else its folder for the next new file. It is safe to call this again."""
        for bell in map(os.fsencode, bells):
            if self._libc.inotify_add_watch(self._inotify, bell, _IN_CLOSE_WRITE) < 0:
                self._libc.inotify_add_watch(self._inotify, os.path.dirname(bell), _IN_CREATE | _IN_ONESHOT)

    def wake(self) -> None:
        os.write(self._writer, _WAKE)

    def ring(self) -> None:
        """Wake the loop as a bell does."""
        os.write(self._writer, _RING)

    def wait(self, seconds: float) -> tuple[list[bytes], bool]:
        """Return all the lines that are at hand, and whether a bell has rung."""
        lines, self._early = self._early, []
        has_rung = False
        ready = self._poll.poll(0 if lines else max(0, seconds) * 1000)
        for _ in range(MAX_CHUNKS):
            for descriptor, _events in ready:
                if descriptor == _STDOUT:
                    self.has_reader_gone = True
                elif descriptor == _STDIN:
                    lines += self._read()
                else:
                    has_rung |= _RING in os.read(descriptor, CHUNK) or descriptor == self._inotify
            if self.has_reader_gone or not (ready := self._poll.poll(0)):
                break
        self._last_line = lines[-1] if lines else self._last_line
        return lines, has_rung

    def unhandled_input(self, lines: list[bytes]) -> bytes:
        """Return what a restart must read first: these lines or else the last one, and any half of a line."""
        return b"\n".join([*(lines or [self._last_line]), self._lines.unfinished])

    def _read(self) -> list[bytes]:
        chunk = os.read(_STDIN, CHUNK)
        if not chunk:
            self.has_input_ended = True
            self._poll.unregister(_STDIN)
        return self._lines.of(chunk)
