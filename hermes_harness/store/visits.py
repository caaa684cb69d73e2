"""visits.json: where `hermes-harness go` has lately led, so that the next call goes on to the next."""

from contextlib import suppress
from typing import NamedTuple

from .. import safe_io
from ..base import formats, shapes
from ..base.environment import Environment
from ..base.errors import SourceError

FORMAT_VERSION = 1


class VisitsFile(NamedTuple):
    version: int
    skip_until: dict[str, float]  # by the id of an item or of news


def path(env: Environment) -> str:
    return f"{env.state}/visits.json"


def read(env: Environment) -> dict[str, float]:
    """Return the ids that are still to be skipped. A file that cannot be used only costs a second visit."""
    with suppress(SourceError):
        file = _load(env)
        return {each: until for each, until in (file.skip_until if file else {}).items() if until > env.now}
    return {}


def write(env: Environment, skip_until: dict[str, float]) -> None:
    """Store the ids, unless a later release has written the file. It holds nothing that must last."""
    try:
        _load(env)
    except formats.LaterVersionError:
        return
    except SourceError:
        pass
    with suppress(OSError):
        safe_io.write_json(path(env), shapes.dump(VisitsFile(FORMAT_VERSION, skip_until)))


def _load(env: Environment) -> VisitsFile | None:
    return formats.load(
        VisitsFile, FORMAT_VERSION, safe_io.read_json(path(env), safe_io.MIB, dict), path(env)
    )
