"""Gives an item the id under which an earlier release has stored it, for as long as that alert lasts.

So what was hidden stays hidden, no toast is repeated, and a hook hears of an end under the id that it knows.
The patterns and formulas here are those releases', and never change.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..base import redaction, values
from ..base.errors import SourceError
from ..base.vocabulary import DEFAULT
from ..probes import gateway
from ..probes.companion import Turn
from ..probes.cron import errors, jobs
from ..rules import sources
from ..rules.status_object import Item

Stored = dict[str, list[str]]  # the sources of each open alert, by its id

_CREDENTIAL_1_0 = (
    r"(?i)(?<=://)[^/\s@]+(?=@)"
    r"|\b(?:authorization|bearer)\b.*"
    r"|--?(?:api[-_]?key|token|secret|password)\W+\S+"
    r"|(?:key|token)(?!: [a-z]+ )[\"']?\s*[=:]\s*\S+|(?:secret|password)[\"']?\s*[=:]\s*\S+"
    r"|\bsk-[\w*-]+|\d{6,}:[\w-]{20,}"
    r"|[\w:+/-]*(?=[a-z]*\d)[a-z\d]{16}[\w:+/=-]*"
)


def restored(items: list[Item], stored: Stored, folders: dict[str, str], turns: list[Turn]) -> list[Item]:
    """Return the items, each under the id that is stored for it."""
    current = {item.id for item in items}
    unclaimed = {each: keys for each, keys in stored.items() if each not in current}
    raw = _RecordedErrors(folders)
    marked = map(_with_mark, items)
    return [item if item.id in stored else _restored(item, unclaimed, raw, turns) for item in marked]


def _with_mark(item: Item) -> Item:
    """Tie a job's id to its cause. Up to release 1.2, each cause had the id of an error that gives none."""
    return item._replace(sources=[*item.sources, sources.key("item", item.id)]) if item.job_id else item


def _restored(item: Item, unclaimed: Stored, raw: "_RecordedErrors", turns: list[Turn]) -> Item:
    """Return the item under its former id, with a mark among its sources.

    The mark is stored with the alert. From then on it ties the former id to this cause alone, in any time
    zone. Release 1.0 gave one id to causes that differ.
    """
    if not any(each.startswith(f"{item.kind}:") for each in unclaimed):
        return item
    mark = sources.key("item", item.id)
    marks = {mark, sources.key("item", _id_of_1_2(item))}
    marked = [each for each, keys in unclaimed.items() if marks.intersection(keys)]
    unmarked = {each for each, keys in unclaimed.items() if not any(key.startswith("item-") for key in keys)}
    former = next(iter(marked or (each for each in _former_ids(item, raw, turns) if each in unmarked)), None)
    if former is None:
        return item
    del unclaimed[former]
    return item._replace(id=former, sources=list(dict.fromkeys([*item.sources, mark])))


def _id(item: Item, profile: str, *parts: str) -> str:
    return ":".join([item.kind, profile[:64], *map(values.digest, parts)])


def _id_of_1_2(item: Item) -> str:
    """Release 1.2 put the local time into some ids."""
    if item.cause not in ("died", "stalled", "missed"):
        return item.id
    return f"{item.id.rpartition(':')[0]}:{values.digest(f'{item.cause} {item.since}')}"


def _former_ids(item: Item, raw: "_RecordedErrors", turns: list[Turn]) -> Iterator[str]:
    yield _id_of_1_2(item)
    if item.session_id:
        yield from _of_session(item, item.session_id, turns)
        return
    yield item.id.rpartition(":")[0]  # 1.0, for a task or the scheduler: the subject was all
    for name, error_1_1, cause_1_0 in raw.of(item):
        if item.id.startswith(_id(item, item.profile, name)):
            yield _id(item, item.profile, name, f"{item.cause} {redaction.gist(error_1_1)}")
            yield _id(item, item.profile, cause_1_0)


