"""`hipguide layout`: which lane and register hold each element of a matrix operand."""

import click
from rich.text import Text

from hipguide.catalog.local import amd_gpus
from hipguide.cli import complete
from hipguide.cli.common import arch_option, console, detect, json_option, print_json, why
from hipguide.display.layout import LayoutPage
from hipguide.hardware.layouts.cells import layout_of
from hipguide.hardware.layouts.instructions import SMALL_FLOATS, find_instruction, targets_with
from hipguide.hardware.targets import Target, find_target


@click.command()
@click.argument("builtin", shell_complete=complete.matrix_builtins)
@arch_option("Default: this GPU, else the first that has it.")
@click.option(
    "--matrix",
    type=click.Choice(["A", "B", "C", "D", "index"], case_sensitive=False),
    metavar="A|B|D|index",
    default="D",
    help="Default: D, which is also the layout of C.",
)
@click.option(
    "--type",
    "input_type",
    type=click.Choice(SMALL_FLOATS, case_sensitive=False),
    help="Of A and B, for an f8f6f4 builtin. Default: fp8.",
)
@json_option
def command(
    builtin: str, arch: str | None, matrix: str, input_type: str | None, as_json: bool
) -> None:
    """Show the lane layout of a matrix builtin.

    BUILTIN is an MFMA, SMFMAC, WMMA or SWMMAC builtin, with or without __builtin_amdgcn_, or the
    mnemonic of its instruction.
    """
    target, reason = _choose_target(builtin) if arch is None else (find_target(arch), "")
    instruction = find_instruction(builtin, target)
    if input_type:
        instruction = instruction.with_types(input_type, input_type)
    layout = layout_of(instruction, "D" if matrix == "C" else matrix)
    if as_json:
        print_json(
            {
                "builtin": instruction.builtin,
                "target": target.name,
                "matrix": layout.matrix,
                "sources": instruction.sources,
                "cells": layout.cells,
            }
        )
        return
    out = console()
    out.print(Text.assemble((instruction.builtin, "bold"), f" on {target.name}"))
    if reason:
        out.print(why(reason), style="dim")
    out.print(LayoutPage(layout))


def _choose_target(builtin: str) -> tuple[Target, str]:
    candidates = {target.name: target for target in targets_with(builtin)}
    for gpu in amd_gpus(detect()):
        if gpu.target in candidates:
            return candidates[gpu.target], "this machine's GPU"
    return next(iter(candidates.values())), "the first target that has it"
