"""`hermes-harness notify`: hands the status objects on stdin to a notifier."""

import json
import os
import time

from .. import safe_io
from ..alerts import ledger
from ..alerts.telling import Mode
from ..base.environment import Environment
from ..base.shapes import ShapeError
from ..loop import Loop
from ..rules.status_object import load_harness
from . import command

MAX_LINE = 16 * safe_io.MIB
NOT_A_STATUS = "a line is not a status object{}; pipe in `hermes-status --watch`"


class Notify(Loop):
    def __init__(self, mode: Mode, *, sound: bool) -> None:
        super().__init__(max_line=MAX_LINE, notifier_name=f"notify {os.getpid()}")
        self.fault = ""  # what was last wrong with a line, a send or the stored alerts
        self._mode = mode
        self._sound = sound
        self._bad_line = ""  # why the last line was refused
        assert self.notifier
        self.notifier.wish(time.time(), mode, sound=sound, private=False)

    def take(self, line: bytes) -> None:
        assert self.notifier
        try:
            harness = load_harness(json.loads(line)["harness"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            self._bad_line = NOT_A_STATUS.format(
                f" that can be used: {error}" if isinstance(error, ShapeError) else ""
            )
            self._report(self._bad_line)
            return
        self._bad_line = ""
        self.notifier.wish(time.time(), self._mode, sound=self._sound, private=harness.private)
        self.notifier.offer(harness)

    def after_turn(self) -> None:
        """Say what has gone wrong. At the end of the input, go on until the sends are over."""
        assert self.notifier
        if self.is_busy():
            return
        self._report(self.notifier.failure or ledger.trouble(Environment()) or self._bad_line)
        self.is_over = self.alarm.has_input_ended
        if self.is_over and self.notifier.held_back:
            print(f"Notices left for the next call: {self.notifier.held_back}")

    def _report(self, fault: str) -> None:
        if fault and fault != self.fault:
            command.complain("hermes-harness", fault)
        self.fault = fault
