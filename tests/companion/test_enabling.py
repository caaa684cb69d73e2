"""The companion's name goes into config.yaml and out of it, and nothing else changes."""

import os
import random

import pytest
import yaml

from hermes_harness import enabling
from hermes_harness.base.environment import Environment
from hermes_harness.base.errors import SourceError
from tests.support.homes import TEMPLATE

pytestmark = pytest.mark.quick

NAME = "hermes-harness"
BLOCK = "plugins:\n  enabled:\n    - NAME\n"
# The setup inserts what is between « and », and `remove` takes just that out again.
REVERSIBLE = [
    f"«{BLOCK}»",
    f"# only a comment\n«{BLOCK}»",
    f"---\n«{BLOCK}»",
    f"---\n«{BLOCK}»...\n",
    f"model: a\n# the end\n«{BLOCK}»",
    f"model: a\n«{BLOCK}»...\n# after the end\n",
    f"model: a  # no final newline«\n{BLOCK.rstrip()}»",
    f"«{BLOCK}»prompt: |\n  a newline would change this",
    f"prompt: |+\n  kept\n\n«{BLOCK}»",
    f"number: .nan\nday: 2026-01-01\n«{BLOCK}»",
    "model:\n    name: a\n«plugins:\n    enabled:\n        - NAME\n»",
    "toolsets:\n- a\n«plugins:\n  enabled:\n  - NAME\n»",
    "  model: a\n«  plugins:\n    enabled:\n      - NAME\n»",
    "{model: a«, plugins: {enabled: [NAME]}»}",
    "plugins:  # mine\n«  enabled:\n    - NAME\n»model: a\n",
    "plugins: {«enabled: [NAME]»}\n",
    "plugins: {disabled: [a]«, enabled: [NAME]»}\n",
    "plugins:\n«   enabled:\n      - NAME\n»   disabled: [a]\n",
    "plugins:\n  enabled:  # none yet\n«    - NAME\n»",
    "plugins:\n  enabled: [«NAME»]  # none yet\n",
    "plugins:\n  enabled: [ a, 'b'«, NAME» ]\n",
    "plugins:\n  enabled: [\n    a«, NAME»,  # first,\n  ]\n",
    "plugins:\n  enabled:\n    - a  # first\n«    - NAME\n»    # - b\nmodel: a\n",
    "plugins:\n  enabled:\n  - a\n«  - NAME\n»  disabled: []\n",
    "plugins:\n  enabled:\n  - a«\n  - NAME»",
    "note: é 日本 😀\n\"plugins\":\n  'enabled': [a«, NAME»]\n",
    "plugins: &all\n  enabled: &names\n    - a\n«    - NAME\n»",
    "first: &a b\nplugins:\n  enabled: [*a«, NAME»]\n",
    "first: &a b\nplugins:\n  enabled:\n«    - NAME\n»    - c\n    - *a\n",
    "base: &a {x: 1}\nplugins:\n«  enabled:\n    - NAME\n»  <<: *a\n",
    "plugins: {enabled: [a]}\nplugins:\n  enabled: [b]\n  enabled: [c«, NAME»]\n",
    "plugins: {enabled: [a]}\nplugins:\n«  enabled:\n    - NAME\n»",
]
# Before the setup, after it, and after `remove`, which cannot know what was there.
IRREVERSIBLE = [
    ("plugins:\n", BLOCK, ""),
    ("plugins:\n  enabled:\n", BLOCK, ""),
    ("plugins: null  # a\n", "plugins: {enabled: [NAME]}  # a\n", "plugins: {}  # a\n"),
    ("plugins:\n  enabled: ~\n", "plugins:\n  enabled: [NAME]\n", "plugins:\n  enabled: []\n"),
    ("plugins: {enabled: []}\n", "plugins: {enabled: [NAME]}\n", "plugins: {}\n"),
    ("plugins:\n  disabled:\n    - NAME\n", f"{BLOCK}  disabled:\n", "plugins:\n  disabled:\n"),
    (
        "plugins: {enabled: [NAME, a, 'NAME'], disabled: [b, NAME, c]}",
        "plugins: {enabled: [NAME, a, 'NAME'], disabled: [b, c]}",
        "plugins: {enabled: [a], disabled: [b, c]}",
    ),
    (*["plugins:\n  enabled:\n  - a\n  - NAME # why\n"] * 2, "plugins:\n  enabled:\n  - a\n   # why\n"),
]
REFUSED = [
    ("plugins: [a]\n", "cannot be edited safely"),
    ("plugins:\n  enabled: SECRET\n", "cannot be edited safely"),
    ("plugins:\n  enabled: &names [a]\nother: *names\n", "cannot be edited safely"),
    ("other: &all {enabled: [a]}\nplugins: *all\n", "cannot be edited safely"),
    ("base: &a {disabled: [NAME]}\nplugins: {<<: *a}\n", "cannot be edited safely"),
    ("itself: &a [*a]\n", "cannot be edited safely"),
    ("- SECRET\n", "should be a mapping"),
    ("a: 1\n---\nb: SECRET\n", r"not valid YAML \(line 2\)"),
    ("a: \udce9\n", "not UTF-8"),
]


