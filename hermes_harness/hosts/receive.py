"""Implements `hermes-harness receive` and `forget`: stores the last valid report that a host has sent."""

import json
import os
import re
import select
import time
from collections.abc import Callable

from .. import cache, own_files, safe_io
from ..alerts import ledger
from ..base import shapes
from ..base.environment import Environment
from ..base.errors import ActError, LaterVersionError, SourceError, UsageError
from ..base.lines import Lines
from . import merge, sanitize, store
from .clock_offset import ClockOffset

MAX_LINE = safe_io.MIB
PAUSE_SECONDS = 0.1  # between two writes, however fast the lines come
LINES_KEPT = 8  # unparsed; of so many, only the last valid one is looked at


class Receiver:
    def __init__(self, env: Environment, name: str, complain: Callable[[str], None]) -> None:
        _check_name(name)
        _check_room(env, name)
        self._variables = env.variables
        self._name = name
        self._complain = complain
        stored, _ = _read_replaceable(env, name)
        self._clock_offset = ClockOffset(stored.report.skew if stored.report else 0)
        self._received_at: float | None = None  # of the last report that this receiver has stored
        self._lines: list[bytes] = []
        self._report: merge.Report | None = None  # the newest that has not been stored
        self._fault: str | None = None  # why the last line was refused
        self._printed_faults: set[str] = set()  # since the last valid line
        self._has_input = False
        self._needs_write = False
        self._next_write = 0.0

    def follow(self, descriptor: int) -> bool:
        """Read and store reports until the input ends. Return whether its last line was valid."""
        lines = Lines(MAX_LINE + 1)
        chunk = None
        while chunk != b"":
            patience = max(0, self._next_write - time.monotonic()) if self._needs_write else None
            if select.select([descriptor], [], [], patience)[0]:
                chunk = os.read(descriptor, 64 * safe_io.KIB)
                for line in lines.of(chunk):
                    self._queue_line(line)
            if time.monotonic() >= self._next_write:
                self._store()
        self._store()
        if not self._has_input:
            raise ActError(f"nothing came from {self._name}; pipe in its `hermes-status --watch --repeat`")
        return self._fault is None

    def _queue_line(self, line: bytes) -> None:
        self._has_input = self._needs_write = True
        if len(line) > MAX_LINE:
            self._refuse(f"a line longer than the limit of {MAX_LINE:,} bytes")
        elif b'{"' not in line:
            self._refuse("a line that is not a status object, such as a login banner")
        else:
            self._lines.append(line)
            self._fault = None
            if len(self._lines) == LINES_KEPT:
                self._parse_lines()

    def _refuse(self, fault: str) -> None:
        self._fault = fault
        if fault not in self._printed_faults:
            self._printed_faults.add(fault)
            self._complain(f"{self._name} sent {fault}")

    def _store(self) -> None:
        if not self._needs_write:
            return
        self._parse_lines()
        env = Environment(self._variables)
        self._needs_write = False
        self._next_write = time.monotonic() + PAUSE_SECONDS
        with own_files.locked(f"{env.state}/hosts.lock"):
            _check_room(env, self._name)
            before, damage = _read_replaceable(env, self._name)
            after = self._updated(before, env.now)
            if after != before or damage:
                own_files.delete(*_leftovers(env, self._name))
                own_files.write_json(store.path(env, self._name), shapes.dump(after))
        if damage:
            self._complain(f"{damage}, and has been replaced")
        # Wake the views only for a change, not for a repeat of the same report.
        if not merge.is_fresh(before.received_at, env.now) or _timeless(after) != _timeless(before):
            cache.ring(env)

    def _updated(self, stored: store.Delivery, now: float) -> store.Delivery:
        report, self._report = self._report, None
        updated = stored._replace(fault=self._fault, fault_at=now // 60 * 60 if self._fault else 0)
        is_own = stored.received_at == self._received_at
        if report is None or (not is_own and _is_overtaken(report, stored, now)):
            return updated
        self._received_at = now
        return updated._replace(report=report, received_at=now)

    def _parse_lines(self) -> None:
        """Keep the report of the last valid line."""
        lines, self._lines = self._lines, []
        for line in reversed(lines):
            try:
                document = json.loads(line.decode("utf-8-sig", "replace"))
                report = sanitize.report(document, time.time(), self._clock_offset)
            except shapes.ShapeError as error:
                self._refuse(f"a status object that cannot be used: {error}")
            except (ValueError, RecursionError):
                self._refuse("a line that is cut short, or is not JSON")
            else:
                if self._fault is None:
                    self._printed_faults.clear()
                self._report = report or self._report
                return


def forget(env: Environment, name: str) -> None:
    _check_name(name)
    paths = _leftovers(env, name) + ([store.path(env, name)] if name in store.names(env) else [])
    if not paths:
        raise ActError(f"no host is named {name!r}; `hermes-status --doctor` lists them")
    own_files.delete(*paths)
    ledger.forget_news(env, name)


def _leftovers(env: Environment, name: str) -> list[str]:
    """Return the paths of the temporary files that a killed receiver has left of a host."""
    pattern = rf"{re.escape(name)}\.json\.\w+\.tmp"
    return [f"{env.hosts}/{file}" for file in safe_io.list_folder(env.hosts) if re.fullmatch(pattern, file)]


def _is_overtaken(report: merge.Report, stored: store.Delivery, now: float) -> bool:
    """Return whether another receiver has just stored a later line. A larger gap means a clock set back."""
    lead = stored.report.sent_at - report.sent_at if stored.report else 0
    return 0 < lead < merge.FRESH_SECONDS and merge.is_fresh(stored.received_at, now)


def _timeless(stored: store.Delivery) -> store.Delivery:
    return stored._replace(received_at=0, report=stored.report and stored.report._replace(sent_at=0))


def _read_replaceable(env: Environment, name: str) -> tuple[store.Delivery, str]:
    """Return what is stored of a host, and any damage to its file. Raise ActError for a later release's."""
    try:
        return store.load(store.path(env, name)) or store.Delivery(), ""
    except LaterVersionError as error:
        remedy = f"update Hermes Harness, or run `hermes-harness forget {name}`"
        raise ActError(f"{error}, and is left as it is; {remedy}") from None
    except SourceError as error:
        return store.Delivery(), str(error)


def _check_name(name: str) -> None:
    if not re.fullmatch(store.NAME, name):
        raise UsageError("NAME is up to 64 letters, digits, dots, _ and -, and starts with a letter or digit")


def _check_room(env: Environment, name: str) -> None:
    known = store.names(env)
    if name not in known and len(known) >= store.MAX_HOSTS:
        raise ActError(
            f"there are {store.MAX_HOSTS} hosts already; make room with `hermes-harness forget NAME`"
        )
