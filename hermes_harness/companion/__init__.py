"""The Hermes plugin `hermes-harness`: records whether each session is working, waiting or done.

It is copied into a profile's plugins folder and runs inside Hermes, so it imports nothing from the rest
of Hermes Harness. It never looks at a prompt, a reply or a command.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .lifecycle import Lifecycle
from .publisher import Publisher

HOOKS = (
    "pre_llm_call",
    "pre_tool_call",
    "post_tool_call",
    "pre_approval_request",
    "post_approval_response",
    "api_request_error",
    "subagent_start",
    "on_session_end",
    "on_session_finalize",
)


def register(ctx: Any) -> None:
    # This file is <home>/plugins/hermes-harness/__init__.py. A gateway may have no environment to go by.
    home = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
    parent, name = os.path.split(home)
    root, profile = (
        (os.path.dirname(parent), name) if os.path.basename(parent) == "profiles" else (home, "default")
    )
    lifecycle = Lifecycle()
    publisher = Publisher(os.path.join(root, "hermes-harness"), profile, lifecycle)
    for hook in HOOKS:
        ctx.register_hook(hook, _observer(getattr(lifecycle, hook), publisher))


def _observer(handle: Callable[[dict[str, Any]], None], publisher: Publisher) -> Callable[..., None]:
    def observe(*_args: object, **event: Any) -> None:
        # A return value could block a tool or enter the prompt, and no fault of ours may cost a turn.
        with suppress(Exception):
            with publisher.lock:
                handle(event)
            publisher.wake()

    return observe
