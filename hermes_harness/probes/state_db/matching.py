"""Says when a word of a search matches. Messages are matched inside SQLite, so their text never leaves it."""

import json
import re
from functools import partial

SHORTEST_PREFIX = 3  # characters
SHORTEST_ID = 5  # an id begins with its year

# Hermes stores a message with images as JSON after "\0json:". SQLite would stop reading at that NUL.
_CONTENT = "iif(content < char(1), CAST(substr(CAST(content AS BLOB), 7) AS TEXT), content)"

# Each column, with how it spells a backslash. In JSON, a single one starts an escape such as \n.
_BACKSLASHES = {_CONTENT: rf"iif(json_valid({_CONTENT}), '\\', '\')", "tool_calls": r"'\\\\'"}

# Patterns for GLOB. A word starts after a gap, after an escape of JSON, or after a colour code.
_ESCAPED_GAPS = (r"\[bfnrt]", r"\u00[0-9ab]?", r"\u0[3-9a-f]??", r"\u[1-9a-f]???")
_STARTS = (r"[^a-zA-Z0-9À-˿\]", *_ESCAPED_GAPS, "\x1b*[[0-9][mK]", r"\u001b*[[0-9][mK]")


class Word:
    """A typed word without the punctuation around it. The ends of `c++`, `c#` and `5%` belong to it."""

    def __init__(self, typed: str) -> None:
        bare = re.search(r"[^\W_](.*[^\W_])?[+#%]*", typed)
        self.text = bare[0] if bare else typed
        self._folded = self.text.casefold()

    def is_in_names(self, session: str, names: str) -> bool:
        """Return whether it starts the session's id, or is anywhere in its case-folded names."""
        is_long_enough = len(self.text) >= min(SHORTEST_ID, len(session))
        is_id = is_long_enough and session.casefold().startswith(self._folded)
        return is_id or self._folded in names

    def in_message(self) -> str:
        """Return SQL for whether a row of `messages` has the word, in its text or its commands."""
        # LIKE quickly rules out most messages, but knows neither escapes nor other alphabets.
        plain = max(re.split(r'[^ -~]|["\\]', self.text), key=len)
        spellings = self._spellings()
        conditions = []
        for column, backslash in _BACKSLASHES.items():
            starts = [*map(_quoted, _STARTS), backslash] if _is_latin(self.text[0]) else ["''"]
            patterns = [f"{start} || {_quoted(rest)}" for rest in spellings for start in starts]
            exact = " OR ".join(f"' ' || {column} || ' ' GLOB '*' || {pattern}" for pattern in patterns)
            conditions.append(f"{column} LIKE {_quoted(f'%{plain}%')} AND ({exact})")
        return f"({' OR '.join(conditions)})"

    def _spellings(self) -> list[str]:
        """Return a pattern for each way in which the word may be stored, with all that follows it."""
        end = "[^a-zA-Z0-9]" if _is_latin(self.text[-1]) and len(self.text) < SHORTEST_PREFIX else ""
        # A tool's result is JSON, and a command is JSON inside JSON. Each may escape other alphabets.
        escape, quote = partial(_in_json, only_ascii=True), partial(_in_json, only_ascii=False)
        cases = [_cases(letter) for letter in self.text]
        quoted, escaped = list(map(quote, cases)), list(map(escape, cases))
        forms = [cases, quoted, escaped, map(escape, quoted), map(escape, escaped)]
        return list(dict.fromkeys("".join(map(_any_of, form)) + f"{end}*" for form in forms))


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalnum()


def _cases(letter: str) -> list[str]:
    cases = {letter, letter.lower(), letter.upper(), *("σς" if letter in "Σσς" else "")}
    return [case for case in cases if len(case) == 1 and case.isascii() == letter.isascii()]


def _in_json(texts: list[str], *, only_ascii: bool) -> list[str]:
    return [json.dumps(text, ensure_ascii=only_ascii)[1:-1] for text in texts]


def _any_of(texts: list[str]) -> str:
    """Return a pattern for any of the texts, which are of one length."""
    places = ["".join(sorted(set(letters))) for letters in zip(*texts, strict=True)]
    return "".join(f"[{place}]" if len(place) > 1 or place in "*?[" else place for place in places)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
