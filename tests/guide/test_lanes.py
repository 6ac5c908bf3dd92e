"""Lane diagrams, read back as a person would and held to the formulas of AMD's manuals."""

import pytest

from hipguide.errors import UsageError
from hipguide.guide.audience import Audience
from hipguide.guide.contents import Page
from hipguide.guide.directives import expand


def drawn(arguments):
    """The words of each line of the diagram, without its box."""
    markdown = expand(Page("test", "Tests", 0, f"::layout {arguments}"), Audience())
    lines = markdown.split("```")[1].splitlines()[1:]
    return [line.replace("│", " ").split() for line in lines if "─" not in line]


def numbers(span):
    ends = span.removeprefix("v").split("-")
    return range(int(ends[0]), int(ends[-1]) + 1)


@pytest.mark.parametrize(
    ("arguments", "size", "place"),
    [
        (
            "mfma_f32_32x32x8f16 CDNA3",
            32,
            lambda i, j: (j + 32 * (i // 4 % 2), 4 * (i // 8) + i % 4),
        ),
        ("wmma_f32_16x16x16_f16_w32 RDNA3", 16, lambda i, j: (j + 16 * (i % 2), i // 2)),
        ("wmma_f32_16x16x16_f16_w32_gfx12 RDNA4", 16, lambda i, j: (j + 16 * (i // 8), i % 8)),
    ],
)
def test_every_row_of_d_is_in_its_lane_and_register(arguments, size, place):
    (_, *columns), *runs = drawn(f"{arguments} D")
    found = {
        (row, int(column)): (int(lane), register)
        for rows, *lanes, registers in runs
        for row, register in zip(numbers(rows), numbers(registers), strict=True)
        for column, lane in zip(columns, lanes, strict=True)
        if column != "…"
    }
    assert found == {(i, j): place(i, j) for i in range(size) for j in (0, 1, 2, size - 1)}


def test_a_is_drawn_with_k_across_and_its_type_decides_the_runs():
    heading, first_row, *_, registers = drawn("mfma_scale_f32_32x32x64_f8f6f4 CDNA4 A fp8")
    assert heading[1:] == ["0-15", "16-31", "32-47", "48-63"]
    assert first_row[1:] == ["0", "32", "0", "32"]
    assert registers == ["v0-3", "v0-3", "v4-7", "v4-7"]
    assert drawn("mfma_scale_f32_32x32x64_f8f6f4 CDNA4 A fp4")[0][1:] == ["0-31", "32-63"]


def test_copies_blocks_and_parts_of_a_register_are_named():
    assert drawn("wmma_f32_16x16x16_f16_w32 RDNA3 A")[2] == ["1", "1+17"]
    assert drawn("mfma_f32_4x4x4f16 CDNA B")[-1] == ["b15:0-3", "60", "61", "62", "63", "v0-1"]
    assert drawn("smfmac_f32_16x16x32_f16 CDNA3 index")[-1][:3] == ["v0", "bits", "0-7"]


def test_a_builtin_that_the_generation_lacks_is_refused():
    with pytest.raises(UsageError, match="gfx950 has no mfma_f32_16x16x8_xf32"):
        drawn("mfma_f32_16x16x8_xf32 CDNA4 A")
