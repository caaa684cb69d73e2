import json

import pytest
from PySide6.QtCore import QCoreApplication, QUrl
from PySide6.QtQml import QQmlComponent, QQmlEngine

from tests.support import REPO

CALLER = """
import QtQml
import "Format.js" as Format
import "Pages.js" as Pages
import "Places.js" as Places
import "Rows.js" as Rows
import "Status.js" as Status
import "Usage.js" as Usage

QtObject {
  function call(name: string, json: string): string {
    const [module, member] = name.split(".")
    const found = ({ Format, Pages, Places, Rows, Status, Usage })[module][member]
    try {
      return JSON.stringify({ value: typeof found === "function" ? found(...JSON.parse(json)) : found })
    } catch (error) {
      return JSON.stringify({ error: `${error}\\n${error.stack}` })
    }
  }
}"""


@pytest.fixture(scope="session")
def js():
    """Calls a function of qml/js in Qt's own engine, with no compositor: js("Format.tokens", 1000)."""
    engine = QQmlEngine(QCoreApplication.instance() or QCoreApplication([]))
    component = QQmlComponent(engine)
    component.setData(CALLER.encode(), QUrl.fromLocalFile(REPO / "qml/js/Caller.qml"))
    caller = component.create()
    assert caller, component.errorString()

    def call(name, *args):
        result = json.loads(caller.call(name, json.dumps(args)))
        assert "error" not in result, result["error"]
        return result.get("value")

    yield call  # noqa: PT022 - the engine must live as long as the caller
