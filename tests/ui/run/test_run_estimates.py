import re
from dataclasses import replace

import pytest

from hipguide.backends.placement import Device, Where
from hipguide.hardware.chips import chips
from hipguide.ladders.steps import steps_of
from hipguide.results import recorded_estimates
from tests.display.estimated import MI300X, MI355X, estimated, made_up, on_product
from tests.results.compared import write
from tests.ui import apps
from tests.ui.apps import LARGE, SMALL, make_app, open_app, screen_text, type_in
from tests.ui.run import test_run_pane
from tests.ui.run.test_run_pane import COUNTED, FINISHED, GPU, press, shows

recorded, script = test_run_pane.recorded, test_run_pane.script

WASTEFUL = replace(made_up(0.9), memory_read_bytes=2**32)
ON_MI300X = on_product("reduction", [WASTEFUL, 0.7, 0.6, "its loop has no end", 0.3, 0.27, 0.27])
ON_H100 = replace(FINISHED, backend="cuda", device=Device("NVIDIA H100", "sm_90", 132, 32, 0))


@pytest.fixture(autouse=True)
def shipped(recorded, tmp_path):
    """Every product has estimates, and the MI355X's are of twice the size."""
    others = [gpu for gpu in chips() if gpu not in (MI300X, MI355X)]
    records = [*ON_MI300X, *on_product("reduction", [0.8] * 7, MI355X, 2**29, 2**31)]
    for index, gpu in enumerate(others):
        records += on_product("reduction", [1 + index / 2] * 7, gpu)
    recorded_estimates.write("reduction", records)
    write(tmp_path / "gpu/reduction.json", ON_H100)
    hashes = (step.source_hash for step in steps_of("reduction"))
    steps = (replace(s, source_hash=h) for s, h in zip(COUNTED.steps, hashes, strict=True))
    write(tmp_path / "emulator/reduction.json", replace(COUNTED, steps=tuple(steps)))


@pytest.mark.parametrize(
    ("survey", "size", "keys", "ascii_only"),
    [
        pytest.param(apps.NO_GPU, SMALL, "3", False, id="first_screen"),
        pytest.param(apps.NO_GPU, SMALL, "3 down down down", True, id="no_estimate_in_ascii"),
        pytest.param(apps.NO_GPU, LARGE, "3 down", False, id="wide"),
        pytest.param(apps.NO_GPU, SMALL, "3 R", False, id="roofline"),
        pytest.param(apps.NO_GPU, SMALL, "3 P", False, id="products"),
        pytest.param(GPU, SMALL, "3 r", False, id="error_on_an_amd_gpu"),
    ],
)
def test_screen(snap_compare, script, survey, size, keys, ascii_only):
    script.outcome = estimated(FINISHED, ON_MI300X)
    app = make_app(survey, ascii_only=ascii_only)
    assert snap_compare(app, terminal_size=size, run_before=lambda p: press(p, *keys.split()))


async def test_another_product_has_its_own_estimates_and_at_another_size_they_are_rates():
    async with open_app() as pilot:
        await press(pilot, "3")
        assert re.search(r"interleaved +0.55 to 1.5 ms +1.200 ms", screen_text(pilot.app))
        await press(pilot, "d")
        await type_in(pilot, "MI355X")
        assert pilot.app.where == Where("emulator", MI355X)
        await shows(pilot, "Estimated: 2^29 on an MI355X")
        # 2^31 bytes in 0.8 ms, give or take 1.64 times; and 2^30 in 1.2 ms.
        assert re.search(r"interleaved +1,600 to 4,400 +895", screen_text(pilot.app))


async def test_the_bound_that_is_named_is_the_estimates():
    async with open_app(size=LARGE) as pilot:
        await press(pilot, "3", *["down"] * 4)
        text = screen_text(pilot.app)
    assert "Probably bound by latency that its waves do not hide on an MI300X" in text
    assert "memory bandwidth" not in text


async def test_the_chart_goes_from_the_estimates_through_the_counts_to_the_recorded_times(script):
    script.outcome = COUNTED
    async with open_app(size=LARGE) as pilot:
        await press(pilot, "3", "r")
        titles = []
        for _ in range(3):
            titles.append(re.search("┌─ (.*?) ─", screen_text(pilot.app))[1])
            await press(pilot, "m")
    assert titles[0].startswith(("GB/s, estimated", "Est. MI300X"))
    assert titles[1:] == ["LDS conflict cycles", "GB/s on H100"]


async def test_an_nvidia_gpus_own_times_lead_and_have_no_error(script):
    script.outcome = ON_H100
    async with open_app(apps.H100, size=LARGE) as pilot:
        await press(pilot, "3", "r")
        headings = screen_text(pilot.app).splitlines()[2]
    assert headings.index("Median") < headings.index("Est. MI300X")
    assert "error" not in headings


async def test_a_table_with_room_for_times_alone_is_not_called_estimated(script):
    script.outcome = ON_H100
    async with open_app(apps.H100) as pilot:
        await press(pilot, "3", "r")
        text = screen_text(pilot.app)
    assert ("Median" in text, "Est. " in text, "Estimated:" in text) == (True, False, False)


async def test_the_details_hold_an_estimate_to_the_time_of_its_own_gpu(script):
    script.outcome = estimated(FINISHED, ON_MI300X)
    async with open_app(GPU, size=(120, 60)) as pilot:
        await press(pilot, "3", "r", "shift+tab")
        text = " ".join(screen_text(pilot.app).split())
    assert "the model is 25% too low, and the time is inside its range" in text  # 0.9 of 1.2 ms
    assert re.search(r"latency 70% .* L1 1.25 GiB 50%", text)
