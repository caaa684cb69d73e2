"""What Hermes's scheduler leaves of a job's runs."""

import os
import sqlite3
import time
from contextlib import closing

from .machine import ago

SCHEMA = """
CREATE TABLE IF NOT EXISTS executions (
    job_id, status, claimed_at, started_at, finished_at, error, pid, process_started_at)"""


def record(root, *statuses, job="job0", age=60, gap=3600, error=None, pid=None, ticks=None):
    """Adds runs of ten seconds each, the oldest first. The last has ended `age` seconds ago."""
    (root / "cron").mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(root / "cron/executions.db")) as db, db:
        db.execute(SCHEMA)
        for index, status in enumerate(statuses, start=1):
            ended = age + (len(statuses) - index) * gap
            finished = None if status == "running" else ago(ended)
            row = [job, status, ago(ended + 10), ago(ended + 10), finished, error, pid, ticks]
            db.execute("INSERT INTO executions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def output(root, text, age=65, name=None):
    path = root / f"cron/output/job0/{name or int(time.time() - age)}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (time.time() - age,) * 2)
    return path
