"""Runs a stateful property test, with the same examples at each run."""

from hypothesis import HealthCheck, settings
from hypothesis.stateful import run_state_machine_as_test


def run_seeded(machine, *, examples, steps):
    seeded = settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=examples,
        stateful_step_count=steps,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=seeded)
