"""Branches, calls, barriers and the end of a wave."""

import numpy as np

from hipguide.emulator.bits import I64, U64, WORD, Array
from hipguide.emulator.linker import CODE
from hipguide.emulator.operands import destination
from hipguide.emulator.site import Site, Step, Stop, read_registers
from hipguide.emulator.table import decodes
from hipguide.emulator.waves import EXEC, SCC, VCC, Fault, Waves

# The register that a branch looks at, and whether it is taken when that is zero.
CONDITIONS = {
    "s_cbranch_scc0": (SCC, True),
    "s_cbranch_scc1": (SCC, False),
    "s_cbranch_vccz": (VCC, True),
    "s_cbranch_vccnz": (VCC, False),
    "s_cbranch_execz": (EXEC, True),
    "s_cbranch_execnz": (EXEC, False),
}


@decodes("s_branch")
def _branch(site: Site) -> Step:
    site.kind, site.transparent = "branch", True
    target = site.image.labels[site.operands[0]]
    return lambda _: target


@decodes(" ".join(CONDITIONS))
def _conditional_branch(site: Site) -> Step:
    site.kind, site.transparent = "branch", True
    register, on_zero = CONDITIONS[site.name]
    is_pair = register != SCC and site.wave_size == 64
    site.reads |= dict.fromkeys(range(register, register + 1 + is_pair), WORD)
    read = read_registers(register, wide=is_pair)
    target, following = site.image.labels[site.operands[0]], site.pc + 1
    if_zero, otherwise = (target, following) if on_zero else (following, target)

    def step(waves: Waves) -> int | Array:
        values = read(waves)
        nonzero = np.count_nonzero(values)
        if nonzero in (0, len(values)):
            return otherwise if nonzero else if_zero
        return np.where(values[:, 0], otherwise, if_zero)

    return step


def _return_address(site: Site) -> Array:
    return np.array([[CODE + 4 * (site.pc + 1)]], U64)


@decodes("s_getpc_b64")
def _get_pc(site: Site) -> Step:
    write, address = destination(site, site.operands[0], "b64"), _return_address(site)
    return lambda waves: write(waves, address)


@decodes("s_setpc_b64 s_swappc_b64")
def _jump(site: Site) -> Step:
    site.kind = "branch"
    read, address = site.bits(site.operands[-1], "b64"), _return_address(site)
    link = destination(site, site.operands[0], "b64") if site.name == "s_swappc_b64" else None

    def step(waves: Waves) -> int | Array:
        targets: Array = (read(waves)[:, 0] - CODE) // 4
        if targets.max() >= len(site.image.instructions):
            raise Fault("a call through a pointer that is not a function's address")
        if link:
            link(waves, address)
        return int(targets[0]) if (targets == targets[0]).all() else targets.astype(I64)

    return step


@decodes("s_barrier s_barrier_wait")
def _barrier(site: Site) -> Step:
    if site.operands not in ([], ["-1"], ["0xffff"]):
        raise site.refuse("named barriers")
    site.transparent = True

    def step(waves: Waves) -> Stop:
        waves.count("barriers", len(waves.rows))
        return Stop.BARRIER

    return step


@decodes("s_endpgm")
def _end(site: Site) -> Step:
    site.kind = "branch"
    return lambda _: Stop.END


@decodes("s_trap s_sethalt")
def _trap(site: Site) -> Step:
    raise Fault("the kernel stopped itself, with a trap, an abort or a failed assertion")


@decodes("s_unreachable")  # the linker puts this after each function
def _unreachable(site: Site) -> Step:
    raise Fault("the kernel ran into code that the compiler took to be unreachable")
