"""`hipguide run` gives advice on the user's own steps, and gates on it."""

import json
import re
from pathlib import Path

import pytest

from tests.cli.calling import call

pytestmark = pytest.mark.verify


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a copy in a folder, beside `transpose/strided`, whose stores are uncoalesced."""
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()

    def run(original, *words):
        call(capsys, "new", f"transpose/{original}", f"src/my-{original}.hip")
        steps = ("transpose/strided", "--kernel", f"src/my-{original}.hip")
        return call(capsys, "run", *steps, "--backend", "emulator", *words)

    return run


def test_advice_names_a_file_that_an_editor_can_open_and_fails_only_if_asked(run):
    status, out, _ = run("strided")
    ((file, line),) = re.findall(r"^(\S+):(\d+): advice: .*\[uncoalesced\]$", out, re.MULTILINE)
    assert status == 0
    assert "output[" in Path(file).read_text().splitlines()[int(line) - 1]

    status, out, _ = run("strided", "--fail-on", "advice", "--json")
    finding = json.loads(out)["runs"][0]["steps"][-1]["findings"][0]
    assert (status, finding["kind"], finding["line"]) == (1, "uncoalesced", int(line))
    assert {"severity", "kernel", "file", "message", "fix", "page", "related"} < finding.keys()


def test_an_ignored_kind_is_left_out(run):
    assert "[uncoalesced]" not in run("strided", "--ignore", "Uncoalesced,spill", "--minor")[1]


def test_the_slow_step_beside_the_users_own_does_not_fail_the_gate(run):
    status, out, _ = run("padded", "--fail-on", "advice")
    assert (status, "my-padded: nothing to improve that hipguide can see." in out) == (0, True)
