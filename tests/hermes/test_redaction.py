"""Each kind of key that Hermes's own redactor knows is hidden here too."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_harness.base import redaction
from tests.support import STORE


def test_each_key_that_hermes_knows_is_hidden(release, tmp_path):
    python = STORE / f"hermes-{release}/bin/python"
    if not python.exists():
        pytest.skip(f"no real Hermes {release}: see `scripts/provision`")
    script = "import json; from agent import redact; print(json.dumps(redact._PREFIX_PATTERNS))"
    patterns = json.loads(subprocess.check_output([python, "-c", script], env={"HOME": str(tmp_path)}))
    assert len(patterns) > 30

    @settings(derandomize=True, database=None, deadline=None, max_examples=5)
    @given(st.tuples(*(st.from_regex(f"(?a){pattern}", fullmatch=True) for pattern in patterns)))
    def check(keys):
        assert [key for key in keys if redaction.error_text(f"bad {key} here") != "bad [hidden] here"] == []

    check()
