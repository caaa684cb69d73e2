"""Chooses where `hermes-harness go` leads when it is given no target: each call goes on to the next."""

from ..alerts import ledger
from ..base import values
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.survey import Survey
from ..base.vocabulary import WAITING
from ..rules.status_object import Harness, Item, News

# For how long a target is skipped after a visit. A wait that is still open soon comes first again.
WAIT_SECONDS = 60
OTHER_SECONDS = 600


def by_id(harness: Harness, wanted: str) -> Item | News:
    targets: list[Item | News] = [*harness.all_items(), *harness.news]
    for target in targets:
        if target.id == wanted:
            return target
    raise ActError("that item is over; `hermes-status --format text` shows what needs you now")


def first_wait(harness: Harness) -> Item | None:
    """Return the wait that expires first, even if it is hidden."""
    return next(iter(_waits(harness.all_items())), None)


def advance(env: Environment, harness: Harness, profile: str | None, host: str | None) -> Item | News | None:
    """Return the next wait, item or unread news. After the last, return None and start over.

    A profile that is named without a host is this machine's.
    """
    items = [item for item in harness.all_items() if not item.hidden]
    waits = _waits(items)
    targets: list[Item | News] = [*waits, *(item for item in items if item.kind not in WAITING)]
    targets += reversed(harness.unread_news())
    if profile or host:
        targets = [each for each in targets if each.host == host and profile in (None, each.profile)]
    stored = ledger.STORE.read(Survey(env)).skip_until
    skipped = {each: until for each, until in stored.items() if 0 < until - env.now <= OTHER_SECONDS + 1}
    if len(targets) == 1 and targets[0] in waits and skipped.keys() <= {targets[0].id}:
        return targets[0]  # there is no round to make, and no better Hermes to open
    target = next((each for each in targets if each.id not in skipped), None)
    seconds = WAIT_SECONDS if target in waits else OTHER_SECONDS
    skip_until = skipped | {target.id: env.now + seconds} if target else {}
    ledger.STORE.edit(env, lambda before: before._replace(skip_until=skip_until))
    return target


def _waits(items: list[Item]) -> list[Item]:
    waits = [item for item in items if item.kind in WAITING]
    return sorted(waits, key=lambda item: values.epoch(item.deadline) or float("inf"))
