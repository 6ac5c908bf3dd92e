"""Problem sizes: reading them, writing them, choosing one and holding it to the limits."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from hipguide.errors import UsageError

if TYPE_CHECKING:
    from hipguide.ladders.ladder import Ladder, Size
    from hipguide.ladders.steps import Step

CACHE_MULTIPLE = 4  # data this many times the last-level cache comes from memory
REUSE_GROWTH = 1.25  # in work for each byte when the size doubles; a matrix product's is 2
MEMORY_SHARE = 0.75  # of what is free: a step needs room for its scratch buffers too
EMULATOR_BYTES = 2**25
SMALL_OUTPUT = 4096  # bytes beyond that, so that an input of just the limit fits with its sum
EMULATOR_FLOPS = 2**28

POWER = re.compile(r"(?:2\^|2\*\*|1<<)(\d{1,2})")
NUMBER = re.compile(
    r"((?:\d{1,3}(?:,\d{3}){1,9}|\d[\d_]{0,30}(?:\.\d+)?)(?:e\+?\d{1,2})?)(?:([kmg])i?)?"
)
MULTIPLIERS = {None: 1, "k": 2**10, "m": 2**20, "g": 2**30}


def parse_size(text: str, dimensions: tuple[str, ...]) -> "Size":
    """One number serves for every dimension."""
    size = extents_in(text)
    if len(size) not in (1, len(dimensions)):
        each = "x".join(map(str.upper, dimensions))
        form = "one number" if len(dimensions) == 1 else f"N or {each}"
        raise UsageError(f"This ladder's size is {form}, not {text!r}.")
    return size * (len(dimensions) // len(size))


def extents_in(text: str) -> "Size":
    return tuple(_extent(part, text) for part in _parts(text))


def _parts(text: str) -> list[str]:
    return re.split(r"[x\N{MULTIPLICATION SIGN}]|(?<!\*)\*(?!\*)", "".join(text.lower().split()))


def _extent(part: str, text: str) -> int:
    if power := POWER.fullmatch(part):
        return 1 << int(power[1])
    if number := NUMBER.fullmatch(part):
        value = Decimal(re.sub("[,_]", "", number[1])) * MULTIPLIERS[number[2]]
        if value >= 1 and value == int(value):
            return int(value)
    raise UsageError(
        f"{text!r} is not a size. Give whole numbers from 1, "
        "such as 1000000, 1e6, 2^20, 16M or 512x512x64."
    )


def format_size(size: "Size") -> str:
    """In a form that `parse_size` reads."""
    if len(size) == 1 and size[0] >= 2**14 and size[0].bit_count() == 1:
        return f"2^{size[0].bit_length() - 1}"
    return "x".join(map(str, size))


def format_bytes(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} TiB"


def resized(ladder: "Ladder", size: "Size", change: Callable[[int], int]) -> "Size":
    """`size`, with `change` made to each dimension that the ladder scales."""
    return tuple(
        change(extent) if name in (ladder.scaled or ladder.dimensions) else extent
        for name, extent in zip(ladder.dimensions, size, strict=True)
    )


def requested_size(ladder: "Ladder", text: str) -> "Size":
    """The size that --size asks for. One number leaves the dimensions that do not scale alone."""
    size = parse_size(text, ladder.dimensions)
    if len(_parts(text)) == 1:
        size = resized(ladder, ladder.size, lambda _: size[0])
    check_limit(ladder, size)
    return size


def own_check_sizes(ladder: "Ladder", step: "Step") -> list["Size"]:
    """The sizes that a step's `@check_sizes` names, which the emulator may have to run too."""
    sizes = [requested_size(ladder, text) for text in step.check_sizes]
    for size in () if step.is_for_nvidia else sizes:
        check_emulator_limit(ladder, size)
    return sizes


def default_size(ladder: "Ladder", cache_bytes: int, free_bytes: int) -> "Size":
    """The ladder's own size, doubled until it outgrows the cache, then halved until it fits."""
    size = ladder.size
    while is_cached(ladder, size, cache_bytes):
        doubled = _doubled(ladder, size)
        if ladder.bytes_moved(*doubled) <= ladder.bytes_moved(*size):
            break
        size = doubled
    room = min(MEMORY_SHARE * free_bytes, ladder.max_bytes)
    while ladder.bytes_moved(*size) > room and (halved := _divided(ladder, size, 2)) != size:
        size = halved
    return size


def smaller(ladder: "Ladder", size: "Size") -> "Size":
    """The next size down in a sweep, which has about a quarter of the data."""
    return _divided(ladder, size, 4 if len(ladder.scaled or size) == 1 else 2)


def _doubled(ladder: "Ladder", size: "Size") -> "Size":
    return resized(ladder, size, lambda extent: 2 * extent)


def _divided(ladder: "Ladder", size: "Size", by: int) -> "Size":
    return resized(ladder, size, lambda extent: max(extent // by, 1))


def is_cached(ladder: "Ladder", size: "Size", cache_bytes: int, form: str | None = None) -> bool:
    """Whether the cache serves data that the ladder means to come from memory."""
    own, *others = ladder.workloads(size)
    data = own.or_that_of(form, others).bytes_moved
    return streams(ladder) and data < CACHE_MULTIPLE * cache_bytes


def streams(ladder: "Ladder") -> bool:
    """Unless the ladder says, whether a larger problem does about the same work on each byte."""
    if ladder.streams is not None or ladder.flops is None:
        return ladder.streams is not False
    small, large = (
        ladder.flops(*size) / ladder.bytes_moved(*size)
        for size in (ladder.size, _doubled(ladder, ladder.size))
    )
    return large < REUSE_GROWTH * small


def check_limit(ladder: "Ladder", size: "Size") -> None:
    if ladder.bytes_moved(*size) > ladder.max_bytes:
        raise UsageError(
            f"Size {format_size(size)} is {format_bytes(ladder.bytes_moved(*size))} of data, and "
            f"this ladder's limit is under {format_bytes(ladder.max_bytes)}."
        )


def check_emulator_limit(ladder: "Ladder", size: "Size") -> None:
    def fits(size: "Size") -> bool:
        flops = ladder.flops(*size) if ladder.flops else 0
        return (
            ladder.bytes_moved(*size) <= EMULATOR_BYTES + SMALL_OUTPUT and flops <= EMULATOR_FLOPS
        )

    if not fits(size):
        powers = (resized(ladder, size, partial(min, 2**power)) for power in range(32, -1, -1))
        largest = next(filter(fits, powers), None)
        advice = f" Try {format_size(largest)} or less." if largest else ""
        raise UsageError(
            f"Size {format_size(size)} is too large to emulate: the limit is "
            f"{format_bytes(EMULATOR_BYTES)} of data and {format_size((EMULATOR_FLOPS,))} "
            f"operations.{advice}"
        )
