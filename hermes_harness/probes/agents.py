"""Finds the Hermes processes that can run a turn, by looking through all processes.

Hermes keeps no list of them that is complete: its registry may be off, and lacks an editor's agent.
"""

import os

from ..base.environment import Environment
from ..base.survey import Reading, Source, Survey, how_many
from . import process

_SUBCOMMANDS = ("chat", "acp", "serve")  # a gateway is found through its own files
_OTHER_ENTRIES = ("tui_gateway.entry", "acp_adapter", "hermes-acp")

SOURCE = Source[dict[int, float]](
    "processes", remedy="Check that /proc can be read.", describe=how_many, seconds=2
)


def gather(survey: Survey, homes: list[str]) -> Reading[dict[int, float]]:
    return survey.start(SOURCE, read, "/proc", homes)


def read(env: Environment, _place: str, homes: list[str]) -> dict[int, float]:
    """Return when each agent of these homes started, by its pid."""
    agents = {}
    for found in process.pythons():
        if _is_agent(found.arguments()) and _works_in(found, homes):
            agents[found.pid] = found.started_at(env)
    return agents


def _is_agent(words: list[str]) -> bool:
    if any(os.path.basename(word).startswith(_OTHER_ENTRIES) for word in words[:4]):
        return True
    if "hermes" not in " ".join(words):
        return False
    from .command_line import hermes_arguments, subcommand

    arguments = hermes_arguments(words)
    return arguments is not None and subcommand(arguments) in _SUBCOMMANDS


def _works_in(found: process.Process, homes: list[str]) -> bool:
    """Return whether it has the database of one of the homes open, as an agent has from its start."""
    databases = {os.path.realpath(f"{home}/state.db") for home in homes}
    return not databases.isdisjoint(found.open_files())
