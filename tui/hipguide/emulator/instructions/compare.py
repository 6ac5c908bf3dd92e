"""Comparisons, which give a bit for each lane, and the selection that uses such bits."""

import numpy as np

from hipguide.emulator.bits import Array, unsigned
from hipguide.emulator.integers import COMPARISONS
from hipguide.emulator.operands import destination, source
from hipguide.emulator.site import Site, Step
from hipguide.emulator.table import Function, decodes, define, operation
from hipguide.emulator.waves import Waves

ORDERED: dict[str, Function] = {
    **{name: compare for name, compare in COMPARISONS.items() if name != "ne"},
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: (a == a) & (b == b),
}


def _negated(compare: Function) -> Function:
    return lambda a, b: ~compare(a, b)


def _is_in_class(values: Array, classes: Array) -> Array:
    """Bits 0 and 1 are the NaNs; bits 2 to 9 run from minus infinity to plus infinity."""
    info, magnitude = np.finfo(values.dtype), np.abs(values)
    size = (magnitude > 0).astype(np.uint8) + (magnitude >= info.tiny) + np.isinf(values)
    quiet = (unsigned(values) >> (info.nmant - 1) & 1).astype(np.uint8)
    index = np.where(np.isnan(values), quiet, np.where(np.signbit(values), 5 - size, 6 + size))
    member: Array = classes >> index & 1 != 0
    return member


def _define_comparison(name: str, a_type: str, b_type: str, compare: Function) -> None:
    define(f"v_cmp_{name}", f"mask <- {a_type} {b_type}", compare)

    @decodes(f"v_cmpx_{name}")
    def _narrow_exec(site: Site) -> Step:
        *also, left, right = site.operands  # gfx9 also writes an ordinary mask
        a, b = source(site, left, a_type, 0), source(site, right, b_type, 1)
        writers = [destination(site, each, "mask") for each in (*also, site.mask_register("exec"))]
        site.transparent = True

        def step(waves: Waves) -> None:
            lanes = compare(a(waves), b(waves))
            for write in writers:
                write(waves, lanes)

        return step


for t in ("i16", "u16", "i32", "u32", "i64", "u64"):
    for name, compare in COMPARISONS.items():
        _define_comparison(f"{name}_{t}", t, t, compare)

for t in ("f16", "f32", "f64"):
    _define_comparison(f"class_{t}", t, "u32", _is_in_class)
    for name, ordered in ORDERED.items():
        opposite = "u" if name == "o" else f"n{name}"
        for condition, test in ((name, ordered), (opposite, _negated(ordered))):
            _define_comparison(f"{condition}_{t}", t, t, test)
            define(f"s_cmp_{condition}_{t}", f"scc <- {t} {t}", test)


@decodes("v_cndmask_b16 v_cndmask_b32")
def _select(site: Site) -> Step:
    t = site.name[-3:]
    mask = "mask" if len(site.operands) == 4 else "vcc"
    return operation(site, f"{t} <- {t} {t} {mask}", lambda a, b, lanes: np.where(lanes, b, a))
