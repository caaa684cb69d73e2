"""The words that the views share."""

import json
import re
from types import SimpleNamespace

import pytest

from hermes_harness.base import words as amounts
from hermes_harness.views import words
from tests.support import REPO

pytestmark = pytest.mark.quick

TABLE = json.loads((REPO / "tests/views/wording.json").read_text())
CASES = [(name, case[:-1], case[-1]) for name, cases in TABLE.items() for case in cases]


def snake(name):
    return re.sub(r"([A-Z])", r"_\1", name).lower()


def record(fields):
    usual = {"draining": False}
    return SimpleNamespace(**usual | {snake(key): value for key, value in fields.items()})


@pytest.mark.parametrize(("name", "args", "expected"), CASES)
def test_the_words_follow_the_table(name, args, expected):
    function = getattr(words, snake(name), None) or getattr(amounts, name)
    assert function(*json.loads(json.dumps(args), object_hook=record)) == expected
