"""The status without the user's words and money, for every view.

It fails closed: a text or an amount that neither table names is dropped, and a test refuses a schema that has
one. Counts and switches are public.
"""

from typing import Any, cast

from ..base import shapes
from .status_object import Status

PUBLIC = {
    "Status": "version gateway_state active_model current_session_id",
    "Harness": "generated_at state nodes_source model_source session_source record_updated_at profile"
    " own_bell observed_at root unjudged",
    "Host": "name received_at state version",
    "Problem": "source hint profile",
    "Bell": "path installed_at",
    "Profile": "name model provider companion",
    "Gateway": "unit_state served_by fault fault_at cause",
    "Platform": "name state",
    "Session": "id profile source model last_active_at ended_at activity surface",
    "LastTurn": "state since id cause reason tool deadline",
    "Missed": "kind at reason",
    "Setup": "id title detail",
    "Day": "date",
    "ModelUsage": "model",
    "ProfileUsage": "name",
    "Job": "id profile health next_run_at failure",
    "Item": "id kind profile title session_id cause since deadline reason job_id host action sources",
}

_NO_COST: dict[str, object] = {"cost_usd": None, "cost_partial": False}
# What stands in for each private field that has a value.
PRIVATE: dict[str, dict[str, object]] = {
    "Status": {"current_session_title": "Hidden"},
    "Problem": {"message": "A source could not be read"},
    "Gateway": {"exit_reason": None},
    "Platform": {"error": None},
    "Session": {"title": "Session", "cwd": None},
    "Day": _NO_COST,
    "ModelUsage": _NO_COST,
    "ProfileUsage": _NO_COST,
    "Month": _NO_COST | {"budget_usd": None},
    "Job": {"name": "Job", "error": None},
    "Item": {"detail": ""},
}


def mask(status: Status) -> Status:
    masked = cast(Status, _masked(status))
    hosts = [host._replace(private=True) for host in masked.harness.hosts]
    return masked._replace(
        foreign={},
        nodes={alias: {"online": node["online"]} for alias, node in status.nodes.items()},
        harness=masked.harness._replace(private=True, hosts=hosts),
    )


def _masked(value: Any) -> Any:
    if isinstance(value, list):
        return [_masked(item) for item in value]
    if shapes.is_record(value):
        return type(value)(*(_field(value, name) for name in value._fields))
    return value if isinstance(value, int) else None


def _field(record: Any, name: str) -> object:
    kind = type(record).__name__
    value = getattr(record, name)
    if name in PRIVATE.get(kind, {}):
        return value if value in (None, "") else PRIVATE[kind][name]
    return value if name in PUBLIC.get(kind, "").split() else _masked(value)
