"""Finds the project and the branch of each folder, from the files of `.git`.

It runs no `git`, since a repository's config can name programs. A folder that is gone, damaged or on a dead
mount is no problem: it only has fewer labels.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many

LIMIT = 8 * safe_io.KIB
STEP_SECONDS = 0.05  # without an answer, after which each folder that is left gets a thread
MAX_AGE_SECONDS = 60  # a repository may be made above a folder


class Checkout(NamedTuple):
    """What a folder is part of."""

    project: str  # the path of its repository, or else its own. The home folder is written as ~
    branch: str | None = None
    is_worktree: bool = False


Checkouts = dict[str, Checkout]  # by folder


class _Finding(NamedTuple):
    checkout: Checkout
    fingerprints: dict[str, str]  # of the files that tell whether it still holds


_ALL = Source[Checkouts]("projects", remedy="", describe=how_many, seconds=STEP_SECONDS)
_ONE = Source[Checkouts]("projects", remedy="", describe=how_many, seconds=0.25)


def gather(env: Environment, folders: Iterable[str]) -> Checkouts:
    """Return the checkout of every folder. One thread reads them all, unless one of them hangs."""
    wanted = list(dict.fromkeys(folders))
    cache.forget_others(env, "project", wanted)
    if not wanted:
        return {}
    survey = Survey(env)  # of its own, so that its problems are nobody's
    found: Checkouts = {}
    together = survey.start(_ALL, _read, "folders", wanted, found)
    count = -1
    while count < len(found):
        count = len(found)
        together.wait(STEP_SECONDS)
    if together.problem:
        apart = [survey.start(_ONE, _read, folder, [folder], {}) for folder in wanted if folder not in found]
        for reading in apart:
            found |= reading.value or {}
    return {folder: found.get(folder) or by_path_alone(env.home, folder) for folder in wanted}


def by_path_alone(home: str, folder: str) -> Checkout:
    """Return what the path tells of a folder whose files tell nothing, or are not on this machine."""
    repository, _, _ = os.path.normpath(folder).partition("/.worktrees/")
    return Checkout(_shortened(home, repository or folder))


def names(paths: Iterable[str]) -> dict[str, str]:
    """Return each path's last part, with as many parents as it takes to tell it from the other paths."""
    endings = {path: _endings(path) for path in paths}
    uses = Counter(ending for own in endings.values() for ending in own)
    return {
        path: values.text(next((ending for ending in own if ending and uses[ending] == 1), path))
        for path, own in endings.items()
    }


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]


def _read(env: Environment, _place: str, folders: list[str], found: Checkouts) -> Checkouts:
    """Add each folder to `found` as soon as it is known."""
    home = os.path.realpath(env.home)
    for folder in filter(os.path.isabs, folders):
        look = partial(_find, home, folder)
        name = f"project {folder}"
        finding = cache.remembered(env, name, home, look, max_age=MAX_AGE_SECONDS, holds=_holds)
        found[folder] = finding.checkout
    return found


def _holds(finding: _Finding) -> bool:
    return all(safe_io.fingerprint(path) == then for path, then in finding.fingerprints.items())


def _find(home: str, folder: str) -> _Finding:
    fingerprints = {folder: safe_io.fingerprint(folder)}
    folder = os.path.realpath(folder)
    top = _top(home, folder)
    git_folder = _git_folder(top) if top else None
    if top is None or git_folder is None:
        return _Finding(by_path_alone(home, top or folder), fingerprints)

    # A submodule may be named worktrees/x too, but it has objects of its own.
    common, _, name = git_folder.rpartition("/worktrees/")
    is_worktree = bool(common) and "/" not in name and not os.path.isdir(f"{git_folder}/objects")
    project = _owner(common) if is_worktree else _owner(top)
    head = f"{git_folder}/HEAD"
    fingerprints[head] = safe_io.fingerprint(head)
    is_checked_out = git_folder != top and os.path.isdir(folder)
    branch = _branch(head) if is_checked_out else None
    return _Finding(Checkout(_shortened(home, project), branch, is_worktree), fingerprints)


def _top(home: str, folder: str) -> str | None:
    """Return the nearest folder that is a checkout or a bare repository.

    The home folder does not count: with a repository of dotfiles there, all folders would be one project.
    """
    while folder not in (home, "/"):
        if os.path.lexists(f"{folder}/.git") or _is_git_folder(folder):
            return folder
        folder = os.path.dirname(folder)
    return None


def _is_git_folder(folder: str) -> bool:
    return folder.endswith((".git", "/.bare")) and os.path.lexists(f"{folder}/HEAD")


def _git_folder(top: str) -> str | None:
    """Return the folder that holds a checkout's HEAD. In a worktree or a submodule, `.git` only names it."""
    entry = f"{top}/.git"
    if os.path.isdir(entry):
        return entry
    if _is_git_folder(top):
        return top
    named = _first_line(entry, r"gitdir: ([^\0]+)")
    return named and os.path.realpath(os.path.join(top, named))


def _owner(path: str) -> str:
    """Return the checkout that a folder of git's belongs to. Any other path stays as it is."""
    return re.sub(r"/\.git/modules(?=/)|(?<=.)/\.(git|bare)$", "", path)


def _branch(head: str) -> str | None:
    """Return None for a detached head. So too for the reftable format, whose HEAD always says `.invalid`."""
    return values.text(_first_line(head, r"ref: *refs/heads/([^.].*)")) or None


def _first_line(path: str, pattern: str) -> str | None:
    """Return the pattern's group in a file's first line; None if the file is unreadable or does not match."""
    with suppress(SourceError):
        line, _, _ = os.fsdecode(safe_io.read_bytes(path, LIMIT) or b"").partition("\n")
        if match := re.fullmatch(pattern, line.removeprefix("\ufeff").rstrip("\r")):
            return match[1]
    return None


def _shortened(home: str, path: str) -> str:
    return "~" + path.removeprefix(home) if f"{path}/".startswith(f"{home}/") else path
