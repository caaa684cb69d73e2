"""Runs `hermes-node status` and returns the nodes that it lists."""

import re
from typing import Any, NamedTuple

from .. import safe_io
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Reading, Source, Survey

SECONDS = 18
LIMIT = 65_536


class Nodes(NamedTuple):
    entries: dict[str, dict[str, Any]]
    online: int
    total: int

    @classmethod
    def counted(cls, entries: dict[str, dict[str, Any]]) -> "Nodes":
        return cls(entries, sum(entry["online"] for entry in entries.values()), len(entries))


SOURCE = Source[Nodes](
    "nodes",
    remedy="Run `hermes-node status` in a terminal to see what it does.",
    describe=lambda nodes: f"{nodes.online} of {nodes.total} online",
)


def program(env: Environment) -> str | None:
    return env.program("hermes-node")


def gather(survey: Survey, *, skip: bool = False) -> Reading[Nodes]:
    found = program(survey.env)
    if found is None:
        return survey.skip(SOURCE, "no hermes-node, which is optional")
    return survey.skip(SOURCE, "skipped") if skip else survey.start(SOURCE, read, found)


def read(env: Environment, program: str) -> Nodes | None:
    _, output = safe_io.run(env, [program, "status"], SECONDS, LIMIT)
    printed = output.decode("utf-8-sig", "replace")
    lines = re.findall(r"(?m)^([A-Za-z0-9._-]{1,64}): (online|offline)[ \t\r]*$", printed)
    if lines:
        return Nodes.counted({alias: {"online": state == "online"} for alias, state in lines})
    if printed.strip():
        raise SourceError("`hermes-node status` printed no line like `alias: online`")
    return None
