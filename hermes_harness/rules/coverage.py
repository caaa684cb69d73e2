"""Counts the running Hermes processes, and those of them that the companion watches."""

from typing import NamedTuple

from ..probes.companion import Recorded
from ..probes.home import Home


class Coverage(NamedTuple):
    open: int
    watched: int

    def is_complete(self) -> bool:
        return self.watched >= self.open


class Running(NamedTuple):
    """A Hermes process."""

    pid: int | None  # None if it cannot be seen from here
    watched: bool
    started_at: float = 0  # 0 if that is not known
    is_gateway: bool = False
    is_outdated: bool = False  # its companion is

    def needs_restart(self) -> bool:
        return self.is_outdated or not self.watched


def running(homes: list[Home], agents: dict[int, float], recorded: Recorded) -> list[Running]:
    """Return each process once, however many sources know it. `agents` has start times by pid.

    A command such as `hermes cron list` loads the companion too, so a report alone does not count.
    """
    in_use = {turn.file for turn in recorded.turns}
    reporters = [each for each in recorded.reporters if each.session_id or each.file in in_use]
    watched = {reporter.pid for reporter in recorded.reporters}
    outdated = {reporter.pid for reporter in recorded.reporters if reporter.is_outdated}
    pids = {reporter.pid for reporter in reporters} | agents.keys()
    gateways = {}
    for home in homes:
        pids |= {opening.holder.pid for opening in home.openings.values()}
        pids |= {holder.pid for holder in home.state_db.working.values()} if home.state_db else set()
        live, state = home.gateway.live, home.gateway.state
        # One that is still starting has not yet loaded its plugins.
        if live and not (state and (state.pid != live.own_pid or state.phase == "starting")):
            gateways[live.pid] = live.started_at
    started_at = agents | gateways
    seen = [
        Running(
            pid,
            pid in watched,
            started_at.get(pid, 0),
            is_gateway=pid in gateways,
            is_outdated=pid in outdated,
        )
        for pid in sorted(filter(None, pids | gateways.keys()))
    ]
    return seen + [Running(None, watched=True) for reporter in reporters if reporter.pid is None]


def count(processes: list[Running]) -> Coverage:
    return Coverage(open=len(processes), watched=sum(each.watched for each in processes))
