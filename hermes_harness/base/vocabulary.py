"""The words that the layers share. A test holds each closed set to its enum in the schema."""

from typing import Literal, NamedTuple

State = Literal["missing", "waiting", "working", "trouble", "ready"]
HostState = Literal[State, "unknown"]
Origin = Literal["live", "record", "none"]
Presence = Literal["absent", "installed", "enabled"]
UnitState = Literal["active", "stopped", "not-installed", "unknown"]
Fault = Literal["start-failed", "died", "unit-failed"]
Activity = Literal["waiting", "working", "idle", "closed", "unknown"]
TurnState = Literal["working", "approval", "question", "finished", "interrupted", "failed"]
Failure = Literal["run", "delivery"]
# These two are in order, the most pressing first.
Health = Literal["failed", "overdue", "ok", "paused"]
Kind = Literal["approval", "question", "turn", "gateway", "platform", "cron", "kanban"]

WAITING: tuple[TurnState, ...] = ("approval", "question")
BUSY: tuple[TurnState, ...] = (*WAITING, "working")
OPEN: tuple[Activity, ...] = ("waiting", "working", "idle")

DEFAULT = "default"  # the profile whose home is the root
PLUGIN = "hermes-harness"  # the companion's name in Hermes
NO_COMPANION_ID = "companion:absent"  # of the note that offers to install it
NOT_ENABLED_ID = "companion:not-enabled"  # of the note that offers to enable it
PHONE_OFFER_ID = "phone:offer"
TEST_SESSION = "hermes-harness-test"  # in which `hermes-harness test` asks for an approval
API = "api_server"  # the source of a request to the gateway's API
TERMINALS = ("cli", "tui")
GLYPH = "\U000f06d3"  # nf-md-feather


class Holder(NamedTuple):
    """The process that has a session open, and where the user meets it: cli, tui, telegram..."""

    pid: int | None  # None if it cannot be seen from here
    surface: str | None
