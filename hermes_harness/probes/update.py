"""Reads the update checks that Hermes has cached. Gives what the newest one found; never checks itself."""

from typing import NamedTuple

from .. import safe_io, values
from ..environment import Environment
from ..survey import Source

SOURCE = Source("update", "Delete the file; Hermes writes it again at its next check.")
LIMIT = 64 * safe_io.KIB


class Check(NamedTuple):
    checked_at: float
    behind: bool | None
    version: str  # the one that was checked; "" if not recorded


def read(_env: Environment, path: str) -> Check | None:
    fields = safe_io.read_json(path, LIMIT, dict)
    if fields is None:
        return None
    behind = values.mapping(fields.get("status", fields)).get("behind")  # -1: behind, but not counted
    checked_at = values.epoch(fields.get("ts")) or 0
    return Check(checked_at, behind != 0 if type(behind) is int else None, values.text(fields.get("ver")))


def read_newest(env: Environment, folder: str) -> Check | None:
    """From 0.22, Hermes keeps one check for each source of its code."""
    paths = [f"{folder}/{name}" for name in safe_io.list_folder(folder) if name.endswith(".json")]
    return read(env, max(paths, key=lambda path: safe_io.modified_at(path) or 0)) if paths else None


def available(checks: list[Check | None], version: str) -> bool | None:
    """A check made for another version says nothing about this one."""
    words = version.split()
    current = [check for check in checks if check and (not check.version or f"v{check.version}" in words)]
    return max(current, key=lambda check: check.checked_at).behind if current else None
