"""Follows the values of bad reads, to tell a kernel's mistake from a compiler's liberty.

A compiler may widen a load, or hoist it out of its condition, and then discard what it should not
have read. So such a read only marks its register. The mark follows the value through arithmetic and
selections, and the read is a fault once the value is stored, compared or otherwise put to use.
"""

import numpy as np

from hipguide.emulator.bits import HALVES, U32, WORD, Array
from hipguide.emulator.decoder import Code
from hipguide.emulator.operands import source
from hipguide.emulator.site import Site
from hipguide.emulator.waves import SHADOW, VGPR, Waves
from hipguide.errors import KernelError

BOTH_HALVES = 0x10001  # times a mark
MOVES = ("v_mov_b32", "v_cndmask_b32")  # which keep the halves of a word apart
NAMED_HALVES = {".l": HALVES[0], ".h": HALVES[1]}


class Doubts:
    """A mark numbers a bad read, from 1. A register's shadow has one for each of its halves."""

    def __init__(self, code: Code) -> None:
        self.registers: set[int] = set()  # those that have ever been marked
        self._code = code
        self._messages: dict[int, str] = {}  # by program counter, in the order of their marks

    def mark(self, waves: Waves, register: int, lanes: Array, message: str) -> None:
        self._messages.setdefault(waves.pc, message)
        mark = list(self._messages).index(waves.pc) + 1
        _, site = self._code[waves.pc]
        shadow = waves.registers[SHADOW + register]
        marked = _replace(shadow, mark * BOTH_HALVES, site.writes[register])
        waves.registers[SHADOW + register] = np.where(lanes, marked, shadow)
        self.registers.add(register)

    def copy(self, waves: Waves, origin: int, target: int) -> None:
        """For a move to a vector register that `follow` cannot foresee."""
        if not self.registers.isdisjoint((origin, target)):
            waves.write(SHADOW + target, waves.registers[SHADOW + origin])
            self.registers.add(target)

    def follow(self, waves: Waves, site: Site) -> None:
        """Pass the marks on as the instruction is about to pass on the values."""
        results = [(part, self._marks(waves, part)) for part in site.parts]
        for part, marks in results:
            if marks is not None and not part.lanewise:
                pc, message = list(self._messages.items())[int(marks.max() >> 16) - 1]
                raise KernelError(f"{self._code.image.place(pc)}: {message}")
            if marks is not None:
                self.registers.update(part.writes)
            for register in self.registers.intersection(part.writes):
                shadow = waves.registers[SHADOW + register]
                shadow = _replace(shadow, 0 if marks is None else marks, part.writes[register])
                write = waves.write if register >= VGPR else waves.write_scalar
                write(SHADOW + register, shadow)

    def _marks(self, waves: Waves, site: Site) -> Array | None:
        """Those of the instruction's result."""
        if self.registers.isdisjoint(site.reads):
            return None
        marks: Array = np.zeros((1, 1), U32)
        for register, bits, lanes in _uses(waves, site):
            if register in self.registers:
                marks = np.maximum(marks, (waves.registers[SHADOW + register] & bits) * lanes)
        if site.kind not in ("scalar", "branch"):
            marks = marks * waves.active
        if site.modifiers or not (site.lanewise and site.name in MOVES):
            marks = np.maximum(marks >> 16, marks & HALVES[0]) * BOTH_HALVES
        return marks if marks.any() else None


def _uses(waves: Waves, site: Site) -> list[tuple[int, int, Array | bool]]:
    """Each register that the result comes from, with its bits and the lanes that take them."""
    if not (site.lanewise and site.name.startswith("v_cndmask")) or "(" in site.text:
        return [(register, bits, True) for register, bits in site.reads.items()]
    _, unset, set_, *explicit = (operand.strip("-|") for operand in site.operands)
    mask = explicit[0] if explicit else site.mask_register("vcc")
    chosen = source(site, mask, "mask")(waves)
    sources: list[tuple[str, Array | bool]] = [(unset, ~chosen), (set_, chosen), (mask, True)]
    return [
        (register, site.reads[register] & NAMED_HALVES.get(operand[-2:], WORD), lanes)
        for operand, lanes in sources
        for register in site.registers(operand)
    ]


def _replace(shadow: Array, marks: Array | int, bits: int) -> Array:
    replaced: Array = shadow & (bits ^ WORD) | marks & bits
    return replaced
