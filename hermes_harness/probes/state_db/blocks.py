"""Cached sums of the sessions that are no longer in use.

Each of the user's sessions is a block of its own, since any may be resumed. Runs of jobs and subagents are
many and are seldom used again, so neighbouring rows of theirs share a block.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from .owners import JOB
from .spending import Cost, Spend, merged, summed

TOP = 5


class Block(NamedTuple):
    spends: list[Spend]
    by_owner: dict[str, Cost]  # within the month
    assumed_models: dict[str, str]  # by row id; see SessionSpending


class Summary(NamedTuple):
    """What every refresh needs of all the blocks."""

    spends: list[Spend]
    by_owner: dict[str, Cost]  # only the jobs, the TOP costliest, and the owners of open sessions
    assumed_models: str  # in JSON, for SQLite


def joined(blocks: Iterable[Block]) -> Block:
    spends: list[Spend] = []
    costs: dict[str, list[Cost]] = {}
    assumed_models: dict[str, str] = {}
    for block in blocks:
        spends += block.spends
        assumed_models |= block.assumed_models
        for owner, cost in block.by_owner.items():
            costs.setdefault(owner, []).append(cost)
    return Block(merged(spends), {owner: summed(parts) for owner, parts in costs.items()}, assumed_models)


def costliest(by_owner: dict[str, Cost]) -> list[str]:
    spenders = [owner for owner, cost in by_owner.items() if cost.tokens or cost.nanos]
    return sorted(spenders, key=lambda owner: (by_owner[owner].rank(), owner))[:TOP]


def summary(blocks: Iterable[Block], open_owners: set[str]) -> Summary:
    whole = joined(blocks)
    kept = open_owners | set(costliest(whole.by_owner))
    by_owner = {
        owner: cost for owner, cost in whole.by_owner.items() if owner in kept or owner.startswith(JOB)
    }
    return Summary(whole.spends, by_owner, json.dumps(whole.assumed_models))


def packed(blocks: dict[str, Block]) -> str:
    """Return the blocks as one text, which a refresh need not take apart while none of them changes."""
    return json.dumps(blocks, separators=(",", ":"))


def unpacked(text: str) -> dict[str, Block]:
    return {
        key: Block(
            [Spend(*each) for each in spends], {owner: Cost(*each) for owner, each in costs.items()}, models
        )
        for key, (spends, costs, models) in json.loads(text).items()
    }
