"""Reads hosts/NAME.json, in which `hermes-harness receive` keeps another machine's last good status.

It lies above the probes because it holds the rules' records.
"""

import re

from .. import safe_io
from ..base import formats
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from ..base.tuples import NamedTuple
from ..rules.hosts.merge import Report, is_fresh

FORMAT_VERSION = 1
MAX_HOSTS = 16
LIMIT = 8 * safe_io.MIB  # a line's text may be six times as long once it is escaped
NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class Delivery(NamedTuple):
    version: int = FORMAT_VERSION
    received_at: float = 0  # of the report
    report: Report | None = None
    fault: str | None = None  # of the last line, if that was refused
    fault_at: float = 0  # to the minute, so that a flood is not written again and again

    def is_faulty(self, now: float) -> bool:
        """A link that breaks may cut a line. Its host is then quiet, and no more than that."""
        return self.fault is not None and (self.report is None or is_fresh(self.fault_at, now))


_REMEDY = "Run `hermes-harness forget` with that host's name. Its next line brings it back."
NAMES = Source[list[str]]("hosts", remedy=_REMEDY, describe=how_many)
SOURCE = Source[Delivery]("hosts", remedy=_REMEDY, describe=lambda _: "has a status")


def path(env: Environment, name: str) -> str:
    return f"{env.hosts}/{name}.json"


def names(env: Environment) -> list[str]:
    stems = [file.removesuffix(".json") for file in safe_io.list_folder(env.hosts) if file.endswith(".json")]
    return [stem for stem in stems if re.fullmatch(NAME, stem)]


def gather(survey: Survey) -> dict[str, Delivery]:
    listed = survey.read(NAMES, _read_names, survey.env.hosts).value or []
    deliveries = {name: survey.read(SOURCE, read, path(survey.env, name), name).value for name in listed}
    return {name: delivery for name, delivery in deliveries.items() if delivery}


def read(env: Environment, path: str, name: str) -> Delivery | None:
    fields = safe_io.read_json(path, LIMIT, dict, follow=False, finite=True)
    delivery = formats.load(Delivery, FORMAT_VERSION, fields, path)
    if delivery and delivery.is_faulty(env.now):
        hint = "Check that the far end runs `hermes-status --watch --repeat`, and prints nothing else."
        raise SourceError(f"{name} sent {delivery.fault}", hint=hint, salvaged=delivery)
    return delivery


def _read_names(env: Environment, folder: str) -> list[str] | None:
    found = names(env)
    if len(found) > MAX_HOSTS:
        raise SourceError(
            f"{folder} holds more than the limit of {MAX_HOSTS} hosts", salvaged=found[:MAX_HOSTS]
        )
    return found or None
