"""Says to whom a session's spending counts: to a conversation, or to a scheduled job.

An owner is named by the id of its conversation's first session, or by JOB and the job's id.
"""

from .lineage import Lineage
from .spending import Cost, SessionSpending, Spending, summed

JOB = "job:"


class Owners:
    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage

    def of(self, session: SessionSpending) -> str:
        chain = self._lineage.owner_chain(self._lineage.by_rowid(session.rowid)) if session.parent else []
        first = chain[-1].id if chain else session.id
        # A run's id is cron_JOB_DATE_TIME.
        return JOB + first.removeprefix("cron_").rsplit("_", 2)[0] if first.startswith("cron_") else first

    def lifetime(self, owner: str, spending: Spending, *, without: list[int]) -> Cost:
        """Return what a conversation has cost with its later links and its subagents, less some row ids."""
        rowids = [rowid for rowid in self._lineage.descendants(owner) if rowid not in without]
        # A branch is a child too, but has spent for itself.
        return summed(each.lifetime for each in spending.of(rowids) if self.of(each) == owner)
