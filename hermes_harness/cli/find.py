"""`hermes-harness find`, and the same search for the panel."""

import json
import sys

from ..base import shapes
from ..base.environment import Environment
from ..base.errors import ActError, UsageError
from ..search import Wanted, find
from . import command


def print_matches(env: Environment, wanted: Wanted, *, as_text: bool) -> None:
    """Print the matches, and then fail if a profile could not be searched to its end."""
    from ..views import text

    if wanted.limit is not None and wanted.limit < 1:
        raise UsageError("--limit must be 1 or more")
    command.require_output()
    harness, has_more = find(env, wanted)
    as_json = json.dumps(shapes.dump(harness.sessions), separators=(",", ":"))
    print(text.matches(harness) if as_text else as_json, flush=True)
    if has_more:
        more = f"there are more than these {len(harness.sessions)}. Add a word, or raise --limit."
        command.complain("hermes-harness", more)
    for problem in harness.problems:
        raise ActError(problem.with_hint())


def answer_panel(env: Environment) -> None:
    """Print a line with the first matches, and one with all.

    The words come on stdin, to keep them out of the process list.
    """
    from ..views.panel import pages

    asked = json.loads(sys.stdin.buffer.readline())
    wanted = Wanted([asked["query"]], asked["profile"] or None, asked["limit"], asked["privacy"])
    for is_glance in (True, False) if asked["query"] else (False,):
        found = find(env, wanted, is_glance=is_glance)
        sections = [pages.matches(found, env.now)] if asked["query"] else pages.older(found.harness, env.now)
        answer = {"sections": list(map(shapes.dump, sections)), "hasMore": found.has_more}
        print(json.dumps(answer | {"isFinal": not is_glance}), flush=True)
