"""Reads Omarchy's provider record, a JSON file that other programs write and the status object extends."""

from typing import Any, NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey
from .nodes import Nodes


class Record(NamedTuple):
    fields: dict[str, Any]
    model: str = ""
    session_id: str = ""
    session_title: str = ""
    nodes: Nodes | None = None
    updated_at: float | None = None


SOURCE = Source[Record](
    "record",
    remedy="Another program writes this file. Delete it, or let that program write it again.",
    describe=lambda record: f"{len(record.fields)} fields",
)


def gather(survey: Survey) -> Record:
    path = f"{survey.env.xdg('XDG_STATE_HOME', '.local/state')}/omarchy/agents/usage/hermes.json"
    return survey.read(SOURCE, read, path).value or Record({})


def read(_env: Environment, path: str) -> Record | None:
    fields = safe_io.read_json(path, safe_io.MIB, dict, follow=False, finite=True)
    if fields is None:
        return None
    nodes, invalid_nodes = _nodes(fields)
    record = Record(
        fields=fields,
        model=values.text(fields.get("activeModel")),
        session_id=values.text(fields.get("currentSessionId")),
        session_title=values.text(fields.get("currentSessionTitle")),
        nodes=nodes,
        updated_at=values.epoch(fields.get("updatedAt")) or values.epoch(safe_io.modified_at(path)),
    )
    texts = ("activeModel", "currentSessionId", "currentSessionTitle")
    invalid = [name for name in texts if not isinstance(fields.get(name), str | None)] + invalid_nodes
    if invalid:
        raise SourceError(f"{path} has the wrong type or value in {', '.join(invalid)}", salvaged=record)
    return record


def _nodes(fields: dict[str, Any]) -> tuple[Nodes | None, list[str]]:
    """Return the record's nodes, and the names of the invalid fields that were left out."""
    entries = {
        alias: entry
        for alias, entry in values.mapping(fields.get("nodes")).items()
        if isinstance(values.mapping(entry).get("online"), bool)
    }
    counted = Nodes.counted(entries)
    online = values.count(fields.get("nodesOnline"))
    total = values.count(fields.get("nodesTotal"))
    nodes = Nodes(
        entries=entries,
        online=counted.online if online is None else online,
        total=counted.total if total is None else total,
    )
    adds_up = nodes.online <= nodes.total
    if not adds_up:
        nodes = counted
    valid = {
        "nodes": fields.get("nodes") == entries,
        "nodesOnline": online is not None and adds_up,
        "nodesTotal": total is not None,
    }
    invalid = [name for name, good in valid.items() if not good and fields.get(name) is not None]
    return (nodes if entries or nodes.total else None), invalid
