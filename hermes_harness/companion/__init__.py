"""The Hermes plugin `hermes-harness`: records whether each session is working, waiting or done.

It is copied into a profile's plugins folder and runs inside Hermes, so it imports nothing from the rest
of Hermes Harness. It records no prompt, reply or command.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from .publisher import Publisher

NAME = "hermes-harness"
HOOKS = (
    "pre_llm_call",
    "post_api_request",
    "api_request_error",
    "pre_tool_call",
    "post_tool_call",
    "pre_approval_request",
    "post_approval_response",
    "on_human_input_request",
    "on_human_input_resolved",
    "subagent_start",
    "on_session_end",
    "on_session_finalize",
)
NEWEST_HOOKS = ("on_session_open", "on_session_prompt", "on_session_prompt_settled")  # of Hermes 0.23


def register(ctx: Any) -> None:
    # This file is <home>/plugins/hermes-harness/__init__.py. A gateway may have no environment to go by.
    plugin = os.path.dirname(os.path.abspath(__file__))
    publisher = _publisher(*_folder_and_profile(plugin))
    # Hermes warns of a hook that it does not know. A plugin host cannot tell, but has those of 0.22.
    known = getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", HOOKS)
    for hook in HOOKS + NEWEST_HOOKS:
        if hook in known:
            ctx.register_hook(hook, _observer(hook, publisher))
    with suppress(Exception):  # after a reload, the publisher may be an earlier release's
        publisher.start(getattr(ctx, "_manager", None))


def _folder_and_profile(plugin: str) -> tuple[str, str]:
    """Return the state folder and the profile's name."""
    home = os.path.dirname(os.path.dirname(plugin))
    parent, name = os.path.split(home)
    shared = os.path.join(os.path.dirname(parent), NAME)
    if os.path.basename(parent) == "profiles" and os.path.isdir(shared):
        return shared, name
    # A profile that is a symlink may be reached by its real path, so the installer leaves a note in it.
    with suppress(OSError, ValueError, KeyError, TypeError), open(f"{plugin}/profile.json", "rb") as file:
        note = json.load(file)
        if os.path.isdir(note["folder"]):
            return note["folder"], note["profile"]
    return (shared, name) if os.path.basename(parent) == "profiles" else (f"{home}/{NAME}", "default")


def _publisher(folder: str, profile: str) -> Publisher:
    """Return this process's one publisher for the profile.

    A reload of the plugins imports these modules anew, so it is kept in a module of its own.
    """
    lasting = sys.modules.setdefault("_hermes_harness_2", ModuleType("_hermes_harness_2"))
    publishers: dict[tuple[str, str], Publisher] = vars(lasting).setdefault("publishers", {})
    if (folder, profile) not in publishers:
        publishers[folder, profile] = Publisher(folder, profile)
    return publishers[folder, profile]


def _observer(hook: str, publisher: Publisher) -> Callable[..., None]:
    def observe(*_args: object, **event: Any) -> None:
        # A return value could block a tool or enter the prompt, and no fault of ours may cost a turn.
        with suppress(Exception):
            publisher.observe(hook, event)

    return observe
