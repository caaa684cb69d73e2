"""Runs `hermes-node status`. Gives the nodes that it lists."""

import re
from typing import Any, NamedTuple

from .. import safe_io
from ..environment import Environment
from ..errors import SourceError
from ..survey import Source

SOURCE = Source("nodes", "Run `hermes-node status` in a terminal to see what it does.")
SECONDS = 18
LIMIT = 65_536


class Nodes(NamedTuple):
    entries: dict[str, dict[str, Any]]
    online: int
    total: int

    @classmethod
    def counted(cls, entries: dict[str, dict[str, Any]]) -> "Nodes":
        return cls(entries, sum(entry["online"] for entry in entries.values()), len(entries))


def read(_env: Environment, program: str) -> Nodes | None:
    if not program:
        return None
    _, output = safe_io.run([program, "status"], SECONDS, LIMIT)
    printed = output.decode("utf-8-sig", "replace")
    lines = re.findall(r"(?m)^([A-Za-z0-9._-]{1,64}): (online|offline)[ \t\r]*$", printed)
    if lines:
        return Nodes.counted({alias: {"online": state == "online"} for alias, state in lines})
    if printed.strip():
        raise SourceError("`hermes-node status` printed no line like `alias: online`")
    return None
