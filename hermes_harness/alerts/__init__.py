"""Alerts: what is raised, who is told of it, and when.

1. `findings/` judges Hermes in each poll. The status carries the items and the happenings that it finds.
2. `raising.py` makes an `Alert` (`alert.py`) of each, and of finished work and the budget's marks.
   `causes.py` says what each cause is called, and how urgent it is.
3. `step.py` is the one pure step. By `life.py` it stores new alerts and ends those that are over, and
   `returning.py` keeps the news true. By `escalation.py` it sends on what the user has not seen. By
   `telling.py` it works out which letters are due.
4. `notifier.py` runs the step on the file of `ledger.py`, and hands each letter to one of the `receivers/`,
   or to the `phone/`. `trouble.py` reports those that fail.

The user hides and reads through `ledger.py`, and a status shows the result through `listing.py`.
To learn who is told of an alert and when, read `telling.py` and `escalation.py`.
"""
