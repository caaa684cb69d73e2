"""Sends and withdraws toasts. `rules/alerts/` decides which."""
