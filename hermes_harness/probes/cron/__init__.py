"""Reads a profile's cron folder. Gives each job's health, and whether the scheduler ticks."""

from ...base.survey import Source, Survey, how_many
from ...base.tuples import NamedTuple
from .jobs import StoredJob, read_dropped, read_jobs
from .ticker import Ticker, read_ticker, read_time


class Schedule(NamedTuple):
    jobs: list[StoredJob]
    ticker: Ticker | None = None
    succeeded_at: float | None = None  # the last tick that did


_REMEDY = "Check the scheduled jobs with `hermes cron list`."
JOBS = Source[list[StoredJob]]("cron", remedy=_REMEDY, describe=how_many)
TICKER = Source[Ticker](
    "cron", remedy=_REMEDY, describe=lambda ticker: f"last tick {ticker.silent_seconds:.0f} s ago"
)
SUCCESS = Source[float]("cron", remedy=_REMEDY, describe=lambda _: "a time")


def gather(survey: Survey, home: str, profile: str) -> Schedule:
    folder = f"{home}/cron"
    stored = survey.read(JOBS, read_jobs, f"{folder}/jobs.json", profile)
    jobs = stored.value or []
    if not stored.problem:  # or any job could seem to have been dropped
        jobs += survey.read(JOBS, read_dropped, f"{folder}/executions.db", profile, jobs).value or []
    return Schedule(
        jobs=[job for job in jobs if not job.is_spent],
        ticker=survey.read(TICKER, read_ticker, f"{folder}/ticker_heartbeat").value,
        succeeded_at=survey.read(SUCCESS, read_time, f"{folder}/ticker_last_success").value,
    )
