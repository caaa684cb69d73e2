"""Runs probes, side by side where they may be slow, and turns every failure into a problem."""

import threading
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from .environment import Environment
from .errors import SourceError

T = TypeVar("T")

MAX_PROBLEMS = 30
MAX_MESSAGE = 500


class Source(NamedTuple):
    name: str
    remedy: str


class Problem(NamedTuple):
    source: str
    message: str
    hint: str
    profile: str | None


class Reading(Generic[T]):
    """What one probe found in one place. The value is None if the source is absent or unusable."""

    def __init__(self, source: Source, place: str, profile: str | None) -> None:
        self.source = source
        self.profile = profile
        self.place = place
        self._value: T | None = None
        self._problem: Problem | None = None
        self._done = threading.Event()

    @property
    def value(self) -> T | None:
        self._done.wait()
        return self._value

    @property
    def problem(self) -> Problem | None:
        self._done.wait()
        return self._problem

    def wait(self, seconds: float) -> None:
        self._done.wait(seconds)

    def take(self, env: Environment, probe: Callable[..., T | None], args: tuple[object, ...]) -> None:
        try:
            self._value = probe(env, self.place, *args)
        except SourceError as error:
            self._value = error.salvaged
            self._fail(env, str(error), error.hint or self.source.remedy)
        except Exception as error:  # noqa: BLE001 - a bug in one probe must not cost the other facts
            # The exception's own text may quote the source, and with it a key.
            message = f"{self.place} could not be read: unexpected {type(error).__name__}"
            self._fail(env, message, "Report this, with the output of `hermes-status --doctor`.")
        finally:
            self._done.set()

    def _fail(self, env: Environment, message: str, hint: str) -> None:
        printable = "".join(c if c.isprintable() else " " for c in env.shorten(message)[:MAX_MESSAGE])
        self._problem = Problem(self.source.name, printable, hint, self.profile)


class Survey:
    """A probe is called as `probe(env, place, *args)`, where the place is a path or a command."""

    def __init__(self, env: Environment, profile: str | None = None) -> None:
        self.env = env
        self.readings: list[Reading[Any]] = []
        self._profile = profile

    def of(self, profile: str) -> "Survey":
        """The same survey, for sources that belong to one profile."""
        part = Survey(self.env, profile)
        part.readings = self.readings
        return part

    def read(self, source: Source, probe: Callable[..., T | None], place: str, *args: object) -> Reading[T]:
        """Reads a small file, now."""
        reading: Reading[T] = self.adopt(Reading(source, place, self._profile))
        reading.take(self.env, probe, args)
        return reading

    def start(self, source: Source, probe: Callable[..., T | None], place: str, *args: object) -> Reading[T]:
        """Starts on a command or a database. Asking the reading for its value waits for it."""
        reading: Reading[T] = self.adopt(Reading(source, place, self._profile))
        try:
            threading.Thread(target=reading.take, args=(self.env, probe, args), daemon=True).start()
        except RuntimeError:  # at a limit on memory or processes
            reading.take(self.env, probe, args)
        return reading

    def adopt(self, reading: Reading[T]) -> Reading[T]:
        self.readings.append(reading)
        return reading

    def problems(self) -> list[Problem]:
        found = dict.fromkeys(reading.problem for reading in self.readings)
        return [problem for problem in found if problem][:MAX_PROBLEMS]
