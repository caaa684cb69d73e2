"""Runs probes, side by side where they may be slow, and turns every failure into a problem."""

import threading
import time
from collections.abc import Callable, Sized
from functools import partial
from typing import Annotated, Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

from .environment import Environment
from .errors import SourceError
from .fields import Label, Private

T = TypeVar("T")
P = ParamSpec("P")
Probe = Callable[Concatenate[Environment, str, P], T | None]

MAX_MESSAGE = 500


class Source(Generic[T]):
    """A kind of file, database or command that probes read, with its name and remedy for a problem.

    `describe` gives the doctor's words for what was found: counts and states, never the user's words.
    `seconds` limits the wait for a probe on a thread, if the probe has no time limit of its own.
    """

    def __init__(
        self, name: str, *, remedy: str, describe: Callable[[T], str], seconds: float | None = None
    ) -> None:
        self.seconds = seconds
        self.name = name
        self.remedy = remedy
        self.describe = describe


# The probes that have timed out. While one hangs, its place gets no new thread, or each poll would add one.
_stalled: dict[tuple[Source[Any], str], threading.Thread] = {}
_settling = threading.Lock()


def how_many(found: Sized) -> str:
    return f"{len(found)} found"


class Problem(NamedTuple):
    source: Label
    message: Annotated[str, Private("A source could not be read")]
    hint: Label
    profile: Label | None

    def with_hint(self) -> str:
        return f"{self.message}. {self.hint}"


class Reading(Generic[T]):
    """What one probe found in one place. The value is None if the source is absent or unusable."""

    def __init__(
        self, env: Environment, source: Source[T], place: str, profile: str | None, why_absent: str = ""
    ) -> None:
        self.source = source
        self.place = place
        self.profile = profile
        self._env = env
        self._why_absent = why_absent
        self._value: T | None = None
        self._problem: Problem | None = None
        self.is_done = False
        self._began = time.monotonic()
        self._thread: threading.Thread | None = None

    @property
    def value(self) -> T | None:
        self._await()
        return self._value

    @property
    def problem(self) -> Problem | None:
        self._await()
        return self._problem

    def describe(self) -> str:
        return self._why_absent if self.value is None else self.source.describe(self.value)

    def wait(self, seconds: float) -> None:
        if self._thread and not self.is_done:
            self._thread.join(seconds)

    def begin(self, look: Callable[[], T | None]) -> None:
        """Run the probe on a thread or, at a limit on memory or processes, here."""
        try:
            self._thread = threading.Thread(target=self.take, args=(look,), daemon=True)
            self._thread.start()
        except RuntimeError:
            self._thread = None
            self.take(look)

    def take(self, look: Callable[[], T | None]) -> None:
        """Run the probe, and keep its value or its failure, unless the reading has timed out meanwhile."""
        try:
            self._settle(look())
        except SourceError as error:
            self._settle(error.salvaged, str(error), error.hint or self.source.remedy)
        except Exception as error:  # noqa: BLE001 - a bug in one probe must not cost the other facts
            # The exception's own text may quote the source, and with it a key.
            message = f"{self.place} could not be read: unexpected {type(error).__name__}"
            self._settle(None, message, "Report this, with the output of `hermes-status --doctor`.")

    def give_up(self) -> None:
        """End an unfinished reading with a problem that says that it timed out."""
        message = f"{self.place} did not answer within {self.source.seconds:g} s"
        self._settle(None, message, "Check the disk or mount that it lies on.")

    def _await(self) -> None:
        if self._thread is None or self.is_done:
            return
        limit = self.source.seconds
        self._thread.join(limit and max(0, self._began + limit - time.monotonic()))
        if self._thread.is_alive():
            _stalled[self.source, self.place] = self._thread
            self.give_up()
        else:  # it has an outcome by now, unless its thread has died, as of a MemoryError
            self._settle(None, f"{self.place} could not be read", "Check that memory is not short.")

    def _settle(self, value: T | None, message: str | None = None, hint: str = "") -> None:
        """Keep the outcome, unless the reading has one already. A message makes it a problem."""
        with _settling:
            if self.is_done:
                return
            self._value = value
            if message is not None:
                shortened = self._env.shorten(message)[:MAX_MESSAGE]
                printable = "".join(letter if letter.isprintable() else " " for letter in shortened)
                self._problem = Problem(self.source.name, message=printable, hint=hint, profile=self.profile)
            self.is_done = True


class Survey:
    """Runs the probes of one poll, and collects their readings. A `place` is a path or a command."""

    def __init__(self, env: Environment, profile: str | None = None) -> None:
        self.env = env
        self.readings: list[Reading[Any]] = []
        self._profile = profile

    def of(self, profile: str) -> "Survey":
        """Return a survey that adds to the same readings, and marks them as that profile's."""
        part = Survey(self.env, profile)
        part.readings = self.readings
        return part

    def read(
        self, source: Source[T], probe: Probe[P, T], place: str, *args: P.args, **kwargs: P.kwargs
    ) -> Reading[T]:
        """Run a probe on this thread, and return its reading. Use it for a small file."""
        reading = self.adopt(Reading(self.env, source, place, self._profile))
        reading.take(partial(probe, self.env, place, *args, **kwargs))
        return reading

    def start(
        self, source: Source[T], probe: Probe[P, T], place: str, *args: P.args, **kwargs: P.kwargs
    ) -> Reading[T]:
        """Start a probe on a new thread, and return its reading. Use it for a command or a database.

        The reading's `value` and `problem` wait for the probe.
        """
        reading = self.adopt(Reading(self.env, source, place, self._profile))
        earlier = _stalled.get((source, place))
        if earlier and earlier.is_alive():
            reading.give_up()
        else:
            reading.begin(partial(probe, self.env, place, *args, **kwargs))
        return reading

    def skip(self, source: Source[T], why: str) -> Reading[T]:
        """Return an empty reading for a command that is not run. The doctor shows `why`."""
        reading = self.adopt(Reading(self.env, source, "PATH", self._profile, why))
        reading.take(lambda: None)
        return reading

    def adopt(self, reading: Reading[T]) -> Reading[T]:
        self.readings.append(reading)
        return reading

    def finished(self) -> list[Reading[Any]]:
        """Return the readings, sorted by profile so that the threads do not decide their order.

        The unfinished readings of a profile that has timed out are left out.
        """
        stalled = {
            reading.profile for reading in list(self.readings) if reading.source.seconds and reading.problem
        }
        readings = [reading for reading in self.readings if reading.is_done or reading.profile not in stalled]
        return sorted(readings, key=lambda reading: reading.profile or "")

    def problems(self) -> list[Problem]:
        found = dict.fromkeys(reading.problem for reading in self.finished())
        return [problem for problem in found if problem]
