"""What the tests and the benchmark share."""

import os
import shutil
import subprocess
import time
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
RELEASED = REPO / "tests/released"
RELEASES = {"1.0": "bdc463c", "1.1": "9af8eff", "1.2": "8d0cb38"}
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
STORE = Path(os.environ.get("HARNESS_TEST_STORE") or _CACHE / "hermes-harness-tests")

MARKUP = 'R&D <b>plan</b> <img src="x.png">'


def eventually(condition, seconds=20):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, f"still not true after {seconds} s"
        time.sleep(0.05 if waited < 1 else 0.2)  # a long wait leaves the cores to what it waits for
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def tree(folder):
    """Everything in a folder, in a form that changes if anything in it is written."""
    paths = (path for path in Path(folder).rglob("*") if ".git" not in path.parts)
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in paths}


def clone(target):
    """A git repository of the checkout as it is now, uncommitted changes included."""
    listing = ["git", "-C", REPO, "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, text=True).splitlines():
        if (REPO / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, target / name)
    git = ["git", "-C", target, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Snapshot"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return target


def release(version, target):
    """The files of a release, from the history. A shallow clone does not have them."""
    archive = subprocess.check_output(["git", "-C", REPO, "archive", RELEASES[version]])
    target.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", target], input=archive, check=True)
    return target
