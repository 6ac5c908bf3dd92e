"""The scan's hand-overs, and the paths that only many tiles reach."""

import shlex
import subprocess
import sys

import pytest

from hipguide.ladders.steps import find_step
from tests.guide.reading import fences_of, prose
from tests.measure.running import edited, emulate

pytestmark = pytest.mark.verify

LOOK_BACK = find_step("scan/look-back")
NO_RELEASE, NO_ACQUIRE = "handed over with no release", "made no acquire"
MANY_TILES = "540003"  # more of them than a wave has lanes
SMALL_TILES = {"BLOCK": "64", "LOADS": "1"}  # of 256 elements


def bugs_of(result):
    return [each for each in result.findings if each.reaches("warning")]


@pytest.mark.parametrize(
    ("fence", "words", "target"),
    [
        ("release_fence<RELEASE>();", NO_RELEASE, "gfx942"),
        ("acquire_fence<ACQUIRE>();", NO_ACQUIRE, "gfx942"),
        ("release_fence<RELEASE>();", NO_RELEASE, "gfx1201"),
        ("acquire_fence<ACQUIRE>();", NO_ACQUIRE, "gfx1201"),
    ],
)
def test_a_fence_that_is_taken_out_is_reported(fence, words, target):
    step = edited(edited(LOOK_BACK, fence, ""), MANY_TILES, "1")
    bugs = bugs_of(emulate(step, target, size="1"))
    assert {each.kind for each in bugs} == {"missing-fence"}
    assert all(words in each.message for each in bugs)


def test_the_pages_commands_narrow_each_fence_and_are_told_so():
    commands = fences_of("scan", "sh")[0].replace("\\\n", " ").splitlines()
    for command, words in zip(commands, (NO_RELEASE, NO_ACQUIRE), strict=True):
        program = [sys.executable, "-m", *shlex.split(command), "--no-estimate"]
        done = subprocess.run(program, capture_output=True, text=True)
        assert done.returncode == 0  # a warning is shown unasked, and fails nothing
        assert words in done.stdout
        assert f'"{words}"' in prose("scan")


def test_a_check_size_takes_a_look_back_into_its_second_lap():
    forgetful = edited(
        find_step("scan/padded"), "carry += last_lane(wave", "carry = last_lane(wave"
    )
    result = emulate(forgetful, size="1")
    assert result.status == "wrong"
    assert MANY_TILES in result.message


@pytest.mark.parametrize("name", ["registers", "three-passes"])
def test_totals_that_fill_several_tiles_get_a_level_of_their_own(name):
    result = emulate(find_step(f"scan/{name}"), size=str(256**2 + 300), defines=SMALL_TILES)
    assert result.status == "passed"
