"""Sends the notices that one status calls for, each once."""

from ..base.environment import Environment
from ..rules import notices
from ..rules.report import Harness
from . import journal, toasts, windows


def announce(env: Environment, harness: Harness, mode: notices.Mode) -> int:
    """Returns how many notices have to wait. One that could not be sent stays due, too."""
    with journal.opened(env) as log:
        if harness.time() < log.ended_at <= env.now:
            return 0  # another notifier has seen a later status
        candidates = notices.candidates(harness, mode, env.now)
        for notice_id in notices.ended(log.sent, harness, candidates, env.now):
            del log.sent[notice_id]
            log.ended_at = harness.time()

        due = []
        for notice in candidates:
            if notice.ids[0] in log.sent:
                continue
            if notice.wanted and not (notice.pid and windows.has_focus(env, notice.pid)):
                due.append(notice)
            else:
                log.sent[notice.ids[0]] = harness.time()

        for notice in notices.fitted(due, notices.BURST - len(notices.recent(log.toasts, env.now))):
            toasts.send(env, notice.headline, notice.body)
            log.sent |= dict.fromkeys(notice.ids, harness.time())
            log.toasts = [*notices.recent(log.toasts, env.now), env.now]
            log.save()
        return sum(notice.ids[0] not in log.sent for notice in due)
