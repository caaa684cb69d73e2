"""Takes the command line of a Hermes process apart."""

import os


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
