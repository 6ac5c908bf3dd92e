"""The sum and the histogram that finish in one launch, where their ladders' checks do not reach."""

import re

import numpy as np
import pytest

from hipguide import run_kernel
from hipguide.compiler.clang import Clang
from hipguide.ladders.steps import find_step
from hipguide.measure.compile import compile_step
from tests.measure.running import edited, emulate

pytestmark = pytest.mark.verify
SUM, HISTOGRAM = find_step("reduction/one-launch"), find_step("histogram/spread-totals")
BLOCK = 64


def sum_of(values, workers):
    total = np.full(1, 77, np.float32)
    arguments = [np.asarray(values, np.float32), total, len(values)]
    defines = {"BLOCK": BLOCK, "LOADS": 1}
    report = run_kernel(SUM.unit, "reduce", workers + 1, BLOCK, arguments, defines=defines)
    assert not [each for each in report.findings if each.reaches("warning")]
    return total[0]


@pytest.mark.parametrize("first", [0.0, -0.0, 2.0**-149, np.inf, np.nan])
def test_any_sum_passes_through_a_mailbox(first):
    """The second worker's sum is a zero, which must not look like an empty box."""
    np.testing.assert_equal(sum_of([first, *[0] * 999], workers=2), np.float32(0) + first)


def test_a_thread_may_collect_several_sums():
    values = np.random.default_rng(0).integers(1, 100, 40_003)
    assert sum_of(values, workers=2 * BLOCK + 3) == values.sum()


@pytest.mark.parametrize(
    ("step", "old", "new"),
    [
        (SUM, "store_relaxed(mailbox, 0u);", ""),
        (HISTOGRAM, "atomicExch(total, Total(0));", ""),
    ],
    ids=["sum", "histogram"],
)
def test_a_launch_that_leaves_its_state_behind_is_caught(step, old, new):
    assert emulate(edited(step, old, new), size="30000").status == "wrong"


def test_a_plain_store_to_a_mailbox_is_reported():
    plain = edited(SUM, "store_relaxed(mailbox, bits ?", "*mailbox = (bits ?")
    assert "global-race" in {each.kind for each in emulate(plain, size="30000").findings}


@pytest.mark.parametrize("step", [SUM, HISTOGRAM], ids=["sum", "histogram"])
def test_on_an_mi300_the_loads_are_in_flight_together_and_no_cache_is_written_back(step):
    assembly = compile_step(step, {}, Clang("gfx942")).compiled.binary.assembly
    between_waits = re.split(r"s_waitcnt vmcnt", assembly)
    assert max(each.count("global_load_dwordx4") for each in between_waits) == 4
    assert "buffer_wbl2" not in assembly
