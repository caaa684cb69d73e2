"""Hermes Harness: observes a Hermes Agent and says whether it needs its user."""

__version__ = "1.3.0"
