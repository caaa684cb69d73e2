"""notices.json: what has been notified. It holds ids and times, never titles."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .. import safe_io
from ..base import shapes
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Survey
from ..probes import hidden

FORMAT_VERSION = 1
MAX_IDS = 1000


class _Stored(NamedTuple):
    version: int
    sent: dict[str, float]
    toasts: list[float]
    ended_at: float


class Journal:
    def __init__(self, path: str, stored: _Stored) -> None:
        self.sent = dict(stored.sent)  # each notice's id, and the time of the status that it came from
        self.toasts = list(stored.toasts)  # when the latest ones went out
        self.ended_at = stored.ended_at  # the time of the last status that ended a notice
        self._path = path
        self._saved = stored

    def save(self) -> None:
        newest = dict(list(self.sent.items())[-MAX_IDS:])
        stored = _Stored(
            version=FORMAT_VERSION, sent=newest, toasts=list(self.toasts), ended_at=self.ended_at
        )
        if stored != self._saved:
            safe_io.write_json(self._path, shapes.dump(stored))
            self._saved = stored


@contextmanager
def opened(env: Environment) -> Iterator[Journal]:
    """For one notifier at a time, so that two of them send a notice once."""
    path = f"{env.state}/notices.json"
    with safe_io.locked(f"{env.state}/notices.lock"):
        journal = Journal(path, _read(env, path))
        try:
            yield journal
        finally:
            journal.save()


def _read(env: Environment, path: str) -> _Stored:
    """Without a sound file it starts from what release 1.0's widget has sent. At worst a notice repeats."""
    with suppress(SourceError, shapes.ShapeError):
        return shapes.load(_Stored, safe_io.read_json(path, safe_io.MIB, dict))
    inherited = hidden.gather_widget_memory(Survey(env)).notified
    return _Stored(version=FORMAT_VERSION, sent=dict.fromkeys(inherited, 0.0), toasts=[], ended_at=0)
