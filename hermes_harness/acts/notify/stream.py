"""`hermes-harness notify`: follows a stream of status objects, and tries again what had to wait."""

import json
from collections.abc import Callable

from ... import safe_io
from ...base import shapes
from ...base.environment import Environment
from ...base.errors import ActError, SourceError
from ...rules.alerts.notices import Mode
from ...rules.status_object import Harness
from .. import hide
from . import notifier

MAX_LINE = 16 * safe_io.MIB
RETRY_SECONDS = 2


class Stream:
    def __init__(self, mode: Mode, complain: Callable[[str], None]) -> None:
        self.waiting = 0  # notices that the last status left for later
        self.failure = ""  # of the last line, or of the last try at its notices
        self._mode = mode
        self._complain = complain
        self._harness: Harness | None = None

    def follow(self, descriptor: int) -> None:
        """Returns at the end of the input. `--watch` prints only changes, so a retry needs a timer."""
        for line in safe_io.lines(descriptor, MAX_LINE, self._patience):
            try:
                if line is not None:
                    self._harness = _parse(line)
                self._announce()
                self.failure = ""
            except (ActError, SourceError, OSError) as error:
                if str(error) != self.failure:
                    self._complain(str(error))
                self.failure = str(error)

    def _patience(self) -> float | None:
        return RETRY_SECONDS if self._harness and (self.waiting or self.failure) else None

    def _announce(self) -> None:
        if self._harness:
            env = Environment()
            hide.forget_ended(env, self._harness)
            self.waiting = notifier.announce(env, self._harness, self._mode)


def _parse(line: bytes) -> Harness:
    try:
        return shapes.load(Harness, json.loads(line)["harness"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ActError("a line is not a status object; pipe in `hermes-status --watch`") from None
