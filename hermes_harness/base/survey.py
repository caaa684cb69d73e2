"""Runs probes, side by side where they may be slow, and turns every failure into a problem."""

import threading
from collections.abc import Callable, Sized
from functools import partial
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

from .environment import Environment
from .errors import SourceError

T = TypeVar("T")
P = ParamSpec("P")
Probe = Callable[Concatenate[Environment, str, P], T | None]

MAX_PROBLEMS = 30
MAX_MESSAGE = 500


class Source(Generic[T]):
    """`describe` gives the doctor's words for what was found: counts and states, never the user's words."""

    def __init__(self, name: str, *, remedy: str, describe: Callable[[T], str]) -> None:
        self.name = name
        self.remedy = remedy
        self.describe = describe


def how_many(found: Sized) -> str:
    return f"{len(found)} found"


class Problem(NamedTuple):
    source: str
    message: str
    hint: str
    profile: str | None


class Reading(Generic[T]):
    """What one probe found in one place. The value is None if the source is absent or unusable."""

    def __init__(self, source: Source[T], place: str, profile: str | None, why_absent: str = "") -> None:
        self.source = source
        self.place = place
        self.profile = profile
        self._why_absent = why_absent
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

    def describe(self) -> str:
        return self._why_absent if self.value is None else self.source.describe(self.value)

    def wait(self, seconds: float) -> None:
        self._done.wait(seconds)

    def take(self, env: Environment, look: Callable[[], T | None]) -> None:
        try:
            self._value = look()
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
        self._problem = Problem(source=self.source.name, message=printable, hint=hint, profile=self.profile)


class Survey:
    """A place is a path or a command."""

    def __init__(self, env: Environment, profile: str | None = None) -> None:
        self.env = env
        self.readings: list[Reading[Any]] = []
        self._profile = profile

    def of(self, profile: str) -> "Survey":
        """The same survey, for sources that belong to one profile."""
        part = Survey(self.env, profile)
        part.readings = self.readings
        return part

    def read(
        self, source: Source[T], probe: Probe[P, T], place: str, *args: P.args, **kwargs: P.kwargs
    ) -> Reading[T]:
        """Reads a small file, now."""
        reading = self.adopt(Reading(source, place, self._profile))
        reading.take(self.env, partial(probe, self.env, place, *args, **kwargs))
        return reading

    def start(
        self, source: Source[T], probe: Probe[P, T], place: str, *args: P.args, **kwargs: P.kwargs
    ) -> Reading[T]:
        """Starts on a command or a database. Asking the reading for its value waits for it."""
        reading = self.adopt(Reading(source, place, self._profile))
        look = partial(probe, self.env, place, *args, **kwargs)
        try:
            threading.Thread(target=reading.take, args=(self.env, look), daemon=True).start()
        except RuntimeError:  # at a limit on memory or processes
            reading.take(self.env, look)
        return reading

    def skip(self, source: Source[T], why: str) -> Reading[T]:
        """For a command that is not run. The doctor says why."""
        reading = self.adopt(Reading(source, "PATH", self._profile, why))
        reading.take(self.env, lambda: None)
        return reading

    def adopt(self, reading: Reading[T]) -> Reading[T]:
        self.readings.append(reading)
        return reading

    def problems(self) -> list[Problem]:
        found = dict.fromkeys(reading.problem for reading in self.readings)
        return [problem for problem in found if problem][:MAX_PROBLEMS]
