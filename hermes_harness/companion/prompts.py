"""Finds the prompts that fire no hook, by the function in which Hermes waits for the answer.

Where that function cannot be seen, a tool that is normally instant and stays open is taken to be asking.
"""

from types import FrameType
from typing import NamedTuple

from . import inside
from .inside import LOCAL_SURFACES, local, outwards


class Prompt(NamedTuple):
    kind: str  # approval, question or password
    reason: str | None  # our label for it
    functions: tuple[str, ...]  # Hermes waits in one of these
    tools: tuple[str, ...] = ("",)  # while a tool is open whose name begins so
    guessed_on: tuple[str, ...] = ()  # the platforms on which that open tool is reason enough to guess


PROMPTS = (
    Prompt("password", "skill secret", ("prompt_for_secret", "secret_cb"), ("skill_view",), LOCAL_SURFACES),
    Prompt("password", "sudo", ("_prompt_for_sudo_password",)),
    Prompt("password", "vault unlock", ("_vault_unlock_callback",)),
    Prompt("password", "vault login", ("_vault_save_login_callback", "_vault_code_callback")),
    Prompt("password", "vault", ("_ask",), ("browser_vault",), LOCAL_SURFACES),
    Prompt("password", "connection", (), ("manage_connections",), LOCAL_SURFACES),
    Prompt("approval", "file edit", ("_requester",), ("write_file", "patch"), ("acp",)),
    Prompt("approval", "memory write", ("_prompt_inline_memory_approval",), ("memory",), ("cli",)),
    Prompt("approval", "mcp_elicitation", ("request_elicitation_consent",), ("mcp",)),
    Prompt("approval", None, ("prompt_dangerous_approval", "_approval_callback")),
    # Its tool's hooks report a set of questions. On a chat platform, each of them has its own time.
    Prompt("question", None, ("_ask_clarify_question",), ("clarify",)),
)
_BY_FUNCTION = {function: prompt for prompt in PROMPTS for function in prompt.functions}


class Sighting(NamedTuple):
    """A thread that is inside a prompt's function."""

    prompt: Prompt
    frame: FrameType

    def session(self) -> str | None:
        """Return the id of the session that the thread works for, if one of its calls names it."""
        for frame in outwards(self.frame):
            session = local(frame, "session_id") or getattr(local(frame, "agent"), "session_id", None)
            if isinstance(session, str):
                return session
        return None


def sightings() -> list[Sighting]:
    """Return the prompts that wait now. Where one prompt's function calls another's, the outer one counts."""
    found = []
    for innermost in inside.innermost_frames():
        asking = [frame for frame in outwards(innermost) if frame.f_code.co_name in _BY_FUNCTION]
        if asking:
            found.append(Sighting(_BY_FUNCTION[asking[-1].f_code.co_name], asking[-1]))
    return found


def guess(tool: str, platform: str) -> Prompt | None:
    """Return the prompt that this tool is taken to show if it stays open."""
    for prompt in PROMPTS:
        can_be_seen = bool(prompt.functions) and inside.is_in_agent()
        if platform in prompt.guessed_on and tool.startswith(prompt.tools) and not can_be_seen:
            return prompt
    return None
