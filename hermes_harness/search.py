"""Searches the profiles, and gives the matches as the status would list them."""

from collections.abc import Sequence
from typing import NamedTuple

from .base.environment import Environment
from .base.errors import UsageError
from .base.survey import Problem, Survey
from .probes import profiles
from .probes.state_db import search
from .probes.state_db.matching import Word
from .rules.privacy import mask
from .rules.sessions import Session
from .rules.status_object import Harness
from .status import Options, collect

MAX_WORDS = 10
MAX_LETTERS = 200
USUAL_LIMIT = 30  # for each profile
KEPT_AT_ONCE = 1000  # sessions, so that a poll stays within its time

Key = tuple[str, str]  # a profile, and the id of a session


class Wanted(NamedTuple):
    typed: Sequence[str]
    profile: str | None = None
    limit: int | None = None  # for all profiles together
    private: bool = False


class Found(NamedTuple):
    harness: Harness  # its sessions are the matches, and its problems those of the search
    has_more: bool


def find(env: Environment, wanted: Wanted, *, is_glance: bool = False) -> Found:
    """Return the most recently active matches. A glance gives only some that are quick to find."""
    query = search.Query(_words(wanted.typed), wanted.limit or USUAL_LIMIT, is_glance)
    survey = Survey(env)
    found = profiles.gather(survey, wanted.profile)
    readings = {
        name: survey.of(name).start(search.SOURCE, search.read, f"{folder}/state.db", query)
        for name, folder in found.folders.items()
        if name not in found.stalled and wanted.profile in (None, name)
    }
    matches = [
        [(active_at, session, name) for session, active_at in (reading.value or {}).items()]
        for name, reading in readings.items()
    ]
    latest = [match for own in matches for match in sorted(own, reverse=True)[: query.limit]]
    keys = [(name, session) for _, session, name in sorted(latest, reverse=True)[: wanted.limit]]
    problems = [each for each in survey.problems() if wanted.profile in (None, each.profile)]
    harness = _listed(env, keys, problems, private=wanted.private)
    return Found(harness, has_more=sum(map(len, matches)) > len(keys))


def _listed(env: Environment, keys: list[Key], problems: list[Problem], *, private: bool) -> Harness:
    """Return a status that has just these sessions and problems."""
    sessions: list[Session] = []
    for start in range(0, len(keys) or 1, KEPT_AT_ONCE):
        kept = keys[start : start + KEPT_AT_ONCE]
        options = Options(skip_nodes=True, keep=[session for _, session in kept], sums=False, hosts=False)
        status = collect(Survey(env), options)
        listed = {(session.profile, session.id): session for session in status.harness.sessions}
        sessions += [listed[key] for key in kept if key in listed]
        if not listed.keys() >= set(kept):  # a database may have been locked since
            problems = problems + [each for each in status.harness.problems if each.source == "sessions"]
    status = status._replace(harness=status.harness._replace(sessions=sessions, problems=problems))
    return (mask(status) if private else status).harness


def _words(typed: Sequence[str]) -> list[Word]:
    """Return the words, the longest first: that is likely to leave the fewest sessions for the others."""
    text = "".join(letter if letter.isprintable() else " " for letter in " ".join(typed))
    words = list(dict.fromkeys(text.split()))
    if len(words) > MAX_WORDS or len(text) > MAX_LETTERS:
        raise UsageError(f"search for at most {MAX_WORDS} words, of {MAX_LETTERS} characters in all")
    return [Word(word) for word in sorted(words, key=len, reverse=True)]
