"""The manual and the manifest say what the code does."""

import json
import re

import pytest

from hermes_harness import __version__
from hermes_harness.alerts import causes
from tests.support import REPO
from tests.support.machine import SCHEMA

pytestmark = pytest.mark.quick

MANIFEST = json.loads((REPO / "manifest.json").read_text())


def unmentioned(names, page):
    quoted = " ".join(re.findall(r"`([^`\n]+)`", (REPO / page).read_text()))
    return sorted(set(names) - set(re.findall(r"[\w-]+", quoted)))


def undescribed(node):
    if isinstance(node, dict):
        yield from (name for name, field in node.get("properties", {}).items() if "description" not in field)
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
        yield from undescribed(child)


def test_every_field_cause_flag_and_setting_is_documented(bare):
    assert list(undescribed(SCHEMA)) == []
    items = [cause.name for cause in causes.TABLE if cause.kind not in ("news", "setup")]
    assert unmentioned(items, "docs/stops.md") == []
    assert unmentioned(re.findall(r"--[a-z-]+", bare.output("--help")), "docs/commands.md") == []
    assert unmentioned(MANIFEST["barWidget"]["defaults"], "README.md") == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in [*REPO.glob("*.md"), *REPO.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", prose):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"


def test_the_versions_agree():
    assert MANIFEST["version"] == __version__
    assert f"version: {__version__}\n" in (REPO / "hermes_harness/companion/plugin.yaml").read_text()
