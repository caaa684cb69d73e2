"""Finds the Hermes processes that can run a turn, by the command lines of all processes.

Hermes keeps no list of them that is complete: its registry may be off, and lacks an editor's agent.
"""

import os

from ..base.environment import Environment
from ..base.survey import Reading, Source, Survey, how_many
from . import process

_SUBCOMMANDS = ("chat", "acp", "serve")  # a gateway is found through its own files
_TUI_BACK_END = "tui_gateway.entry"
_OTHER_ENTRIES = (_TUI_BACK_END, "acp_adapter", "hermes-acp")
_ONE_SHOT = ("-q", "--query", "-z", "--oneshot", "--version", "-V", "--help", "-h")
STARTING_SECONDS = 60

SOURCE = Source[dict[int, float]](
    "processes", remedy="Check that /proc can be read.", describe=how_many, seconds=2
)


def gather(survey: Survey, homes: list[str]) -> Reading[dict[int, float]]:
    return survey.start(SOURCE, read, "/proc", homes)


def read(env: Environment, _place: str, homes: list[str]) -> dict[int, float]:
    """Return when each agent of these homes started, by its pid."""
    agents = {}
    for pid in filter(process.is_python, process.pids()):
        words = process.arguments(pid)
        if _is_agent(words) and (found := process.find(pid)) and _works_in(found, homes):
            started_at = found.started_at(env)
            if not is_starting(words, env.now - started_at):
                agents[pid] = started_at
    return agents


def is_starting(words: list[str], age: float) -> bool:
    """Return whether it may be yet to load its plugins. The TUI does that only for its first session."""
    return _TUI_BACK_END in words[:4] and age < STARTING_SECONDS


def _is_agent(words: list[str]) -> bool:
    if any(os.path.basename(word).startswith(_OTHER_ENTRIES) for word in words[:4]):
        return True
    arguments = hermes_arguments(words)
    return arguments is not None and subcommand(arguments) in _SUBCOMMANDS


def _works_in(found: process.Process, homes: list[str]) -> bool:
    """Return whether it has the database of one of the homes open, as an agent has from its start."""
    databases = {os.path.realpath(f"{home}/state.db") for home in homes}
    return not databases.isdisjoint(found.open_files())


def hermes_arguments(words: list[str]) -> list[str] | None:
    """Return the arguments that a command line passes to Hermes, or None if it runs something else.

    Hermes may be run as a script, as a module, or by the inline code of a launcher.
    """
    program = os.path.basename(words[0])
    if program == "hermes":
        return words[1:]
    if not program.startswith("python") and program not in ("sh", "bash"):
        return None
    for index, word in enumerate(words[1:4], start=1):
        previous = words[index - 1]
        if program.startswith("python") and previous in ("-c", "-m"):
            is_hermes = "hermes_cli" in word
        else:
            is_hermes = os.path.basename(word) == "hermes" and previous != "-c"
        if is_hermes:
            return words[index + 1 :]
    return None


def subcommand(words: list[str]) -> str:
    """Return the first argument that belongs to no option. With none, Hermes starts a chat."""
    for word, before in zip(words, ["", *words], strict=False):
        if not word.startswith("-") and not _takes_value(before):
            return word
    return "chat"


def is_one_shot(words: list[str]) -> bool:
    """Return whether Hermes, run with these arguments, waits for no prompt."""
    return option_value(words, _ONE_SHOT) is not None


def option_value(words: list[str], flags: tuple[str, ...]) -> str | None:
    """Return the value of the first of these options: "" if it has none, and None if it is absent."""
    for index, word in enumerate(words):
        flag, _, attached = word.partition("=")
        if flag in flags:
            following = next(iter(words[index + 1 :]), "")
            return attached or ("" if following.startswith("-") else following)
    return None


def _takes_value(word: str) -> bool:
    return (
        word.startswith("-")
        and "=" not in word
        and word not in ("--tui", "--cli", "--yolo", "-w", "--worktree")
    )
