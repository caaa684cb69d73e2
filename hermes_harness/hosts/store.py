"""hosts/NAME.json: the last good status of another machine, as `hermes-harness receive` has stored it."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from .. import hooks, safe_io
from ..alerts.findings.items import Finding
from ..base import shapes, values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many
from ..rules import sources
from ..rules.sources import Unjudged
from ..rules.status_object import Host
from . import merge, sanitize

FORMAT_VERSION = 1
MAX_HOSTS = 16
LIMIT = 8 * safe_io.MIB  # a line's text may be six times as long once it is escaped
NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class Delivery(NamedTuple):
    version: int = FORMAT_VERSION
    received_at: float = 0  # of the report
    report: merge.Report | None = None
    fault: str | None = None  # of the last line, if that was refused
    fault_at: float = 0  # to the minute, so that a flood is not written again and again


_REMEDY = "Run `hermes-harness forget` with that host's name. Its next line brings it back."
NAMES = Source[list[str]]("hosts", remedy=_REMEDY, describe=how_many)
SOURCE = Source[Delivery]("hosts", remedy=_REMEDY, describe=lambda _: "has a status")


def path(env: Environment, name: str) -> str:
    return f"{env.hosts}/{name}.json"


def names(env: Environment) -> list[str]:
    stems = [file.removesuffix(".json") for file in safe_io.list_folder(env.hosts) if file.endswith(".json")]
    return [stem for stem in stems if re.fullmatch(NAME, stem)]


def gather(survey: Survey, hidden: Container[str]) -> tuple[list[Host], list[Finding]]:
    """Return the hosts as the status lists them, and their findings."""
    env = survey.env
    listing = survey.read(NAMES, _read_names, env.hosts)
    has_hook = hooks.exists(env, "go-host")
    hosts = []
    findings: list[Finding] = [Unjudged(sources.HOST_LIST)] if listing.problem else []
    for name in listing.value or []:
        stored = survey.read(SOURCE, read, path(env, name), name).value
        if stored is None or stored.report is None:
            findings.append(Unjudged(sources.key("host", name)))
            continue
        host, found = merge.judge(name, stored.report, stored.received_at, env.now, hidden, has_hook=has_hook)
        hosts.append(host)
        findings += found
        findings += merge.happened(host, stored.report, stored.received_at)
    return hosts, findings


def load(path: str) -> Delivery | None:
    """Return what the file holds. Raises SourceError if it is damaged or of a later version."""
    text = safe_io.read_text(path, LIMIT, follow=False)
    return None if text is None else _parse(path, text)


@lru_cache(maxsize=MAX_HOSTS)
def _parse(path: str, text: str) -> Delivery:
    fields = safe_io.parse_json(path, text, dict, finite=True)
    report = values.mapping(fields.get("report"))
    report["unjudged"] = report.get("unjudged") or []  # null if the host's release had none
    delivery = shapes.load_file(Delivery, FORMAT_VERSION, fields, path)
    if delivery.report and values.epoch(delivery.received_at) is None:
        raise SourceError(f"{path} cannot be used: its time of arrival is out of range")
    try:
        checked = delivery.report and sanitize.checked(delivery.report)
    except shapes.ShapeError as error:
        raise SourceError(f"{path} cannot be used: {error}") from None
    return delivery._replace(report=checked, fault=delivery.fault and values.text(delivery.fault))


def read(env: Environment, path: str, name: str) -> Delivery | None:
    """Return what the file holds, as `load` does. A line that was refused is a problem too."""
    delivery = load(path)
    # A link that breaks may cut a line. Its host is then quiet, and no more than that.
    if delivery and delivery.fault and (not delivery.report or merge.is_fresh(delivery.fault_at, env.now)):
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
