"""Loads, stores and atomics as steps, for any address space and way of addressing it."""

from collections.abc import Callable
from dataclasses import dataclass

from hipguide.emulator.atomics import Atomic
from hipguide.emulator.bits import HALVES, U32, WORD, Array, join, split
from hipguide.emulator.operands import source
from hipguide.emulator.site import Reader, Site, Step
from hipguide.emulator.spaces import Space
from hipguide.emulator.waves import Waves


@dataclass(frozen=True)
class Address:
    space: Callable[[Waves], Space]
    read: Reader


@dataclass(frozen=True)
class Width:
    nbytes: int
    signed: bool = False
    half: int | None = None  # the half of the register that a `d16` form uses, leaving the other

    def extend(self, words: list[Array]) -> list[Array]:
        """What a space loaded, with the sign of a byte or a half carried through its word."""
        return [words[0].astype(f"i{self.nbytes}").astype(U32)] if self.signed else words


def load(site: Site, target: str, address: Address, width: Width) -> Step:
    registers = site.registers(target)
    half = width.half
    write = site.write_words(target, WORD if half is None else HALVES[half])
    site.transparent = True

    def step(waves: Waves) -> None:
        words = address.space(waves).load(waves, address.read(waves), width.nbytes, registers)
        words = width.extend(words)
        if half is not None:
            kept = waves.registers[registers.start] & HALVES[not half]
            words = [kept | (words[0] & 0xFFFF) << 16 * half]
        write(waves, words)

    return step


def store(site: Site, data: str, address: Address, width: Width) -> Step:
    read = site.words(data) if width.nbytes > 2 else _half_as_words(site, data, bool(width.half))
    site.transparent = True

    def step(waves: Waves) -> None:
        address.space(waves).store(waves, address.read(waves), width.nbytes, read(waves))

    return step


def _half_as_words(site: Site, operand: str, high: bool) -> Callable[[Waves], list[Array]]:
    read = source(site, operand, "b16", high=high)
    return lambda waves: [read(waves)]


def update(
    site: Site, target: str | None, data: list[str], address: Address, atomic: Atomic
) -> Step:
    """The registers of `data` hold the atomic's operands, in order."""
    registers = [number for operand in data for number in site.inputs(operand)]
    write = site.write_words(target) if target else None
    wide, site.transparent = atomic.dtype.itemsize == 8, True

    def step(waves: Waves) -> None:
        operands: list[Array] = [waves.registers[number] for number in registers]
        if wide:
            operands = list(map(join, operands[::2], operands[1::2]))
        operands = [each.view(atomic.dtype) for each in operands]
        found = address.space(waves).update(waves, address.read(waves), atomic, operands)
        if write:
            write(waves, split(found) if wide else [found.view(U32)])

    return step
