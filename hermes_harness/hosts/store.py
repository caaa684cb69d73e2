"""hosts/NAME.json: the last good status of another machine, as `hermes-harness receive` has stored it."""

import re
from functools import lru_cache
from typing import NamedTuple

from .. import safe_io
from ..base import shapes, values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from . import sanitize
from .merge import Report, is_fresh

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
        """Return whether the refused line is still worth a problem."""
        # A link that breaks may cut a line. Its host is then quiet, and no more than that.
        return self.fault is not None and (self.report is None or is_fresh(self.fault_at, now))


class Received(NamedTuple):
    deliveries: dict[str, Delivery]  # by host
    list_is_read: bool
    unread: list[str]  # the hosts whose files cannot be used


_REMEDY = "Run `hermes-harness forget` with that host's name. Its next line brings it back."
NAMES = Source[list[str]]("hosts", remedy=_REMEDY, describe=how_many)
SOURCE = Source[Delivery]("hosts", remedy=_REMEDY, describe=lambda _: "has a status")


def path(env: Environment, name: str) -> str:
    return f"{env.hosts}/{name}.json"


def names(env: Environment) -> list[str]:
    stems = [file.removesuffix(".json") for file in safe_io.list_folder(env.hosts) if file.endswith(".json")]
    return [stem for stem in stems if re.fullmatch(NAME, stem)]


def gather(survey: Survey) -> Received:
    listing = survey.read(NAMES, _read_names, survey.env.hosts)
    found = {
        name: survey.read(SOURCE, read, path(survey.env, name), name).value for name in listing.value or []
    }
    return Received(
        deliveries={name: delivery for name, delivery in found.items() if delivery},
        list_is_read=listing.problem is None,
        unread=[name for name, delivery in found.items() if not (delivery and delivery.report)],
    )


def load(path: str) -> Delivery | None:
    """Return what the file holds. Raises SourceError if it is damaged or of a later version."""
    text = safe_io.read_text(path, LIMIT, follow=False)
    return None if text is None else _parse(path, text)


@lru_cache(maxsize=MAX_HOSTS)
def _parse(path: str, text: str) -> Delivery:
    fields = safe_io.parse_json(path, text, dict, finite=True)
    report = values.mapping(fields.get("report"))
    report["unjudged"] = report.get("unjudged") or []  # null if the host's release had none
    try:
        return _checked(shapes.load_file(Delivery, FORMAT_VERSION, fields, path))
    except shapes.ShapeError as error:
        raise SourceError(f"{path} cannot be used: {error}") from None


def read(env: Environment, path: str, name: str) -> Delivery | None:
    """Return what the file holds, as `load` does. A line that was refused is a problem too."""
    delivery = load(path)
    if delivery and delivery.is_faulty(env.now):
        hint = "Check that the far end runs `hermes-status --watch --repeat`, and prints nothing else."
        raise SourceError(f"{name} sent {delivery.fault}", hint=hint, salvaged=delivery)
    return delivery


def leftovers(env: Environment, name: str) -> list[str]:
    """Return the paths of the temporary files that a killed receiver has left of a host."""
    files = safe_io.list_folder(env.hosts)
    return [
        f"{env.hosts}/{file}" for file in files if re.fullmatch(rf"{re.escape(name)}\.json\.\w+\.tmp", file)
    ]


def _checked(delivery: Delivery) -> Delivery:
    if delivery.report and values.epoch(delivery.received_at) is None:
        raise shapes.ShapeError("its time of arrival is out of range")
    report = delivery.report and sanitize.checked(delivery.report)
    return delivery._replace(report=report, fault=delivery.fault and values.text(delivery.fault))


def _read_names(env: Environment, folder: str) -> list[str] | None:
    found = names(env)
    if len(found) > MAX_HOSTS:
        raise SourceError(
            f"{folder} holds more than the limit of {MAX_HOSTS} hosts", salvaged=found[:MAX_HOSTS]
        )
    return found or None
