"""Keys for the sources that items come from.

An item lists the keys of its sources, and a status lists the keys of those that it could not judge. Together
they tell an item that is over from one that is only out of sight. Keys are compared, and never taken apart.
"""

from typing import NamedTuple

from ..base.values import digest
from ..base.vocabulary import DEFAULT

PROFILE_LIST = "profiles"
BOARD_LIST = "boards"
HOST_LIST = "hosts"
COMPANION_FOLDER = "companion"
COMPANION_FILES = "companion-files"  # unjudged if any one of them is
SETUP = "setup"


class Unjudged(NamedTuple):
    """What a rule yields when it cannot tell whether a source is failing or healthy."""

    source: str


def key(topic: str, *names: str) -> str:
    """Return the key of one source among many, such as a board. The names may be private."""
    return f"{topic}-{digest(' '.join(names))}"


def in_profile(profile: str, *topics: str) -> list[str]:
    """Return the keys of some of a profile's sources, with that of the list in which the profile is found."""
    keys = [key(topic, profile) for topic in topics]
    return keys if profile == DEFAULT else [PROFILE_LIST, *keys]


def on_host(host: str | None, own_keys: list[str]) -> list[str]:
    """Return the keys here of another machine's sources, with those of its report. None is this machine."""
    if host is None:
        return own_keys
    return [HOST_LIST, key("host", host), *(key("host", host, own_key) for own_key in own_keys)]
