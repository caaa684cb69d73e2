"""Keeps a record in a file that must last, under one set of rules for damage, versions and a full disk.

- A damaged file is set aside as NAME.damaged at the next edit, and reported until the user deletes it.
- A later release's file is left alone.
- Where the file cannot be written, a spare in the runtime folder takes its place, and memory after that.
- Where there is no file yet, what earlier releases stored is converted. The first write deletes their files.
"""

import copy
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from . import own_files, safe_io
from .base import shapes, values
from .base.environment import Environment
from .base.errors import AGAIN, LaterVersionError, SourceError
from .base.survey import Source, Survey, how_many
from .own_files import DAMAGED

T = TypeVar("T")
Adder = Callable[[dict[str, Any], dict[str, Any]], None]  # adds an earlier file to the JSON of the record

LIMIT = 8 * safe_io.MIB

_SET_ASIDE = Source[list[str]]("store", remedy="What it held is lost. Delete the file.", describe=how_many)
_in_memory: dict[str, Any] = {}  # by path, what no folder has taken


class _Found(NamedTuple, Generic[T]):
    value: T
    is_in_place: bool = False  # the file holds the value
    is_later: bool = False  # the file is a later release's
    damaged: tuple[str, ...] = ()
    converted: tuple[str, ...] = ()


class Store(Generic[T]):
    """`empty` is the record before anything is stored, with its `version`. `earlier` is from `migrate`."""

    def __init__(self, name: str, empty: T, earlier: Mapping[str, Adder] = {}) -> None:
        self._name = name
        self._empty = empty
        self._earlier = earlier
        self._source = Source[T](name, remedy="Delete the file.", describe=lambda _: "read")

    def path(self, env: Environment) -> str:
        return f"{env.state}/{self._name}.json"

    def read(self, survey: Survey) -> T:
        """Return what is stored. What is wrong with the file is among the survey's problems."""
        return self._find(survey).value

    def edit(self, env: Environment, change: Callable[[T], T]) -> bool:
        """Store what `change` makes of the record. Return whether other processes can see the result.

        `change` runs before the lock is taken, and again if another process has written meanwhile.
        """
        found = self._find_to_edit(env)
        changed = change(found.value)
        if changed == found.value and found.is_in_place:
            return True
        with ExitStack() as stack:
            self._lock(env, stack)
            while (latest := self._find_to_edit(env)) != found:
                found = latest
                changed = change(found.value)
            return self._write(env, found, changed)

    def _find_to_edit(self, env: Environment) -> _Found[T]:
        """Raises SourceError if the machine lacks the means to read a file, which says nothing of damage."""
        survey = Survey(env)
        found = self._find(survey)
        for problem in survey.problems():
            if problem.hint == AGAIN:
                raise SourceError(problem.message)
        return found

    def _find(self, survey: Survey) -> _Found[T]:
        env = survey.env
        path = self.path(env)
        own = survey.read(self._source, self._load, path)
        is_later = own.problem is not None and own.problem.hint == LaterVersionError.HINT
        if own.problem:
            found = _Found(self._empty, is_later=is_later, damaged=() if is_later else (path,))
        else:
            found = _Found(own.value, is_in_place=True) if own.value else self._converted(survey)

        stand_in = _in_memory.get(path) or self._spare(survey)
        if stand_in is None:
            return found
        if not own.problem:
            survey.read(self._source, _report_unwritten, path)
        return found._replace(value=stand_in, is_in_place=False)

    def _converted(self, survey: Survey) -> _Found[T]:
        """Return the record that the files of earlier releases make. A damaged one costs only itself."""
        document = shapes.dump(self._empty)

        def add(_env: Environment, path: str, adder: Adder) -> T:
            nonlocal document
            more = copy.deepcopy(document)
            try:
                adder(more, safe_io.read_json(path, LIMIT, dict))
                value = shapes.load(type(self._empty), more)
            except (LookupError, TypeError, AttributeError, ValueError):
                raise SourceError(f"{path} has the wrong type or value in a field") from None
            document = more
            return value

        found = _Found(self._empty, is_in_place=True)
        for name, adder in self._earlier.items():
            path = f"{survey.env.state}/{name}.json"
            if not os.path.lexists(path):
                continue
            if value := survey.read(self._source, add, path, adder).value:
                found = _Found(value, damaged=found.damaged, converted=(*found.converted, path))
            else:
                found = found._replace(is_in_place=False, damaged=(*found.damaged, path))
        return found

    def _spare(self, survey: Survey) -> T | None:
        path = self._spare_path(survey.env)
        if os.path.lexists(path) and own_files.is_private_folder(survey.env.runtime):
            return survey.read(self._source, self._load, path).value
        return None

    def _load(self, _env: Environment, path: str) -> T | None:
        text = safe_io.read_text(path, LIMIT)
        return None if text is None else self._parse(path, text)

    @lru_cache(maxsize=4)  # noqa: B019 - a store lives as long as the process
    def _parse(self, path: str, text: str) -> T:
        version = shapes.dump(self._empty)["version"]
        return shapes.load_file(type(self._empty), version, safe_io.parse_json(path, text, dict), path)

    def _lock(self, env: Environment, stack: ExitStack) -> None:
        """Take the lock beside the file, or else beside the spare. With neither, go on without one."""
        with suppress(OSError):
            return stack.enter_context(own_files.locked(f"{env.state}/{self._name}.lock"))
        with suppress(OSError):
            own_files.make_private_folder(env.runtime)
            stack.enter_context(own_files.locked(f"{self._spare_path(env)}.lock"))
        return None

    def _write(self, env: Environment, found: _Found[T], value: T) -> bool:
        path, spare = self.path(env), self._spare_path(env)
        _in_memory[path] = value
        if not found.is_later:
            with suppress(OSError):
                for damaged in found.damaged:
                    os.replace(damaged, damaged + DAMAGED)
                own_files.write_json(path, shapes.dump(value))
                del _in_memory[path]
                is_own_spare = own_files.is_private_folder(env.runtime)
                own_files.delete(*found.converted, *([spare] if is_own_spare else []))
        if path in _in_memory:
            with suppress(OSError):
                own_files.make_private_folder(env.runtime)
                own_files.write_json(spare, shapes.dump(value))
                del _in_memory[path]
        return path not in _in_memory

    def _spare_path(self, env: Environment) -> str:
        return f"{env.runtime}/{self._name}-{values.digest(env.state)}.json"


def gather_damaged(survey: Survey) -> None:
    """Add a problem for the files that have been set aside."""
    survey.read(_SET_ASIDE, _report_damaged, survey.env.state)


def _report_damaged(_env: Environment, folder: str) -> list[str] | None:
    names = safe_io.list_folder(folder) if os.path.isdir(folder) else []
    if damaged := [f"{folder}/{name}" for name in names if name.endswith(DAMAGED)]:
        raise SourceError(f"A damaged file was set aside as {', '.join(damaged)}")
    return None


def _report_unwritten(_env: Environment, path: str) -> Any:
    hint = "Free some space on its disk, or correct its folder's permissions."
    raise SourceError(f"{path} could not be written", hint=hint)
