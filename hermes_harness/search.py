"""Searches every profile, and gives the matches as the status would list them."""

from collections.abc import Sequence

from .base.environment import Environment
from .base.errors import UsageError
from .base.survey import Survey
from .probes import profiles
from .probes.state_db import search
from .rules.privacy import mask
from .rules.status_object import Harness
from .status import Options, collect

MAX_WORDS = 10
MAX_LETTERS = 200


def find(env: Environment, typed: Sequence[str], *, private: bool) -> Harness:
    """Return a status whose sessions are the matches, and whose problems are those of the search."""
    words = _words(typed)
    survey = Survey(env)
    found = profiles.gather(survey, None)
    readings = {
        name: survey.of(name).start(search.SOURCE, search.read, f"{folder}/state.db", words)
        for name, folder in found.folders.items()
        if name not in found.stalled
    }
    matches = {(name, session) for name, reading in readings.items() for session in reading.value or ()}
    options = Options(skip_nodes=True, keep=sorted(session for _, session in matches), sums=False)
    status = collect(Survey(env), options)
    sessions = [session for session in status.harness.sessions if (session.profile, session.id) in matches]
    problems = survey.problems()
    if len(sessions) < len(matches):  # a database may have been locked since
        problems += [problem for problem in status.harness.problems if problem.source == "sessions"]
    status = status._replace(harness=status.harness._replace(sessions=sessions, problems=problems))
    return (mask(status) if private else status).harness


def _words(typed: Sequence[str]) -> list[str]:
    text = "".join(letter if letter.isprintable() else " " for letter in " ".join(typed))
    words = list(dict.fromkeys(text.split()))
    if not 0 < len(words) <= MAX_WORDS or len(text) > MAX_LETTERS:
        raise UsageError(f"search for 1 to {MAX_WORDS} words, of {MAX_LETTERS} characters in all")
    return words
