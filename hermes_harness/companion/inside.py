"""Looks inside the Hermes process for what no hook reports. It changes nothing there.

These names are Hermes's own business. Where one is missing, as in a plugin host, the fact is not known.
"""

import gc
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from opcode import opname
from operator import methodcaller
from types import FrameType
from typing import Any

LOCAL_SURFACES = ("cli", "tui", "desktop")


def is_in_agent() -> bool:
    """Return whether Hermes's tools run in this process. With `plugins.isolation: host` they do not."""
    return "model_tools" in sys.modules


def terminal(manager: object) -> dict[str, Any] | None:
    """Return the session that the classic CLI shows. It changes with no hook on `/resume` and `/branch`."""
    session = getattr(getattr(manager, "_cli_ref", None), "session_id", None)
    if not isinstance(session, str):
        return None
    is_local = os.environ.get("TERMINAL_ENV", "local") == "local"
    folder = os.environ.get("TERMINAL_CWD", "") if is_local else ""  # where its tools work
    return {"session": session, "yolo": approvals_are_off(session, "cli"), "folder": folder}


def open_sessions() -> dict[str, dict[str, Any]] | None:
    """Return the sessions that the back end of the TUI or of Desktop has open. Not all fire a hook."""
    table = getattr(sys.modules.get("tui_gateway.server"), "_sessions", None)
    if not isinstance(table, dict):
        return None
    found = {}
    for record in list(table.values()):
        if not isinstance(record, dict) or record.get("_finalized"):
            continue
        session = getattr(record.get("agent"), "session_id", None) or record.get("session_key")
        platform = str(record.get("source") or "tui")
        # Desktop stores a folder that the user chose. Any other is only where it was started.
        folder = str(record.get("cwd") or "") if platform == "tui" else ""
        since = record.get("created_at")
        found[str(session)] = {
            "platform": platform,
            "since": since if isinstance(since, float) else None,
            "folder": folder,
        }
    return found


def approval_key() -> str:
    """Return the key by which Hermes keeps the approvals of the turn that fires a hook, or ""."""
    module = sys.modules.get("tools.approval_context") or sys.modules.get("tools.approval")
    variable = getattr(module, "_approval_session_key", None)
    return str(variable.get("")) if isinstance(variable, ContextVar) else ""


def approvals_are_off(session: str, platform: str, key: str = "") -> bool | None:
    """Return whether `--yolo` or `/yolo` has turned approvals off; None if that cannot be told."""
    if os.environ.get("HERMES_YOLO_MODE", "").lower() in ("1", "true", "yes", "on"):
        return True
    # Outside a gateway, the key is the session's id.
    key = key or (session if platform in LOCAL_SURFACES else "")
    ask = getattr(sys.modules.get("tools.approval"), "is_session_yolo_enabled", None)
    return bool(ask(key)) if ask and key else None


def background_processes() -> dict[str, str]:
    """Return the session key of each command that runs in the background, by Hermes's id for the command."""
    registry = getattr(sys.modules.get("tools.process_registry"), "process_registry", None)
    running = dict(getattr(registry, "_running", {}))
    return {name: str(getattr(each, "session_key", "")) for name, each in running.items()}


def conversation_frame(turn_id: str) -> FrameType | None:
    """Return the call that lasts as long as the turn.

    Hermes 0.19 runs a hook within it. 0.20 and 0.21 do so on another thread, and take no lease for a
    session's first turn. From 0.22 on this is None: a lease and the database tell how each turn has ended.
    """
    frames = [frame for frame in outwards(sys._getframe()) if _is_conversation(frame)]
    known_hooks = getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", None)
    if not frames and known_hooks and "on_human_input_request" not in known_hooks:
        everywhere = (frame for innermost in innermost_frames() for frame in outwards(innermost))
        frames = [frame for frame in everywhere if _is_conversation(frame) and _turn_id(frame) == turn_id]
    return frames[0] if frames and not has_returned(frames[0]) else None


def turn_result() -> dict[str, Any]:
    """Return the result of the turn whose last hook runs on this thread, as in Hermes 0.19; else {}."""
    for frame in outwards(sys._getframe()):
        if frame.f_code.co_name == "finalize_turn" and isinstance(result := local(frame, "result"), dict):
            return result
    return {}


def has_given_up(conversation: FrameType) -> bool:
    """Return whether a call that is over has asked a model, and has returned without being interrupted.

    With no hook, that is a failure. Ctrl+C may raise instead, and a turn that Codex runs asks no model here.
    """
    code = conversation.f_code
    if "_interrupt_text" not in code.co_varnames or local(conversation, "_interrupt_text"):
        return False
    has_raised = not opname[code.co_code[conversation.f_lasti]].startswith("RETURN")
    return bool(local(conversation, "api_call_count")) and not has_raised


def weak_agent(conversation: FrameType | None) -> Callable[[], object]:
    """Return a weak reference to the agent whose hook is running. Hermes 0.22 has it in the context."""
    ask = getattr(sys.modules.get("agent.subagent_lifecycle"), "get_active_subagent_parent", lambda: None)
    try:
        return weakref.ref(local(conversation, "agent") if conversation else ask())
    except TypeError:
        return lambda: None


def streamed_at(agent: object) -> float:
    """Return when a piece of a reply came, if that is the agent's last activity; else 0.

    The time alone would not do, since a heartbeat moves it during a hang too.
    """
    at = getattr(agent, "_last_activity_ts", None)
    is_streaming = getattr(agent, "_last_activity_desc", None) == "receiving stream response"
    return at if is_streaming and isinstance(at, float) else 0


def innermost_frames() -> list[FrameType]:
    """Return the call that each thread is in.

    Before Python 3.12, a collection of garbage within `sys._current_frames` can freeze the process for good
    (python/cpython#106883). So the collector is paused. The three calls run from one `map`, in which no other
    thread gets a turn, so that Hermes never finds the collector off and nobody turns it on too soon.
    """
    if sys.version_info >= (3, 12):
        return list(sys._current_frames().values())
    restore = gc.enable if gc.isenabled() else gc.disable
    try:
        _, frames, _ = map(methodcaller("__call__"), (gc.disable, sys._current_frames, restore))
    except BaseException:  # as from an audit hook
        restore()
        raise
    return list(frames.values())


def local(frame: FrameType, name: str) -> object:
    """Return a variable of a call, or None.

    Before Python 3.13, `f_locals` leaves a copy of all variables in the frame. So only a call that has the
    variable is asked.
    """
    code = frame.f_code
    has_it = name in code.co_varnames or name in code.co_cellvars or name in code.co_freevars
    return frame.f_locals.get(name) if has_it else None


def has_returned(frame: FrameType) -> bool:
    # CPython hands a frame to the garbage collector when its call is over. Asking changes nothing.
    return gc.is_tracked(frame)


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield a call, and then its callers."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_conversation(frame: FrameType) -> bool:
    return frame.f_code.co_name == "run_conversation"


def _turn_id(conversation: FrameType) -> object:
    return getattr(local(conversation, "agent"), "_current_turn_id", None)
