import pytest

from hermes_harness.base import redaction

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("error", "secrets"),
    [
        ("SMTP_PASS=abc refused", ["abc"]),
        ("postgres://u:p@ss@db", ["p@", "ss"]),
        ("password='a b c' refused", ["a b", "c'"]),
        ("API key 123e4567-e89b-42d3-a456-426614174000 is revoked", ["123e4567", "4266"]),
        (f"hf_{'abcdefghijklmnopq' * 2} is revoked", ["abcdef"]),
        ("no 5f4dcc3b5aa765d61d8327deb882cf99 here", ["5f4dcc"]),
        ("M_UNKNOWN_TOKEN syt_YWxpY2U_abcdefghij_klmnop", ["YWxp", "abcdef"]),
        ("POST https://hooks.example/a/123e4567-e89b-42d3-a456-426614174000 failed", ["123e", "/a"]),
        ("no answer from wss://example.org?room=private#here", ["private", "here"]),
        ("postgres://u:pa/ss@db", ["pa", "ss"]),
        ("DB_PW=abc refused", ["abc"]),
        ("Authorization: Basic dTpw", ["dTpw"]),
        ("\x1b[1mpassword\x1b[0m=hunter2 refused", ["hunter2"]),
        ("bad \x1b[31msk-\x1b[1mabcdef\x1b[0m", ["abcdef"]),
        ("bad s\x1b\x1b[0m[0mk-abcdef", ["sk-abcdef"]),
        ("no 5f4dcc3b5aa7\x9b1m65d61d8327de\x9b0mb882cf99 here", ["5f4dcc", "65d61d"]),
    ],
)
def test_a_credential_is_hidden(error, secrets):
    assert [secret for secret in secrets if secret in redaction.error_text(error)] == []


@pytest.mark.parametrize(
    "error",
    [
        "Authorization failed: bot was removed",
        "no such chat discord:1234567890123456789",
        "sync2googlecalendar.sh: not found",
        "cannot reach https://example.org:8448 at all",
        "i_am_not_a_key_at_all",
        "bypass=true is not allowed",
        "request 123e4567-e89b-42d3-a456-426614174000 failed",
    ],
)
def test_what_only_looks_like_one_is_shown(error):
    assert redaction.error_text(error) == error


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("\x1b[31mError:\x1b[0m no disk", "Error: no disk"),
        ("\x1b[2J\x1b[H\nno disk\nsecond line", "no disk"),
        ("\x1b[0m" * 500 + "no disk", "no disk"),
        ("\x1b[31m \x1b[0m", None),
    ],
)
def test_an_error_loses_its_escape_sequences_before_it_is_cut(error, shown):
    assert redaction.error_text(error) == shown


def test_a_quote_from_a_coloured_prompt_is_hidden():
    prompt = "Mail the \x1b[1mlaunch\x1b[0m codes"
    assert redaction.without_quotes("cannot run 'the launch codes'", prompt) == "cannot run [hidden]"


def test_a_quote_from_the_prompt_is_hidden():
    prompt = "Mail the\nlaunch codes to Sam"
    assert redaction.without_quotes("cannot run 'the launch codes' now", prompt) == "cannot run [hidden] now"
    assert redaction.without_quotes("cannot send mail", prompt) == "cannot send mail"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Timeout at 09:15 after 30s", "Timeout at 10:45 after 31s", True),
        ("run 7f3a failed", "run 9b21 failed", True),
        ("answered HTTP 429", "answered HTTP 401", False),
        ("429 from the server", "401 from the server", False),
        ("Script exited with code 2", "Script exited with code 127", False),
    ],
)
def test_the_gist(one, other, same):
    assert (redaction.gist(one) == redaction.gist(other)) == same