def _of_session(item: Item, session_id: str, turns: list[Turn]) -> Iterator[str]:
    """Release 1.1 named the session as the database does, and gave a request no number."""
    if item.cause == "missed":
        yield _id(item, item.profile, session_id, f"missed {item.since}")
    for turn in turns:
        is_as_old = values.iso(turn.since) == item.since
        if sources.key("companion", turn.file) in item.sources and is_as_old:
            yield _id(item, item.profile, f"{turn.writer}-{turn.since * 1000:.0f}")  # 1.0
        if item.id.startswith(_id(item, turn.profile, turn.session_id)) and turn.is_own():
            yield _id(
                item, item.profile, session_id, f"{item.cause} {turn.writer}-{turn.started_at * 1000:.0f}"
            )
        elif is_as_old:
            yield _id(item, item.profile, session_id, f"{item.cause} {turn.writer}-{turn.since * 1000:.0f}")


class _RecordedErrors:
    """Reads again the errors that those releases made ids from, since they cleaned them differently."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders
        self._read: dict[tuple[str, str], list[tuple[str, str | None, str]]] = {}

    def of(self, item: Item) -> list[tuple[str, str | None, str]]:
        """Return the name, the error of 1.1 and 1.2, and 1.0's cause for each subject of the item's kind."""
        if (item.kind, item.profile) not in self._read:
            found = self._read[item.kind, item.profile] = []
            with suppress(SourceError):
                found += self._subjects(item)
        return self._read[item.kind, item.profile]

    def _subjects(self, item: Item) -> Iterator[tuple[str, str | None, str]]:
        home = self._folders[item.profile]
        if item.kind == "cron":
            for job in jobs.read_entries(f"{home}/cron/jobs.json") or []:
                name, error = values.text(job.get("id")), _uncoloured(jobs.recorded_error(job))
                cause = f"{name} {jobs.failure_of(job)} {_gist_1_0(_job_error_1_0(error))}"
                line = redaction.without_labelled_secrets(error)
                yield name, errors.of_first_line(line, job.get("prompt")), cause
        elif item.kind == "gateway":
            state = gateway.read_fields(f"{home}/gateway_state.json") or {}
            error = _uncoloured(state.get("exit_reason"))
            died_at = values.iso(values.epoch(state.get("updated_at")))
            episode = died_at if item.cause == "died" else _gist_1_0(_error_1_0(error))
            yield "gateway", redaction.without_labelled_secrets(error), f"{item.cause} {episode}"
        elif item.kind == "platform":
            for folder in (home, self._folders[DEFAULT]):
                state = gateway.read_fields(f"{folder}/gateway_state.json") or {}
                for key, entry in values.mapping(state.get("platforms")).items():
                    name, fields = values.text(key).removeprefix(f"{item.profile}:"), values.mapping(entry)
                    error = _uncoloured(fields.get("error_message") or fields.get("error_code"))
                    yield (
                        name,
                        redaction.without_labelled_secrets(error),
                        f"{name} {_gist_1_0(_error_1_0(error))}",
                    )


def _uncoloured(recorded: object) -> str:
    """Return an error as both releases saw it: of a colour code, they took out only the first character."""
    return re.sub(r"[\x1b\x90-\x9f]", " ", recorded) if isinstance(recorded, str) else ""


def _job_error_1_0(recorded: str) -> str:
    error = _error_1_0(recorded)
    if not error.startswith("RuntimeError:"):
        return error
    status = re.search(r"(?:HTTP|Error code:) ([45]\d\d)\b", error)
    return f"The model's provider answered HTTP {status[1]}" if status else "The agent did not finish"


def _error_1_0(recorded: str) -> str:
    lines = recorded.strip()[:400].splitlines()
    return values.text(re.sub(_CREDENTIAL_1_0, "[hidden]", lines[0])) if lines else ""


def _gist_1_0(error: str) -> str:
    return re.sub(r"\w*\d\w*", "", error)
