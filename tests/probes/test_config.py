import os

import pytest
import yaml

from hermes_harness.probes import config as probe
from tests.support.homes import TEMPLATE
from tests.support.machine import RECORD

CONFIG = ".hermes/config.yaml"


@pytest.mark.parametrize(
    ("config", "model", "provider"),
    [
        ("model:\n  provider: custom\n  api_key: FAKE\n  default: demo\n", "demo", "custom"),
        ("model: qwen3:8b", "qwen3:8b", None),
        ("model: 'quoted # model' # a comment\nprovider: nous", "quoted # model", "nous"),
        ("\ufeffmodel:\r\n  default: demo\r\n", "demo", None),
        ("model: {name: c, model: b, default: ''}", "b", None),
        ("model: {name: c}", "c", None),
        ("model: {default: {model: inner, provider: nested}}", "inner", "nested"),
        ("base: &base {default: merged}\nmodel: {<<: *base}", "merged", None),
        ("model: first\nmodel: last", "last", None),
        ("model: ${MODEL}", "${MODEL}", None),
        ("model: 4.10", "4.1", None),
        ("model: {default: {api_key: FAKE}}", None, None),
        ("auxiliary:\n  model: other\nmodel:", None, None),
        ("# only a comment", None, None),
        pytest.param(TEMPLATE, "demo", "custom", id="template"),
    ],
)
def test_the_model_is_resolved_as_hermes_does(machine, config, model, provider):
    machine.env["MODEL"] = "FAKE"
    machine.write(CONFIG, config)
    for _cold_then_cached in range(2):
        status = machine.status()
        assert (status["activeModel"], status["harness"]["problems"]) == (model or "", [])
        assert status["harness"]["profiles"][0]["provider"] == provider
        assert "FAKE" not in str(status)


def test_a_symlink_is_followed_and_its_changes_are_seen(machine):
    (machine.home / CONFIG).symlink_to(machine.write("dotfiles/hermes.yaml", "model: one"))
    assert machine.status()["activeModel"] == "one"
    machine.write("dotfiles/hermes.yaml", "model: two")
    assert machine.status()["activeModel"] == "two"


def test_a_symlink_to_another_users_file_is_refused(machine, monkeypatch):
    target = machine.write("theirs.yaml", "model: one")
    (machine.home / CONFIG).symlink_to(target)
    if target.stat().st_uid == 0:
        os.chown(target, 4242, 4242)
    else:
        monkeypatch.setattr("os.geteuid", lambda: 4242)
    assert "another user" in machine.problem("config")


@pytest.mark.parametrize(("target", "cause"), [(".env", "credentials"), ("gone", "does not exist")])
def test_a_symlink_that_leads_astray_is_a_problem(machine, target, cause):
    machine.write(".hermes/.env", "model: FAKE")
    (machine.home / CONFIG).symlink_to(target)
    assert cause in machine.problem("config")


@pytest.mark.parametrize(
    "config",
    [
        "api_key: 'FAKE\nmodel: [",
        "key: !FAKE x",
        "key: *FAKE",
        "key: !!int FAKE",
        "key: !!bool FAKE",
        "a: 2026-13-45",
    ],
)
def test_broken_yaml_is_named_but_never_quoted(machine, config):
    machine.write(CONFIG, config)
    assert "not valid YAML" in machine.problem("config")
    assert "fake" not in machine.output().lower()


def test_aliases_that_multiply_are_refused(machine):
    levels = [f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}" for n in range(1, 50)]
    machine.write(CONFIG, "\n".join(["a0: &a0 {k: v}", *levels]))
    assert "250,000 values" in machine.problem("config")


def test_the_managed_file_wins_key_by_key(machine):
    machine.write(CONFIG, "model: {default: mine, provider: own}")
    assert machine.status()["activeModel"] == "mine"
    machine.write("managed/config.yaml", "model: {default: theirs}")
    profile = machine.harness()["profiles"][0]
    assert (profile["model"], profile["provider"]) == ("theirs", "own")


def test_the_record_supplies_a_model_only_where_the_config_has_none(machine):
    machine.write(RECORD, {"activeModel": "recorded"})
    assert (machine.status()["activeModel"], machine.harness()["modelSource"]) == ("recorded", "record")
    machine.write(CONFIG, "model: configured")
    assert (machine.status()["activeModel"], machine.harness()["modelSource"]) == ("configured", "live")


@pytest.mark.parametrize(
    ("config", "seconds"),
    [
        ("_config_version: 53", None),
        ("_config_version: 54", 0),
        ("_config_version: 54\nagent: {clarify_timeout: 90}", 90),
    ],
)
def test_a_question_has_no_limit_in_a_newer_config_unless_one_is_set(config, seconds):
    assert probe._extract_config(yaml.safe_load(config), {}).agent_clarify_timeout == seconds
