import re
import shutil
import subprocess

from tests.desktop import driver
from tests.support import REPO

QML = [*REPO.glob("*.qml"), *REPO.glob("qml/*/*.qml")]


def test_qmllint_finds_nothing(desktop):
    """Against the stand-in, whose types hold just what every Omarchy 4 has, and are declared in full."""
    shutil.copytree(REPO / "tests/desktop/host/shell", desktop.home / "imports/qs")
    files = [f"{driver.PLUGIN}/{path.relative_to(REPO)}" for path in QML]
    argv = [
        *driver.sandbox(desktop.home),
        "/usr/lib/qt6/bin/qmllint",
        "-I",
        "imports",
        "--max-warnings",
        "0",
        *files,
    ]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_what_only_a_later_qt_or_hostile_text_would_show():
    """Qt 6.12 hides Omarchy's Color behind its own, and a bare Text reads markup."""
    code = {path.name: re.sub(r"//.*", "", path.read_text()) for path in QML}
    assert [name for name in code if re.search(r"(?<![.\w])Color\.", code[name])] == []
    assert [name for name in code if re.search(r"\bText \{", code[name])] == ["Label.qml"]
