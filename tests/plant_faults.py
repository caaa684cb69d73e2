"""Measures the quick tests: plants one small fault at a time in a copy of the source, and runs them."""

import argparse
import ast
import copy
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support import clone

SOURCES = [
    "rules",
    "hosts/merge.py",
    "hosts/sanitize.py",
    "hosts/clock_offset.py",
    "alerts/findings",
    *(f"alerts/{name}.py" for name in ("alert", "causes", "escalation", "letters", "life", "listing")),
    *(f"alerts/{name}.py" for name in ("raising", "returning", "screen", "step", "telling", "phone/silence")),
    *(f"companion/{name}.py" for name in ("lifecycle", "turn", "waits")),
]
OPPOSITES = [
    (ast.Lt, ast.GtE),
    (ast.Gt, ast.LtE),
    (ast.Eq, ast.NotEq),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
    (ast.And, ast.Or),
    (ast.Add, ast.Sub),
    ("min", "max"),
    ("any", "all"),
]
OPPOSITE = dict(OPPOSITES) | {right: left for left, right in OPPOSITES}


class Fault(NamedTuple):
    path: Path
    node: ast.expr
    replacement: ast.expr

    def planted_in(self, source):
        lines = source.encode().splitlines(keepends=True)
        start = len(b"".join(lines[: self.node.lineno - 1])) + self.node.col_offset
        end = len(b"".join(lines[: self.node.end_lineno - 1])) + self.node.end_col_offset
        whole = b"".join(lines)
        return f"{whole[:start].decode()}({ast.unparse(self.replacement)}){whole[end:].decode()}"

    def __str__(self):
        change = f"{ast.unparse(self.node)}  ->  {ast.unparse(self.replacement)}"
        return f"{self.path.parent.name}/{self.path.name}:{self.node.lineno}: {change}"


def changed(node, **fields):
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def faults_at(node):
    """Pairs of an expression and a wrong one: a flipped operator, a dropped condition or a flipped flag."""
    match node:
        case ast.Compare(ops=[first, *rest]):
            yield node, changed(node, ops=[OPPOSITE[type(first)](), *rest])
        case ast.BoolOp(op=operator, values=parts):
            yield node, changed(node, op=OPPOSITE[type(operator)]())
            for dropped in parts:
                yield node, changed(node, values=[part for part in parts if part is not dropped])
        case ast.BinOp(op=ast.Add() | ast.Sub() as operator):
            yield node, changed(node, op=OPPOSITE[type(operator)]())
        case ast.UnaryOp(op=ast.Not()):
            yield node, node.operand
        case ast.Call(func=ast.Name(id=name)) if name in OPPOSITE:
            yield node, changed(node, func=ast.Name(OPPOSITE[name]))
        case ast.Constant(value=bool(flag)):
            yield node, ast.Constant(not flag)
        case ast.If(test=condition) | ast.IfExp(test=condition):
            yield condition, ast.Constant(False)
        case ast.comprehension(ifs=[condition, *_]):
            yield condition, ast.Constant(True)


def faults_in(path):
    """Every fault that can be planted in the file's functions."""
    functions = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.FunctionDef)]
    nodes = dict.fromkeys(node for function in functions for step in function.body for node in ast.walk(step))
    return [Fault(path, *pair) for node in nodes for pair in faults_at(node)]


def suite_passes(folder, arguments):
    command = [sys.executable, "-m", "pytest", "-m", "quick", "-x", "-q", *arguments]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    try:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=120)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def is_caught(fault, folder, arguments):
    source = fault.path.read_text()
    fault.path.write_text(fault.planted_in(source))
    try:
        return not suite_passes(folder, arguments)
    finally:
        fault.path.write_text(source)


def main():
    parser = argparse.ArgumentParser(prog="scripts/plant-faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    parser.add_argument("--count", type=int, default=20, help="how many faults to draw")
    parser.add_argument("--source", action="append", help="a file or folder in hermes_harness/")
    parser.add_argument("tests", nargs="*", help="the test files to run; default: all quick tests")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = clone(Path(scratch))
        if not suite_passes(folder, args.tests):
            sys.exit("The tests fail with no fault planted.")
        places = [folder / "hermes_harness" / name for name in args.source or SOURCES]
        paths = [path for place in places for path in (place.rglob("*.py") if place.is_dir() else [place])]
        possible = [fault for path in sorted(paths) for fault in faults_in(path)]
        drawn = random.Random(args.seed).sample(possible, min(args.count, len(possible)))
        caught = 0
        for fault in drawn:
            outcome = is_caught(fault, folder, args.tests)
            caught += outcome
            print("caught" if outcome else "MISSED", fault, flush=True)
    print(f"Caught {caught} of {len(drawn)}, drawn from {len(possible)} with seed {args.seed}.")


if __name__ == "__main__":
    main()
