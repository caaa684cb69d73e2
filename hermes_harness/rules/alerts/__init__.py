"""The life of an alert, from its cause to the end of its toast.

1. A rule (`*_items.py`) judges a source. It yields an `Item` for each thing that is failing, `Unjudged` if it
   cannot tell, and nothing for what is healthy. `causes.py` says what each cause is called and how it is
   told.
2. `attention.py` ranks the items. The status carries them, the keys of the unjudged `sources.py`, and the
   `happenings.py` that may become `news.py`.
3. `notices.py` words a `Notice` for each item, piece of news and spent budget.
4. `decision.py` compares those notices with the stored alerts, and says what to send, withdraw and store.
5. `lifecycle.py` says when a stored alert is over, and `news_life.py` when news is read.

Start with `decision.py` to learn when a toast goes up and when it comes down.
"""
