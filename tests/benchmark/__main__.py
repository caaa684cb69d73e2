import argparse
import platform
import subprocess
import tempfile
from pathlib import Path

from tests.benchmark import adapter, watcher, widget
from tests.desktop import driver
from tests.support import release

PARTS = ["commands", "watcher", "widget"]

parser = argparse.ArgumentParser(prog="scripts/benchmark")
parser.add_argument("--python", default="/usr/bin/python3", help="runs the commands; it needs PyYAML")
parser.add_argument("--rounds", type=int, default=20)
parser.add_argument("--only", choices=PARTS, action="append", help="measure this part alone")
args = parser.parse_args()
parts = args.only or PARTS

print(platform.machine(), subprocess.check_output([args.python, "--version"], text=True).strip())
with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    earlier = release("1.2", scratch / "1.2")
    if "commands" in parts:
        adapter.report(scratch, args.python, earlier, args.rounds)
    if "watcher" in parts:
        watcher.report(scratch, args.python, earlier, args.rounds)
    if "widget" in parts and driver.is_provisioned():
        widget.report(scratch)
    elif "widget" in parts:
        print("For the widget's figures, run `scripts/provision desktop` as root.")
