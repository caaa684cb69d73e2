"""Stands where Hermes does, to fire hooks in orders that the real one cannot be made to."""

import importlib.util
import itertools
import sys
from types import SimpleNamespace

_NUMBERS = itertools.count()  # a name that is used again would bring back another companion's modules


class Plugin:
    """The installed companion, loaded and called as Hermes does it."""

    def __init__(self, home, installed_for=None):
        if installed_for:
            assert installed_for.run("hermes-companion", "install").returncode == 0
        folder = home / "plugins/hermes-harness"
        name = f"hermes_plugins_{next(_NUMBERS)}"
        spec = importlib.util.spec_from_file_location(
            name, folder / "__init__.py", submodule_search_locations=[str(folder)]
        )
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.hooks = {}
        module.register(SimpleNamespace(register_hook=self.hooks.__setitem__))

    def fire(self, hook, **event):
        assert self.hooks[hook](**event) is None

    def turn(self, hook, session="s", **event):
        """A hook of a turn, with the keywords that all of those have."""
        self.fire(hook, **{"session_id": session, "turn_id": f"{session}:1", "platform": "cli"} | event)

    def approval(self, hook="pre_approval_request", session="s", **event):
        """Approvals have no session id, and in a gateway their session key is a routing key."""
        usual = {
            "turn_id": f"{session}:1",
            "tool_call_id": "c",
            "session_key": "agent:main:dm:42",
            "surface": "cli",
        }
        self.fire(hook, **usual | event)
