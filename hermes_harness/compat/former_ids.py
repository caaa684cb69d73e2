"""Keeps release 1.0's id for an item that its widget hid or notified, while the cause stays the same.

Its ids told fewer causes apart. That widget also forgets an id that it does not see, and it runs over this
code after an update until the shell restarts. The patterns and causes here are that release's, and never
change.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from .. import cache
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.tuples import NamedTuple
from ..base.vocabulary import DEFAULT
from ..probes import gateway
from ..probes.companion import Turn
from ..probes.cron import jobs
from ..rules.alerts.items import Item, Subject

_CREDENTIAL = (
    r"(?i)(?<=://)[^/\s@]+(?=@)"
    r"|\b(?:authorization|bearer)\b.*"
    r"|--?(?:api[-_]?key|token|secret|password)\W+\S+"
    r"|(?:key|token)(?!: [a-z]+ )[\"']?\s*[=:]\s*\S+|(?:secret|password)[\"']?\s*[=:]\s*\S+"
    r"|\bsk-[\w*-]+|\d{6,}:[\w-]{20,}"
    r"|[\w:+/-]*(?=[a-z]*\d)[a-z\d]{16}[\w:+/=-]*"
)


class FirstIds(NamedTuple):
    ids: dict[str, str]  # each former id, and the one that its item had when it was first seen


def restored(
    env: Environment, items: list[Item], known: set[str], folders: dict[str, str], turns: list[Turn]
) -> list[Item]:
    entry = cache.Entry(env, FirstIds)
    stored = entry.get() or FirstIds({})
    first_ids = dict(stored.ids)
    unclaimed = {former.rpartition(":")[0] for former in known - first_ids.keys()}
    for item in items:
        if f"{item.kind}:{item.profile}" in unclaimed:
            with suppress(SourceError):
                for former in known.intersection(_former_ids(item, folders, turns)):
                    first_ids.setdefault(former, item.id)
    if first_ids != stored.ids:
        entry.put(FirstIds(first_ids))
    former_of = {current: former for former, current in first_ids.items() if former in known}
    return [item._replace(id=former_of.get(item.id, item.id)) for item in items]


def _former_ids(item: Item, folders: dict[str, str], turns: list[Turn]) -> Iterator[str]:
    yield item.id.rpartition(":")[0]  # for a task or the scheduler, the subject was all
    for name, cause in _former_causes(item, folders, turns):
        if item.id.startswith(Subject(item.kind, item.profile, name).id()):
            yield Subject(item.kind, item.profile, cause).id()


def _former_causes(item: Item, folders: dict[str, str], turns: list[Turn]) -> Iterator[tuple[str, str]]:
    """Of all items of this kind and profile: the subject's name, and what the id was made from."""
    home = folders[item.profile]
    if item.session_id:
        for turn in turns:
            if turn.session_id == item.session_id:
                yield item.session_id, f"{turn.writer}-{turn.since * 1000:.0f}"
    elif item.kind == "cron":
        for job in jobs.read_entries(f"{home}/cron/jobs.json") or []:
            name = values.text(job.get("id"))
            yield name, f"{name} {jobs.failure_of(job)} {_gist(_job_error(jobs.recorded_error(job)))}"
    elif item.kind == "gateway":
        state = gateway.read_fields(f"{home}/gateway_state.json") or {}
        died_at = values.iso(values.epoch(state.get("updated_at")))
        yield (
            "gateway",
            f"{item.cause} {died_at if item.cause == 'died' else _gist(_error(state.get('exit_reason')))}",
        )
    elif item.kind == "platform":
        for folder in (home, folders[DEFAULT]):
            state = gateway.read_fields(f"{folder}/gateway_state.json") or {}
            for key, entry in values.mapping(state.get("platforms")).items():
                name = values.text(key).removeprefix(f"{item.profile}:")
                fields = values.mapping(entry)
                yield name, f"{name} {_gist(_error(fields.get('error_message') or fields.get('error_code')))}"


def _job_error(recorded: object) -> str:
    error = _error(recorded)
    if not error.startswith("RuntimeError:"):
        return error
    status = re.search(r"(?:HTTP|Error code:) ([45]\d\d)\b", error)
    return f"The model's provider answered HTTP {status[1]}" if status else "The agent did not finish"


def _error(recorded: object) -> str:
    if not isinstance(recorded, str) or not recorded.strip():
        return ""
    return values.text(re.sub(_CREDENTIAL, "[hidden]", recorded.strip()[:400].splitlines()[0]))


def _gist(error: str) -> str:
    return re.sub(r"\w*\d\w*", "", error)