@pytest.fixture
def config(tmp_path):
    return tmp_path / "config.yaml"


def encoded(text):
    return text.replace("NAME", NAME).encode(errors="surrogateescape")


def added(config):
    variables = {"HOME": str(config.parent), "HERMES_MANAGED_DIR": str(config.parent / "managed")}
    enabling.add_name(Environment(variables), str(config))
    return config.read_bytes()


def removed(config):
    enabling.remove_name(str(config))
    return config.read_bytes()


def stages(marked):
    start, inserted, end = marked.replace("»", "«").split("«")
    return start + end, start + inserted + end, start + end


@pytest.mark.parametrize("is_from_windows", [False, True])
@pytest.mark.parametrize("texts", [*map(stages, REVERSIBLE), *IRREVERSIBLE], ids=lambda texts: texts[0])
def test_each_form_gets_the_name_and_loses_it(config, texts, is_from_windows):
    if is_from_windows:
        texts = ["\ufeff" + text.replace("\n", "\r\n" if "\n" in texts[0] else "\n") for text in texts]
    before, enabled, after = map(encoded, texts)
    config.write_bytes(before)
    assert (added(config), added(config), removed(config)) == (enabled, enabled, after)


def test_a_large_template_comes_back(config):
    config.write_text(TEMPLATE)
    assert yaml.safe_load(added(config))["plugins"] == {"enabled": [NAME]}
    assert removed(config) == TEMPLATE.encode()


def test_a_missing_file_is_made_private_and_only_by_the_setup(config):
    enabling.remove_name(str(config))
    assert not config.exists()
    assert (added(config), config.stat().st_mode & 0o777) == (encoded(BLOCK), 0o600)


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_what_cannot_be_proved_is_left_alone_and_not_quoted(config, text, message):
    config.write_bytes(encoded(text))
    with pytest.raises(SourceError, match=message) as refusal:
        added(config)
    assert (config.read_bytes(), "SECRET" in str(refusal.value).split()) == (encoded(text), False)


@pytest.mark.parametrize("message", ["read-only", "hard link"])
def test_a_file_that_should_not_be_replaced_is_left_alone(config, message):
    config.write_text("model: a\n")
    if message == "read-only":
        config.chmod(0o444)
    else:
        os.link(config, config.with_name("link"))
    with pytest.raises(SourceError, match=message):
        added(config)
    assert config.read_text() == "model: a\n"


@pytest.mark.parametrize("managed", ["plugins: {enabled: [a]}", "plugins: {disabled: [NAME]}"])
def test_a_managed_file_that_overrides_the_name_is_named(config, managed):
    config.write_text("model: a\n")
    (config.parent / "managed").mkdir()
    (config.parent / "managed/config.yaml").write_bytes(encoded(managed))
    with pytest.raises(SourceError, match=r"managed/config\.yaml overrides"):
        added(config)
    assert config.read_text() == "model: a\n"


def random_config(chance):
    """Settings, and their text in some style, with comments between the lines."""
    plugins = {"enabled": chance.sample(["a", "b c", "é", "x#y"], chance.randint(1, 4)), "disabled": ["d"]}
    plugins = dict(chance.sample(list(plugins.items()), chance.randint(1, 2)))
    sections = {"plugins": plugins, "model": {"name": "😀"}, "skills": {"enabled": [NAME]}, "n": None}
    settings = dict(chance.sample(list(sections.items()), chance.randint(1, 4)))
    text = yaml.safe_dump(
        settings,
        sort_keys=False,
        allow_unicode=True,
        indent=chance.randint(2, 5),
        default_flow_style=chance.choice([False, False, None, True]),
        default_style=chance.choice([None, None, "'", '"']),
        explicit_start=chance.random() < 0.2,
        explicit_end=chance.random() < 0.2,
        width=1000,
    )
    extras = ["", "", "", "  # a, b", "\n", f"\n# - {NAME}"]
    text = "\n".join(line + chance.choice(extras) for line in text.splitlines()) + chance.choice(["", "\n"])
    return settings, chance.choice(["", "\ufeff"]) + text.replace("\n", chance.choice(["\n", "\r\n", "\r"]))


def test_any_style_gains_only_the_name_and_comes_back_byte_for_byte(config):
    for seed in range(500):
        settings, text = random_config(random.Random(seed))
        config.write_bytes(before := text.encode())
        after = added(config)
        plugins = settings.get("plugins", {})
        wanted = settings | {"plugins": plugins | {"enabled": [*plugins.get("enabled", []), NAME]}}
        assert yaml.safe_load(after) == wanted, seed
        remaining = iter(after)
        assert all(byte in remaining for byte in before), seed  # each old byte is there, in its order
        assert removed(config) == before, seed
