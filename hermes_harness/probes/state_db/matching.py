"""Says when a word of a search matches. Messages are matched inside SQLite, so their text never leaves it."""

import json
import re
from functools import partial

SHORTEST_PREFIX = 3  # characters
SHORTEST_ID = 5  # an id begins with its year

# Hermes stores a message with images as JSON after a NUL, at which SQLite would stop reading.
_CONTENT = "iif(content < char(1), CAST(substr(CAST(content AS BLOB), 2) AS TEXT), content)"

# Patterns for GLOB. A word starts after a gap, after an escape of JSON, or after a colour code.
_GAP = "[^a-zA-Z0-9]"
_STARTS = (_GAP, r"\[nrt]", r"\u????", "\x1b*[[0-9][mK]", r"\u001b*[[0-9][mK]")


class Word:
    """A typed word without the punctuation around it. The ends of `c++`, `c#` and `5%` belong to it."""

    def __init__(self, typed: str) -> None:
        bare = re.search(r"[^\W_](.*[^\W_])?[+#%]*", typed)
        self.text = bare[0] if bare else typed
        self._folded = self.text.casefold()

    def is_in_names(self, session: str, names: str) -> bool:
        """Return whether it starts the session's id, or is anywhere in its case-folded names."""
        is_id = session.casefold().startswith(self._folded) and len(self.text) >= min(
            SHORTEST_ID, len(session)
        )
        return is_id or self._folded in names

    def in_message(self) -> str:
        """Return SQL for whether a row of `messages` has the word, in its text or its commands."""
        # LIKE quickly rules out most messages, but knows neither escapes nor other alphabets.
        plain = max(re.split(r'[^ -~]|["\\]', self.text), key=len)
        conditions = []
        for column in (_CONTENT, "tool_calls"):
            exact = " OR ".join(f"' ' || {column} || ' ' GLOB {_quoted(each)}" for each in self._patterns())
            conditions.append(f"{column} LIKE {_quoted(f'%{plain}%')} AND ({exact})")
        return f"({' OR '.join(conditions)})"

    def _patterns(self) -> list[str]:
        starts = _STARTS if _is_latin(self.text[0]) else ("",)
        end = _GAP if _is_latin(self.text[-1]) and len(self.text) < SHORTEST_PREFIX else ""
        # A tool's result is JSON, and a command is JSON inside JSON. Each may escape other alphabets.
        escape, quote = partial(_in_json, only_ascii=True), partial(_in_json, only_ascii=False)
        cases = [_cases(letter) for letter in self.text]
        quoted, escaped = list(map(quote, cases)), list(map(escape, cases))
        forms = [cases, quoted, escaped, map(escape, quoted), map(escape, escaped)]
        spellings = dict.fromkeys("".join(map(_any_of, form)) for form in forms)
        return [f"*{start}{spelling}{end}*" for spelling in spellings for start in starts]


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalnum()


def _cases(letter: str) -> list[str]:
    cases = {letter, letter.lower(), letter.upper()}
    return [case for case in cases if len(case) == 1 and case.isascii() == letter.isascii()]


def _in_json(texts: list[str], *, only_ascii: bool) -> list[str]:
    return [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for text in texts]


def _any_of(texts: list[str]) -> str:
    """Return a pattern for any of the texts, which are of one length."""
    places = ["".join(sorted(set(letters))) for letters in zip(*texts, strict=True)]
    return "".join(f"[{place}]" if len(place) > 1 or place in "*?[" else place for place in places)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
