"""Reads Omarchy's provider record, which other programs write and the status object starts from."""

from typing import Any, NamedTuple

from . import safe_io, values
from .environment import Environment
from .errors import SourceError
from .probes.nodes import Nodes
from .survey import Source

SOURCE = Source("record", "Another program writes this file. Delete it, or let that program write it again.")


class Record(NamedTuple):
    fields: dict[str, Any]
    model: str = ""
    session_id: str = ""
    session_title: str = ""
    nodes: Nodes | None = None
    updated_at: float | None = None


def path(env: Environment) -> str:
    return f"{env.folder('XDG_STATE_HOME', '.local/state')}/omarchy/agents/usage/hermes.json"


def read(_env: Environment, path: str) -> Record | None:
    fields = safe_io.read_json(path, safe_io.MIB, dict, follow=False)
    if fields is None:
        return None
    names = ("activeModel", "currentSessionId", "currentSessionTitle")
    invalid = [name for name in names if not isinstance(fields.get(name), str | None)]
    nodes, invalid_nodes = _nodes(fields)
    model, session_id, session_title = (values.text(fields.get(name)) for name in names)
    updated_at = values.epoch(fields.get("updatedAt")) or values.epoch(safe_io.modified_at(path))
    record = Record(fields, model, session_id, session_title, nodes, updated_at)
    if invalid := invalid + invalid_nodes:
        raise SourceError(f"{path} has the wrong type or value in {', '.join(invalid)}", salvaged=record)
    return record


def _nodes(fields: dict[str, Any]) -> tuple[Nodes | None, list[str]]:
    """The record's nodes, and the names of the fields that had to be left out."""
    entries = {
        alias: entry
        for alias, entry in values.mapping(fields.get("nodes")).items()
        if isinstance(values.mapping(entry).get("online"), bool)
    }
    counted = Nodes.counted(entries)
    online, total = values.count(fields.get("nodesOnline")), values.count(fields.get("nodesTotal"))
    nodes = Nodes(
        entries, counted.online if online is None else online, counted.total if total is None else total
    )
    if nodes.online > nodes.total:
        nodes, online = counted, None
    valid = {"nodes": fields.get("nodes") == entries, "nodesOnline": online is not None}
    valid["nodesTotal"] = total is not None
    invalid = [name for name, good in valid.items() if not good and fields.get(name) is not None]
    return (nodes if entries or nodes.total else None), invalid
