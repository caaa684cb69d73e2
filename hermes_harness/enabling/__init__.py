"""Enables the companion in a profile's config.yaml, or takes its name out. No other byte changes.

Each edit is proved by a second parse. Where none can be, SourceError is raised and the file is untouched.
"""

import codecs
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .. import own_files, safe_io
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.vocabulary import PLUGIN
from ..probes import config
from . import candidates

LINES = f"plugins:\n  enabled:\n    - {PLUGIN}"


def add_name(env: Environment, path: str) -> None:
    """Put the companion's name in `plugins.enabled`, and take it out of `plugins.disabled`."""
    bom, original = _read(path)
    text = original
    if not _count(path, text, "enabled"):
        text = _first_proved(path, text, "enabled", +1, candidates.additions(text))
    text = _without_name(path, text, "disabled")
    if not config.enables_companion(env, config.parse(path, text)):
        raise SourceError(f"{config.managed_path(env)} overrides it, so the name has to be enabled there")
    if text != original:
        _write(path, bom + text.encode())


def remove_name(path: str) -> None:
    """Take the companion's name out of both lists."""
    bom, original = _read(path)
    if PLUGIN not in original:
        return
    text = _without_name(path, original, "enabled")
    text = _without_name(path, text, "disabled")
    if text != original:
        _write(path, bom + text.encode())


def _without_name(path: str, text: str, key: str) -> str:
    while _count(path, text, key):
        text = _first_proved(path, text, key, -1, candidates.removals(text, key))
    return text


def _first_proved(path: str, text: str, key: str, change: int, edited_texts: Iterable[str]) -> str:
    """Return the first edited text that lists the name `change` times more, and otherwise means the same."""
    count, rest = _split(config.parse(path, text), key)
    for edited in edited_texts:
        with suppress(SourceError, RecursionError):  # a value that contains itself cannot be compared
            if _split(config.parse(path, edited), key) == (count + change, rest):
                return edited
    raise SourceError(f"{path} has `plugins.{key}` in a form that cannot be edited safely")


def _count(path: str, text: str, key: str) -> int:
    return _split(config.parse(path, text), key)[0]


def _split(document: dict[str, Any], key: str) -> tuple[int, dict[str, Any]]:
    """Return how often `plugins.KEY` lists the name, and all else. Absent, null and empty count as equal."""
    plugins = {} if document.get("plugins") is None else document["plugins"]
    if not isinstance(plugins, dict):
        return 0, document
    names = [] if plugins.get(key) is None else plugins[key]
    if not isinstance(names, list):
        return 0, document
    others = [name for name in names if name != PLUGIN]
    return names.count(PLUGIN), document | {"plugins": plugins | {key: others}}


def _read(path: str) -> tuple[bytes, str]:
    """Return the file's byte order mark, if it has one, and its text."""
    data = safe_io.read_bytes(path, config.LIMIT) or b""
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return bom, safe_io.decode(path, data)


def _write(path: str, data: bytes) -> None:
    try:
        if os.path.exists(path):
            _require_replaceable(path)
            own_files.rewrite(path, data)
        else:
            own_files.write_bytes(path, data)
    except OSError as error:
        raise SourceError(f"{path} cannot be written: {error.strerror}") from None


def _require_replaceable(path: str) -> None:
    info = os.stat(path)
    if not (info.st_mode & 0o222 and os.access(path, os.W_OK)):  # root has access to any file
        raise SourceError(f"{path} is read-only")
    if info.st_nlink > 1:
        raise SourceError(f"{path} has a hard link, which a new file would break")
