"""The manual's own commands, so that tests follow it to the letter."""

import re

from . import REPO


def block(page, containing):
    """The one code block of that page which has these words."""
    blocks = re.findall(r"(?s)```\w*\n(.*?)```", (REPO / page).read_text())
    (found,) = [each for each in blocks if containing in each]
    return found
