"""Judges a job by its runs. jobs.json knows neither of a run that was cut off, nor of a failed script."""

from itertools import takewhile

from ...base import values
from ...base.environment import Environment
from . import errors, outputs
from .jobs import MAX_RUNS, NEWS_SECONDS, Job, LastRun, Outcome, StoredJob
from .outputs import Output
from .runs import History, Run

SAME_RUN_SECONDS = 60  # between the times that jobs.json and executions.db give a run's end


def dropped(job_id: str, profile: str, last: Run) -> StoredJob:
    """Return a job that is gone. The name in its output is not taken, as it may be the prompt's start."""
    last_run = LastRun(values.iso(last.ended_at), last.seconds, ok=True)
    job = Job(id=job_id, profile=profile, name=f"Job {job_id}", health="ok", last_run=last_run)
    return StoredJob(job, is_spent=True, is_local=True, has_script=True)


def judged(
    env: Environment, stored: StoredJob, histories: dict[str, History] | None, written: list[Output]
) -> StoredJob:
    """Return the job with what its runs add. `histories` is None if executions.db cannot be used."""
    if not stored.has_script:  # its prompt can only quote the failure of another job's script
        written = [output._replace(script_failed=False) for output in written]
    history = (histories or {}).get(stored.job.id, History([], []))
    stored = _with_last_run(env, stored, history.ended[0] if history.ended else None)
    last = stored.job.last_run
    if last and last.ok and written and written[0].script_failed:
        stored = _failed(env, stored, last, outputs.script_error(written[0].path))
    if histories is None:
        return stored
    ended = _all_runs(history.ended, written)
    failures = len(list(takewhile(lambda run: not run.ok, ended)))
    job = stored.job._replace(
        running_since=values.iso(history.running_since(env)),
        failures=max(failures, stored.failure_streak),
        runs=[Outcome(values.iso(run.ended_at), run.ok) for run in reversed(ended[:MAX_RUNS])],
    )
    return stored._replace(job=job)


def _with_last_run(env: Environment, stored: StoredJob, run: Run | None) -> StoredJob:
    """Return the job with what executions.db adds about its last run, unless jobs.json has a later one."""
    last = stored.job.last_run
    recorded_at = values.epoch(last and last.at) or 0
    if run is None or recorded_at - run.ended_at > SAME_RUN_SECONDS:
        return stored
    is_recorded = last is not None and last.ok == run.ok and run.error != errors.CUT_OFF
    if not run.ok and not is_recorded:
        return _failed(env, stored, LastRun(values.iso(run.ended_at), run.seconds, ok=False), run.error)
    if last is None or run.ended_at - recorded_at > SAME_RUN_SECONDS:
        return stored
    job = stored.job._replace(last_run=last._replace(seconds=run.seconds))
    return stored._replace(job=job, is_local=stored.is_local and not run.was_delivered)


def _failed(env: Environment, stored: StoredJob, last: LastRun, error: str | None) -> StoredJob:
    """Return the job as failed by that run. A paused job stays paused."""
    job = stored.job._replace(last_run=last._replace(ok=False))
    if job.health == "paused":
        return stored._replace(job=job)
    since = values.epoch(last.at) or env.now
    return stored._replace(
        job=job._replace(health="failed", failure="run", error=errors.shown(error, stored.prompt)),
        since=since,
        is_spent=stored.is_spent and env.now - since > NEWS_SECONDS,
        will_retry=False,
        is_failed_by_runs=True,
    )


def _all_runs(ended: list[Run], written: list[Output]) -> list[Run]:
    """Return the runs, the newest first. The outputs add those that executions.db has dropped."""
    script_failures = [output.at for output in written if output.script_failed]

    def with_script(run: Run) -> Run:
        has_failed = any(run.began_at <= at <= run.ended_at for at in script_failures)
        return run._replace(ok=False) if has_failed else run

    earlier = [output for output in written if not ended or output.at < ended[-1].began_at]
    return [
        *map(with_script, ended),
        *(Run(each.at, each.at, ok=not (each.failed or each.script_failed)) for each in earlier),
    ]
