"""Removes credentials and prompts from the errors that Hermes records.

It matches patterns, so it can miss some.
"""

import re

from . import values

HIDDEN = "[hidden]"
QUOTE_LENGTH = 12  # a run of this many characters that is also in the prompt counts as a quote

_VALUE = r"""(?:"[^"]*"?|'[^']*'?|\S+)"""
_CREDENTIAL = (
    r"(?i)(?<=://)[^/\s]+(?=@)"  # in a URL
    r"""|\bauthorization["']?\s*[=:].*|\bbearer\s.*"""  # a header, of any scheme
    r"|--?(?:api[-_]?key|token|secret|password)\W+\S+"  # an option
    rf"""|(?:key|token)(?!: [a-z]+ )["']?\s*[=:]\s*{_VALUE}"""  # labelled, but not "API key: please log in"
    rf"""|(?:secret|password|passwd|passphrase|pwd|(?<![a-z])pass)["']?\s*[=:]\s*{_VALUE}"""
    r"|\b(?:key|token|secret)\b.{0,20}?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"  # a UUID that is called one
    r"|\b(?:sk-|hf_|gh[pousr]_|xox[a-z]-)[\w*-]{4,}|\d{6,}:[\w-]{20,}"  # an API key, a bot token
)
# The beginnings of the keys that Hermes's own redactor knows.
_KEY_PREFIXES = (
    r"sk[-_]|gh[pousr]_|github_pat_|xapp-|xox[a-z]-|AIza|pplx-|fal_|fc-|bb_live_|gAAAA|AKIA|rk_live_|SG\.|hf_"
    r"|r8_|npm_|pypi-|do[po]_v1_|(?<!_)am_|tvly-|exa_|gsk_|syt_|retaindb_|hsk-|mem0_|brv_"
    r"|xai-|ntn_|fw[-_]|fpk_|gl(?:pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|soat|ffct|wt)-|GR1348941|pk-lf-|eyJ"
)
_KEY = rf"(?<![A-Za-z\d])(?:{_KEY_PREFIXES})[\w.=-]{{8,}}|(?:_PW|CREDENTIALS?|AUTH)=\S+"
# Any part of a URL but its host may be a secret, as a webhook's path is.
_URL = r"""(?i)\b([a-z][a-z\d+.-]*://)(?:[^/\s]*@)?((?:\[[\da-f:]+\]|[\w.-]*)(?::\d+)?)[^\s"'<>]*"""
_WORD = r"[\w:+/=-]{16,}"


def error_text(value: object) -> str | None:
    """Return the first line of an error, with whatever looks like a credential hidden, and URLs cut short."""
    if not isinstance(value, str):
        return None
    plain = values.without_escapes(value).strip()[: 10 * values.MAX_TEXT]
    return without_labelled_secrets(re.sub(_KEY, HIDDEN, re.sub(_URL, r"\1\2", plain)))


def without_labelled_secrets(value: object) -> str | None:
    """Return the first line of an error, less what a label or its randomness shows to be a secret.

    Ids that users have stored were made from this, so it never changes.
    """
    if not isinstance(value, str):
        return None
    # Escape sequences go first: a colour code inside a key would keep the patterns from matching it.
    plain = values.without_escapes(value).strip()
    if not plain:
        return None
    line = plain[: 2 * values.MAX_TEXT].splitlines()[0]
    line = re.sub(_CREDENTIAL, HIDDEN, line)
    line = re.sub(_WORD, lambda word: HIDDEN if _is_random(word[0]) else word[0], line)
    return values.text(line) or None


def without_quotes(text: str, prompt: str) -> str:
    """Return the text with every passage hidden that also occurs in the prompt."""
    source = " ".join(values.without_escapes(prompt).split())
    length = min(QUOTE_LENGTH, len(source))
    quoted = {
        index
        for start in range(len(text) - length + 1)
        if text[start : start + length] in source
        for index in range(start, start + length)
    }
    marked = "".join("\0" if index in quoted else letter for index, letter in enumerate(text))
    return re.sub(r"\S*\0[\0\S]*", HIDDEN, marked)


def gist(error: str | None) -> str:
    """Return an error without the times, counts and ids that differ from one failure to the next.

    Status and exit codes stay.
    """
    code_or_noise = r"(?i)((?:^|\b(?:http|code|status|error|errno)\W{1,3})\d{1,3}\b)|\w*\d\w*"
    return re.sub(code_or_noise, r"\1", error or "")


def _is_random(word: str) -> bool:
    """Return whether the word looks like a generated key.

    It does if it has a long run of letters and digits that is neither a number nor a name like sync2calendar.
    """
    for run in re.findall(r"[A-Za-z\d]{16,}", word):
        numbers = len(re.findall(r"\d+", run))
        is_mixed = numbers > 1 or (numbers == 1 and not run.islower())
        if not run.isdigit() and (is_mixed or len(run) >= 32):
            return True
    return False
