"""Money: what each session has spent on each day.

The rule: a month's spending is the sum, over every session that was ever seen, of what it added in that
month, by its latest figures. A session is known by its id, wherever it is and however often.

1. `figures.py` reads a session's sums from state.db. `days.py` dates what is new in them.
2. `book.py` holds the result for each copy of a session, counts one copy, and keeps the totals.
3. `reading.py` brings a book in the cache up to date, from the sessions that were used since.
4. A notifier saves that book to the state folder. Each new book in the cache starts from the saved one.

`amounts.py` has the records, and adds them up. `prices.py` reads the user's own prices.
"""
