"""Implements `hermes-harness receive` and `forget`: stores the last valid report that a host has sent."""

import json
import os
import re
import time
from collections import deque
from collections.abc import Callable

from .. import cache, safe_io
from ..base import shapes
from ..base.environment import Environment
from ..base.errors import ActError, SourceError, UsageError
from ..base.formats import LaterVersionError
from ..rules.hosts import merge, sanitize
from ..rules.hosts.clock_offset import ClockOffset
from ..store import hosts

MAX_LINE = safe_io.MIB
PAUSE_SECONDS = 0.1  # between two writes, however fast the lines come
LINES_KEPT = 8  # of the lines that arrive during one pause; only the last valid one is stored


class Receiver:
    def __init__(self, env: Environment, name: str, complain: Callable[[str], None]) -> None:
        _check_name(name)
        _check_room(env, name)
        self._variables = env.variables
        self._name = name
        self._complain = complain
        self._stored, _ = _read_replaceable(env, name)
        self._fingerprint = ""  # of the file, as this receiver last wrote it
        self._clock_offset = ClockOffset(self._stored.report.skew if self._stored.report else 0)
        self._lines: deque[bytes] = deque(maxlen=LINES_KEPT)
        self._fault: str | None = None  # why the last line was refused
        self._printed_faults: set[str] = set()  # since the last valid line
        self._has_input = False
        self._needs_write = False
        self._next_write = 0.0

    def follow(self, descriptor: int) -> bool:
        """Read and store reports until the input ends. Return whether its last line was valid."""
        for line in safe_io.lines(descriptor, MAX_LINE + 1, self._seconds_until_write):
            if line is not None:
                self._queue_line(line)
            if time.monotonic() >= self._next_write:
                self._store()
        self._store()
        if not self._has_input:
            raise ActError(f"nothing came from {self._name}; pipe in its `hermes-status --watch --repeat`")
        return self._fault is None

    def _seconds_until_write(self) -> float | None:
        return max(0, self._next_write - time.monotonic()) if self._needs_write else None

    def _queue_line(self, line: bytes) -> None:
        self._has_input = self._needs_write = True
        if len(line) > MAX_LINE:
            self._refuse(f"a line longer than the limit of {MAX_LINE:,} bytes")
        elif b'{"' not in line:
            self._refuse("a line that is not a status object, such as a login banner")
        else:
            self._lines.append(line)
            self._fault = None

    def _refuse(self, fault: str) -> None:
        self._fault = fault
        if fault not in self._printed_faults:
            self._printed_faults.add(fault)
            self._complain(f"{self._name} sent {fault}")

    def _store(self) -> None:
        if not self._needs_write:
            return
        env = Environment(self._variables)
        before = self._stored
        report = self._latest_valid_report(env)
        self._stored = before._replace(fault=self._fault, fault_at=env.now // 60 * 60 if self._fault else 0)
        if report:
            self._stored = self._stored._replace(report=report, received_at=env.now)
        self._needs_write = False
        self._next_write = time.monotonic() + PAUSE_SECONDS
        if self._stored == before:
            return
        with safe_io.locked(f"{env.state}/hosts.lock"):
            was_there = self._name in _check_room(env, self._name)
            self._write(env)
        was_shown = was_there and merge.is_fresh(before.received_at, env.now)
        # Wake the views only for a change, not for a repeat of the same report.
        if not was_shown or self._stored._replace(received_at=before.received_at) != before:
            cache.ring(env)

    def _write(self, env: Environment) -> None:
        """Replace the host's file. One that this receiver did not write is checked first."""
        path = hosts.path(env, self._name)
        damage = ""
        if safe_io.fingerprint(path) != self._fingerprint:
            _, damage = _read_replaceable(env, self._name)
        safe_io.write_json(path, shapes.dump(self._stored))
        self._fingerprint = safe_io.fingerprint(path)
        if damage:
            self._complain(f"{damage}, and has been replaced")

    def _latest_valid_report(self, env: Environment) -> merge.Report | None:
        lines = list(self._lines)
        self._lines.clear()
        for line in reversed(lines):
            try:
                document = json.loads(line.decode("utf-8-sig", "replace"))
                report = sanitize.report(document, env.now, self._clock_offset)
            except shapes.ShapeError as error:
                self._refuse(f"a status object that cannot be used: {error}")
            except (ValueError, RecursionError):
                self._refuse("a line that is cut short, or is not JSON")
            else:
                if self._fault is None:
                    self._printed_faults.clear()
                return report
        return None


def forget(env: Environment, name: str) -> None:
    _check_name(name)
    if name not in hosts.names(env):
        raise ActError(f"no host is named {name!r}; `hermes-status --doctor` lists them")
    os.unlink(hosts.path(env, name))
    cache.ring(env)


def _read_replaceable(env: Environment, name: str) -> tuple[hosts.Delivery, str]:
    """Return what is stored of a host, and any damage to its file. Raise ActError for a later release's."""
    try:
        return hosts.load(hosts.path(env, name)) or hosts.Delivery(), ""
    except LaterVersionError as error:
        remedy = f"update Hermes Harness, or run `hermes-harness forget {name}`"
        raise ActError(f"{error}, and is left as it is; {remedy}") from None
    except SourceError as error:
        return hosts.Delivery(), str(error)


def _check_name(name: str) -> None:
    if not re.fullmatch(hosts.NAME, name):
        raise UsageError("NAME is up to 64 letters, digits, dots, _ and -, and starts with a letter or digit")


def _check_room(env: Environment, name: str) -> list[str]:
    """Return the names of the stored hosts. Raise ActError if there is no room to add `name`."""
    known = hosts.names(env)
    if name not in known and len(known) >= hosts.MAX_HOSTS:
        raise ActError(
            f"there are {hosts.MAX_HOSTS} hosts already; make room with `hermes-harness forget NAME`"
        )
    return known
