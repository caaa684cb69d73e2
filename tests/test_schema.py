"""The records, the schema and the marks on the fields describe the same fields."""

from typing import Annotated, Literal, NamedTuple, get_args, get_origin

import pytest

from hermes_harness.base.fields import PID, PUBLIC, TIME, Label, Private, marks
from hermes_harness.base.shapes import camel
from hermes_harness.rules import privacy
from hermes_harness.rules.status_object import Status
from tests.support.machine import SCHEMA

pytestmark = pytest.mark.quick


def alternatives(schema):
    """The schemas that a value, or an item of it, may fit."""
    if "$ref" in schema:
        return alternatives(SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]])
    if parts := schema.get("anyOf") or ([schema["items"]] if "items" in schema else None):
        return [each for part in parts for each in alternatives(part)]
    return [schema]


def members(annotation):
    """The types that a value, or an item of it, may have."""
    if get_origin(annotation) is Annotated:
        return members(get_args(annotation)[0])
    if get_origin(annotation) in (None, Literal, dict):
        return [annotation]
    return [each for part in get_args(annotation) for each in members(part)]


def fields(record=Status, schema=SCHEMA):
    """Each field of the schema, with the record that has it, its name there and its types."""
    names = {camel(name): name for name in record._fields if name != "foreign"}
    assert set(names) == set(schema["properties"]) == set(schema["required"]), record.__name__
    for key, name in names.items():
        types, schemas = members(record.__annotations__[name]), alternatives(schema["properties"][key])
        yield record, name, types, schemas
        if hasattr(types[0], "_fields"):
            yield from fields(types[0], schemas[0])


def test_each_enum_is_a_literal_type():
    enums = [
        (name, types, schemas[0]["enum"]) for _, name, types, schemas in fields() if "enum" in schemas[0]
    ]
    assert len(enums) > 10
    for name, types, enum in enums:
        assert {*get_args(types[0]), *([None] if type(None) in types else [])} == set(enum), name


def test_a_text_or_amount_that_cannot_be_null_is_public_or_has_a_stand_in():
    required = [(record, name) for record, name, types, _ in fields() if types in ([str], [float])]
    assert len(required) > 20
    for record, name in required:
        assert any(mark == PUBLIC or isinstance(mark, Private) for mark in marks(record, name)), name


def test_the_times_and_pids_are_marked():
    for record, name, _, schemas in fields():
        assert (TIME in marks(record, name)) == (schemas[0] == SCHEMA["$defs"]["time"]), name
        assert (PID in marks(record, name)) == (name == "pid"), name


def test_a_field_that_is_not_marked_is_dropped():
    class Job(NamedTuple):
        id: Label
        runs: int
        prompt: str
        price: float
        tags: list

    masked = privacy.without_private(
        Job(id="a", runs=2, prompt="SECRET", price=1.5, tags=["SECRET", {"a": "SECRET"}])
    )
    assert masked == ("a", 2, None, None, [None, None])
