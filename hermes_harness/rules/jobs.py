"""Lists a profile's scheduled jobs."""

from typing import get_args

from ..base import values
from ..base.vocabulary import Health
from ..money.amounts import Cost
from ..probes.cron.jobs import Job
from ..probes.home import Home
from .gateways import Gateway


def listed(home: Home, gateway: Gateway, costs: dict[tuple[str, str], Cost] | None = None) -> list[Job]:
    """Return the jobs, the unhealthy first and then the next to run. `costs` are by profile and job."""
    has_gateway = None if gateway.starting else gateway.running
    if home.schedule.is_ticking():  # perhaps by other means than a gateway
        has_gateway = True
    jobs = [stored.job._replace(has_gateway=has_gateway) for stored in home.schedule.jobs]
    if costs is not None:
        jobs = [_with_cost(job, costs.get((home.name, job.id), Cost())) for job in jobs]
    return sorted(jobs, key=_order)


def _with_cost(job: Job, cost: Cost) -> Job:
    return job._replace(month_cost_usd=cost.usd, month_cost_partial=cost.partial)


def _order(job: Job) -> tuple[int, float]:
    return get_args(Health).index(job.health), values.epoch(job.next_run_at) or float("inf")
