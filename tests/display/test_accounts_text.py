from dataclasses import replace

import pytest
from rich.console import Console

from hipguide.display.accounts import account_line, change_cell
from hipguide.display.history.compare import comparison_lines
from hipguide.display.report import run_report
from hipguide.ladders.steps import ladder_names, steps_of
from hipguide.results import history
from hipguide.results.accounts import accounts
from hipguide.results.causes import shift
from hipguide.results.compare import compare
from tests.results.advised import advice, advised
from tests.results.compared import counted, stored


def recorded_lines(ladder):
    found = accounts(steps_of(ladder), None, history.recorded(ladder))
    return {name: account_line(account).plain for name, account in found.items()}


def report(run, ladder):
    console = Console(width=100)
    with console.capture() as capture:
        console.print(
            run_report(run, 100, accounts(steps_of(ladder), run, history.recorded(ladder)))
        )
    return " ".join(capture.get().split())


@pytest.mark.parametrize("ladder", ladder_names())
def test_every_bundled_step_says_what_holds_it_back(ladder):
    lines = recorded_lines(ladder)
    assert list(lines) == [step.name for step in steps_of(ladder) if not step.is_for_nvidia]
    assert all(line.startswith(("Held back by", "Probably bound by")) for line in lines.values())


@pytest.mark.parametrize(
    ("ladder", "step", "held", "following"),
    [
        ("transpose", "lds-tile", "LDS bank conflicts", "padded removes"),
        ("transfers", "pageable", "copies of pageable memory", "pinned removes copies of pageable"),
        ("launches", "graph", "many very short kernels", "fused removes that"),
        ("multi-gpu", "one-device", "running on one GPU alone", "split removes"),
    ],
)
def test_a_step_names_the_cause_that_its_child_was_written_to_remove(ladder, step, held, following):
    line = recorded_lines(ladder)[step]
    assert line.startswith(f"Held back by {held}")
    assert f"Next, {following}" in line


def test_a_gpus_report_says_whose_code_it_explains_and_how_to_explain_an_edit():
    run = history.recorded("transpose")[0]
    first, *rest = run.steps
    said = report(replace(run, steps=(replace(first, source_hash="edited"), *rest)), "transpose")
    assert "lds-tile: Held back by LDS bank conflicts" in said
    assert "come from gfx942 code in the emulator, and not from these times" in said
    assert "strided: Held" not in said
    assert "To see what holds back strided, run the same once with --backend emulator" in said


def test_a_step_that_only_nvidia_runs_is_not_sent_to_the_emulator():
    run, console = history.recorded("transpose")[0], Console(width=200)
    with console.capture() as capture:
        console.print(run_report(run, 200, {}, for_nvidia=["strided"]))
    assert "To see what holds back lds-tile, padded, run" in capture.get()


def test_a_narrow_cell_keeps_the_bad_news_longest():
    change = shift(advised(advice("divergence")), advised(advice("bank-conflict"), barriers=500))
    assert [change_cell(change, width).plain for width in (60, 30, 15)] == [
        "-divergence +bank-conflict, 500 new barriers",
        "-divergence +bank-conflict",
        "+bank-conflict",
    ]


def test_a_comparison_of_counts_leads_with_the_cause_and_charts_what_moved_in_no_colour():
    slow, fixed = advised(advice("uncoalesced"), global_lines=5600), advised(global_lines=100)
    runs = (replace(counted(), steps=(step,)) for step in (slow, fixed))
    lines = comparison_lines(compare(stored(*runs)), 100)
    said = " ".join(" ".join(line.plain for line in lines).split())
    assert "removes uncoalesced access, and has 56.0x fewer cache lines. Step Run Lines" in said
    assert "100 56.0x lower" in said
    assert not any("green" in str(span.style) for line in lines for span in line.spans)


def test_a_count_that_rises_is_the_next_steps_price_and_not_its_point():
    found = accounts(steps_of("softmax"), None, history.recorded("softmax"))
    line = account_line(found["wave-per-row"]).plain
    assert "Next, block-per-row: one block for each row, at the price of " in line
    assert line.endswith("x more LDS instructions.")
