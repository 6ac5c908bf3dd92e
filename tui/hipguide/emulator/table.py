"""The table of instructions. Each module of `instructions/` adds its family to it on import."""

from collections.abc import Callable
from functools import cache
from typing import Any

from hipguide.emulator.bits import I64, TYPES, WORD, Array, saturate
from hipguide.emulator.operands import destination, source
from hipguide.emulator.site import Reader, Site, Step, Writer
from hipguide.emulator.waves import SCC, VGPR, Waves

Decoder = Callable[[Site], Step]
Function = Callable[..., Any]  # from arrays to an array, or to a tuple of them

DECODERS: dict[str, Decoder] = {}


def decodes(names: str) -> Callable[[Decoder], Decoder]:
    """Makes a function the decoder of these mnemonics, given without `_e32` and the like."""

    def register(decoder: Decoder) -> Decoder:
        for name in names.split():
            assert name not in DECODERS, f"{name} is defined twice"
            DECODERS[name] = decoder
        return decoder

    return register


def define(names: str, signature: str, function: Function, saturates: bool = False) -> None:
    """Adds an instruction that computes each lane's results, or each wave's, from its sources.

    The signature lists types in the order of the operands: `u32 mask <- u32 u32`. Some entries take
    no operand: `scc` and `vcc` are booleans, `exec` is the mask as a number, and `=f32` reads the
    destination. An integer instruction that `saturates` accepts `clamp`, and `function` must then
    work on 64-bit sources too.
    """
    decodes(names)(lambda site: operation(site, signature, function, saturates))


def operation(site: Site, signature: str, function: Function, saturates: bool = False) -> Step:
    results, sources, explicit = _parse(signature)
    if explicit != len(site.operands):
        raise site.refuse("this number of operands")
    operands = iter(site.operands)
    high = False
    if results[0].endswith("16") and "op_sel" in site.modifiers:
        high = bool(site.numbers("op_sel", [0] * 4)[len(sources)])
    writers = [_writer(site, type_, lambda: next(operands), high) for type_ in results]
    readers = [
        _reader(site, type_, lambda: next(operands), index, high)
        for index, type_ in enumerate(sources)
    ]
    if saturates and site.flag("clamp"):
        function = saturating(function, results[0])
    site.transparent = True
    site.lanewise = site.permuted is None and min(site.writes, default=0) >= VGPR
    return _step(writers, function, readers)


@cache
def _parse(signature: str) -> tuple[list[str], list[str], int]:
    """The types of the results and the sources, and how many of them take an operand."""
    results, sources = (side.split() for side in signature.split("<-"))
    return results, sources, sum(type_ in TYPES or type_ == "mask" for type_ in results + sources)


def _writer(site: Site, type_: str, operand: Callable[[], str], high: bool) -> Writer:
    if type_ == "scc":
        site.writes[SCC] = WORD
        return lambda waves, flags: waves.write_scalar(SCC, flags)
    if type_ == "exec":
        return destination(site, site.mask_register("exec"), f"b{site.wave_size}")
    return destination(site, operand(), type_, high)


def _reader(site: Site, type_: str, operand: Callable[[], str], index: int, high: bool) -> Reader:
    if type_ == "scc":
        site.reads[SCC] = WORD
        return lambda waves: waves.registers[SCC]
    if type_ == "vcc":
        return source(site, site.mask_register("vcc"), "mask")
    if type_ == "exec":
        return site.bits(site.mask_register("exec"), f"b{site.wave_size}")
    if type_.startswith("="):
        return source(site, site.operands[0], type_[1:], high=high)
    return source(site, operand(), type_, index)


def saturating(function: Function, type_: str) -> Function:
    def saturated(*sources: Array) -> Array:
        return saturate(function(*(each.astype(I64) for each in sources)), TYPES[type_])

    return saturated


def _step(writers: list[Writer], function: Function, readers: list[Reader]) -> Step:
    """The common shapes are spelled out, since a loop here would cost as much as the arithmetic."""
    match writers, readers:
        case [write], [a]:
            return lambda waves: write(waves, function(a(waves)))
        case [write], [a, b]:
            return lambda waves: write(waves, function(a(waves), b(waves)))
        case [write], [a, b, c]:
            return lambda waves: write(waves, function(a(waves), b(waves), c(waves)))
        case [write, write_flags], [a, b]:

            def step_with_flags(waves: Waves) -> None:
                result, flags = function(a(waves), b(waves))
                write(waves, result)
                write_flags(waves, flags)

            return step_with_flags

    def step(waves: Waves) -> None:
        results = function(*[read(waves) for read in readers])
        for write, result in zip(writers, results if writers[1:] else [results], strict=True):
            write(waves, result)

    return step
