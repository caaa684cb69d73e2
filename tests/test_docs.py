"""The manual and the manifest say what the code does."""

import json
import re

import pytest

from hermes_harness import __version__
from tests.support import REPO
from tests.support.machine import SCHEMA

pytestmark = pytest.mark.quick

MANIFEST = json.loads((REPO / "manifest.json").read_text())


def unmentioned(names, page):
    quoted = " ".join(re.findall(r"`([^`\n]+)`", (REPO / page).read_text()))
    return sorted(set(names) - set(re.findall(r"[\w-]+", quoted)) - {"harness"})


def test_every_field_flag_and_setting_is_documented(bare):
    fields = re.findall(r'"(\w+)"', " ".join(re.findall(r'"required": (\[.*?\])', json.dumps(SCHEMA))))
    assert unmentioned(fields, "docs/telemetry.md") == []
    assert unmentioned(re.findall(r"--[a-z-]+", bare.output("--help")), "docs/commands.md") == []
    assert unmentioned(MANIFEST["barWidget"]["defaults"], "README.md") == []


def test_every_link_leads_somewhere():
    for page in [REPO / "README.md", *REPO.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for target in re.findall(r"\]\((?!https:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_versions_agree():
    assert MANIFEST["version"] == __version__
    assert f"version: {__version__}\n" in (REPO / "hermes_harness/companion/plugin.yaml").read_text()
