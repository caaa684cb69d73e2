"""Reads a profile's cron folder. Gives each job's health, and whether the scheduler ticks."""

from ...base.survey import Source, Survey, how_many
from ...base.tuples import NamedTuple
from .jobs import StoredJob, read_dropped, read_jobs
from .ticker import MISSED_TICKS_SECONDS, Ticker, read_ticker, read_time


class Schedule(NamedTuple):
    jobs: list[StoredJob]
    ticker: Ticker | None = None
    succeeded_at: float | None = None  # the time of the last tick that succeeded
    dropped: tuple[str, ...] = ()  # the ids of the jobs that are known only from their last run
    jobs_are_read: bool = True
    runs_are_read: bool = True
    ticker_is_read: bool = True

    def is_ticking(self) -> bool:
        return self.ticker is not None and self.ticker.silent_seconds < MISSED_TICKS_SECONDS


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
    # Without the whole list, any job could seem to have been dropped from it.
    runs = (
        None if stored.problem else survey.read(JOBS, read_dropped, f"{folder}/executions.db", profile, jobs)
    )
    dropped = (runs and runs.value) or []
    ticker = survey.read(TICKER, read_ticker, f"{folder}/ticker_heartbeat")
    success = survey.read(SUCCESS, read_time, f"{folder}/ticker_last_success")
    return Schedule(
        jobs=[job for job in jobs + dropped if not job.is_spent],
        ticker=ticker.value,
        succeeded_at=success.value,
        dropped=tuple(each.job.id for each in dropped),
        jobs_are_read=not stored.problem,
        runs_are_read=runs is not None and not runs.problem,
        ticker_is_read=not ticker.problem and not success.problem,
    )
