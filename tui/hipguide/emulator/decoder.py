"""Turns an instruction's text into the step that runs it, when waves first reach it."""

import pkgutil
from copy import copy
from importlib import import_module

from hipguide.emulator import instructions
from hipguide.emulator.dpp import with_dpp
from hipguide.emulator.linker import Image
from hipguide.emulator.site import Site, Step
from hipguide.emulator.table import DECODERS
from hipguide.emulator.waves import Waves
from hipguide.hardware.targets import Target

for _family in pkgutil.iter_modules(instructions.__path__):
    import_module(f"{instructions.__name__}.{_family.name}")


class Code(dict[int, tuple[Step, Site]]):
    """Steps by program counter."""

    def __init__(self, image: Image, target: Target, wave_size: int) -> None:
        self.image, self.target, self.wave_size = image, target, wave_size
        self._by_text: dict[tuple[str, str | None], tuple[Step, Site]] = {}

    def __missing__(self, pc: int) -> tuple[Step, Site]:
        first, _, second = self.image.instructions[pc].text.partition(" :: ")
        decoded = self._shared(first, pc)
        self[pc] = _dual(*decoded, *self._shared(second, pc)) if second else decoded
        return self[pc]

    def forget_addresses(self) -> None:
        """Keep only the shared steps, which hold none."""
        self.clear()

    def _shared(self, text: str, pc: int) -> tuple[Step, Site]:
        """Unrolled loops repeat themselves, and decoding costs as much as running many times."""
        key = text, self.image.index_modes.get(pc)
        if key in self._by_text:
            return self._by_text[key]
        step, site = self._decode(text.replace("v_dual_", "v_"), pc)
        if not site.depends_on_place:
            self._by_text[key] = step, site
        return step, site

    def _decode(self, text: str, pc: int) -> tuple[Step, Site]:
        site = Site(text, pc, self.image, self.target, self.wave_size)
        site.index_mode = self.image.index_modes.get(pc, "")
        if site.name not in DECODERS:
            raise site.refuse(f"the instruction {site.name}")
        if site.index_mode and site.kind != "scalar" and site.name != "v_mov_b32":
            raise site.refuse("register indexing of anything but a move")
        try:
            step = DECODERS[site.name](site)
            if site.permuted:
                step = with_dpp(site, site.permuted, step)
        except (LookupError, TypeError, ValueError) as error:  # inline assembly can say anything
            raise site.refuse("this form of the instruction") from error
        if site.unread:
            raise site.refuse(f"the modifier {min(site.unread)}")
        return step, site


def _dual(first: Step, site: Site, second: Step, other: Site) -> tuple[Step, Site]:
    """VOPD: two operations that both read their sources before either writes."""
    (result,) = site.writes
    overlaps = result in other.reads
    pair = copy(site)
    pair.partner = other

    def step(waves: Waves) -> None:
        if overlaps:
            before = waves.registers[result]
            first(waves)
            after, waves.registers[result] = waves.registers[result], before
            second(waves)
            waves.registers[result] = after
        else:
            first(waves)
            second(waves)

    return step, pair
