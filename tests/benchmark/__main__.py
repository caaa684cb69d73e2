import argparse
import platform
import subprocess
import tempfile
from pathlib import Path

from tests.benchmark import adapter, widget
from tests.desktop import driver

parser = argparse.ArgumentParser(prog="scripts/benchmark")
parser.add_argument("--python", default="/usr/bin/python3", help="runs the adapter; it needs PyYAML")
parser.add_argument("--rounds", type=int, default=40)
parser.add_argument("--no-desktop", action="store_true", help="leave out the widget's figures")
args = parser.parse_args()

print(platform.machine(), subprocess.check_output([args.python, "--version"], text=True).strip())
with tempfile.TemporaryDirectory() as scratch:
    adapter.report(Path(scratch), args.python, args.rounds)
    if not driver.is_provisioned():
        print("For the widget's figures, run `scripts/provision desktop` as root.")
    elif not args.no_desktop:
        widget.report(Path(scratch))
