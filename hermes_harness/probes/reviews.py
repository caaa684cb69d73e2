"""Finds what waits for the user's review: staged memories and skills, and requests to pair.

The staged files are only listed. Of a request to pair, only its time is read.
"""

import os
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.survey import Source, Survey, how_many

PAIRING_SECONDS = 3600  # after which a request has expired, although Hermes leaves it in the file
MAX_OF_A_TOPIC = 10

_FOLDERS = ("pending/memory", "pending/skills", "platforms/pairing", "pairing")


class Review(NamedTuple):
    topic: str  # memory, skills or pairing
    name: str  # tells it from others, and is never shown
    at: float


SOURCE = Source[list[Review]]("reviews", remedy="Correct or delete the file.", describe=how_many)


def gather(survey: Survey, home: str) -> list[Review]:
    found = []
    for name in _FOLDERS:
        folder = f"{home}/{name}"
        if os.path.isdir(folder):
            reviews = survey.read(SOURCE, read, folder).value or []
            found += sorted(reviews, key=lambda review: review.at)[-MAX_OF_A_TOPIC:]
    return found


def read(env: Environment, folder: str) -> list[Review]:
    return _read_pairing(env, folder) if folder.endswith("/pairing") else _read_staged(folder)


def _read_staged(folder: str) -> list[Review]:
    names = [name for name in safe_io.list_folder(folder) if name.endswith(".json")]
    times = {name: values.epoch(safe_io.modified_at(f"{folder}/{name}")) for name in names}
    return [Review(os.path.basename(folder), name, at) for name, at in times.items() if at]


def _read_pairing(env: Environment, folder: str) -> list[Review]:
    reviews = []
    for name in safe_io.list_folder(folder):
        is_pending = name.endswith("-pending.json")
        requests = safe_io.read_json(f"{folder}/{name}", safe_io.MIB, dict) if is_pending else None
        for key, request in (requests or {}).items():
            at = values.epoch(values.mapping(request).get("created_at"))
            if at and env.now - at < PAIRING_SECONDS:
                reviews.append(Review("pairing", f"{name} {key}", at))
    return reviews
