"""Gives each session, item and piece of news its project and branch."""

from collections.abc import Sequence
from typing import TypeVar

from ..base.vocabulary import OPEN
from ..probes.projects import Checkout, names
from .sessions import Session
from .status_object import Harness, Item, News

Entry = TypeVar("Entry", Item, News)


def with_projects(sessions: Sequence[Session], checkouts: Sequence[Checkout | None]) -> list[Session]:
    """Return the sessions with their projects and branches. `checkouts` has one entry for each session."""
    name_of = names({checkout.project for checkout in checkouts if checkout})
    labelled = []
    for session, checkout in zip(sessions, checkouts, strict=True):
        if checkout is None:
            labelled.append(session)
            continue
        # The main checkout may have changed its branch since a session was closed.
        branch = checkout.branch if checkout.is_worktree or session.activity in OPEN else None
        labelled.append(session._replace(project=name_of[checkout.project], branch=branch))
    return labelled


def passed_on(harness: Harness) -> Harness:
    """Give items and news the project and branch of their session. If that is unlisted, they keep theirs."""

    def labelled(entry: Entry) -> Entry:
        session = harness.session(entry.host, entry.profile, entry.session_id)
        return entry._replace(project=session.project, branch=session.branch) if session else entry

    return harness._replace(
        attention=[labelled(item) for item in harness.attention],
        news=[labelled(entry) for entry in harness.news],
        happenings=[labelled(entry) for entry in harness.happenings],
    )
