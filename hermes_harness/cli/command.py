"""Provides an argument parser whose error messages are one line long."""

import argparse
from typing import NoReturn

from .. import __version__


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")

    def add_version(self) -> None:
        self.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
