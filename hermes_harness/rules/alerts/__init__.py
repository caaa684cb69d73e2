"""Alerts: their causes, their items, and their notices."""
