"""Our NamedTuple does what the type checker takes it to do."""

import copy
import typing

import pytest

from hermes_harness.base import tuples

pytestmark = pytest.mark.quick


@pytest.fixture(params=[typing.NamedTuple, tuples.NamedTuple], ids=["standard", "ours"])
def point(request):
    class Point(request.param):
        x: int
        tags: list[str] | None = None

    return Point


def test_it_is_made_read_changed_and_copied(point):
    one = point(1, tags=["a"])
    assert (one, one.x, one.tags, point(x=2)) == ((1, ["a"]), 1, ["a"], (2, None))
    assert (point._fields, point._field_defaults) == (("x", "tags"), {"tags": None})
    assert one._replace(x=3)._asdict() == {"x": 3, "tags": ["a"]}
    twin = copy.deepcopy(one)
    assert (twin, type(twin), twin.tags is one.tags) == (one, point, False)


def test_it_refuses_what_does_not_fit(point):
    for wrong in (point, lambda: point(1, 2, 3), lambda: point(1, y=2), lambda: point(1)._replace(y=2)):
        with pytest.raises((TypeError, ValueError)):
            wrong()
    with pytest.raises(AttributeError):
        point(1).x = 2
