"""Pure rules that find what needs the user.

A rule yields an `Item` for each thing that is failing, `Unjudged` if it cannot tell, and nothing for what is
healthy. `happenings.py` finds what may become news.
"""
