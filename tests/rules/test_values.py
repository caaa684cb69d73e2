import pytest

from hermes_harness.base import values

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "sequence",
    [
        "\x1b[31m",
        "\x1b[38;2;255;0;0m",
        "\x1b[4:3m",
        "\x1b[?25l",
        "\x1b[2 q",
        "\x9b31m",
        "\x1b]0;a title\x07",
        "\x1b]8;;https://example.org/é\x1b\\",
        "\x9d0;a title\x9c",
        "\x1bPq#0\n#1\x1b\\",
        "\x90q#0\x9c",
        "\x1b_Gf=100\x1b\\",
        "\x1b^note\x1b\\",
        "\x1bXnote\x1b\\",
        "\x1b(B",
        "\x1b7",
        "\x1b\x1b[0m",
    ],
    ids=ascii,
)
def test_an_escape_sequence_is_removed_whole(sequence):
    assert values.text(f"a{sequence}b {sequence}c") == "ab c"


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        ("a\x1b", "a"),
        ("a\x1b[38;5", "a"),
        ("a\x1b]8;;https://exam", "a"),
        ("a\x1b]0;never ended\nb", "a b"),
        ("a\x1b]0;never ended\x1b[0mb", "ab"),
        ("a\tb\x07c", "a b c"),
        ("list[31m] stays", "list[31m] stays"),
    ],
    ids=ascii,
)
def test_broken_sequences_and_other_control_characters(raw, shown):
    assert values.text(raw) == shown


@pytest.mark.parametrize(
    ("letters", "shown"), [(200, "x" * 200), (201, "x" * 199 + "…")], ids=["fits", "cut"]
)
def test_only_what_is_shown_counts_towards_the_length(letters, shown):
    assert values.text("\x1b[1mx\x1b[0m" * letters) == shown


@pytest.mark.parametrize("opening", ["\x9d\n", "\x1b]\n", "\x1b["], ids=ascii)
def test_many_unfinished_sequences_are_removed_in_one_pass(opening):
    assert values.without_escapes(opening * 100_000).strip() == ""
