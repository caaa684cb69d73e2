"""The widget's settings, in Qt's own engine and with no compositor."""

import json

import pytest
from PySide6.QtCore import QCoreApplication, QUrl
from PySide6.QtQml import QQmlComponent, QQmlEngine

from hermes_harness.rules import budget
from tests.support import REPO

pytestmark = pytest.mark.quick

CALLER = """
import QtQml
import "service/Settings.js" as Settings

QtObject { function call(json: string): string { return JSON.stringify(Settings.of(JSON.parse(json))) } }"""


@pytest.fixture(scope="session")
def settings():
    engine = QQmlEngine(QCoreApplication.instance() or QCoreApplication([]))
    component = QQmlComponent(engine)
    component.setData(CALLER.encode(), QUrl.fromLocalFile(REPO / "qml/Caller.qml"))
    caller = component.create()
    assert caller, component.errorString()
    yield lambda raw: json.loads(caller.call(json.dumps(raw)))  # noqa: PT022 - the engine must live meanwhile


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (None, (15, "attention", False)),
        ({"refreshIntervalSec": "1", "notify": "ALL", "privacy": "true"}, (10, "all", True)),
        ({"refreshIntervalSec": 9999, "notify": False, "privacy": "false"}, (300, "off", False)),
        ({"refreshIntervalSec": "soon", "notify": "loud", "privacy": 1}, (15, "attention", True)),
    ],
)
def test_settings_are_coerced_and_clamped(settings, raw, expected):
    valid = settings(raw)
    assert (valid["refreshIntervalSec"], valid["notify"], valid["privacy"]) == expected


@pytest.mark.parametrize(("value", "is_on"), [(None, True), ("loud", True), (False, False), ("Off", False)])
def test_the_sound_is_on_unless_it_is_turned_off(settings, value, is_on):
    assert settings({"sound": value})["sound"] is is_on


@pytest.mark.parametrize(
    ("value", "amount"),
    [(50, 50), ("12.50", 12.5), (" $8 ", 8), (".5", 0.5), ("5.", 5)]
    + [(value, None) for value in (0, "0.001", -5, "lots", "1e3", "12,50", ".", True, 1e9)],
)
def test_a_budget(settings, value, amount):
    assert budget.dollars(settings({"monthlyBudgetUsd": value})["budget"]) == amount
