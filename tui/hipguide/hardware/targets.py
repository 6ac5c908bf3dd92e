"""AMD compile targets, and the names that people call them by."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any

from hipguide.errors import UsageError, either
from hipguide.hardware.products import products
from hipguide.storage import read_content

DEFAULT_TARGET = "gfx942"
MAIN_TARGETS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1201")

# What people put in, or leave out of, a product's name.
_BRANDING = re.compile(
    r"\(tm\)|\b(amd|instinct|radeon|ai|pro|graphics|oam|vf)\b|\brx|[^a-z0-9]", re.IGNORECASE
)


@dataclass(frozen=True)
class Target:
    """A target is an AMD instruction set, such as gfx942, with the limits of its compute units."""

    name: str
    generation: str
    wave_sizes: tuple[int, ...]
    lds_bytes: int
    lds_granule: int
    cache_line: int
    fp8: str | None
    waves_per_simd: int
    vgprs_per_simd: int  # a lane, at the default wave size
    vgpr_granule: int
    integrated: bool
    device_ids: tuple[int, ...]  # only of chips that old kernels report no target for

    @property
    def wave_size(self) -> int:
        return self.wave_sizes[0]

    @property
    def pairs_compute_units(self) -> bool:
        """Whether two CUs form a workgroup processor (WGP), which is what HIP then counts."""
        return self.generation.startswith("RDNA")


@cache
def targets() -> dict[str, Target]:
    return {
        name: _target(name, generation, facts)
        for generation, facts in read_content("hardware/targets.toml").items()
        for name in facts["targets"]
    }


def _target(name: str, generation: str, facts: dict[str, Any]) -> Target:
    vgprs, granule = facts["vgprs"]
    if name in facts.get("large_vgprs", ()):
        vgprs, granule = vgprs * 3 // 2, granule * 3 // 2
    return Target(
        name=name,
        generation=generation,
        wave_sizes=tuple(facts["wave_sizes"]),
        lds_bytes=facts["lds_kib"] * 1024,
        lds_granule=facts["lds_granule"],
        cache_line=facts["cache_line"],
        fp8=facts.get("fp8"),
        waves_per_simd=facts["waves_per_simd"],
        vgprs_per_simd=vgprs,
        vgpr_granule=granule,
        integrated=name in facts.get("integrated", ()),
        device_ids=tuple(facts.get("device_ids", {}).get(name, ())),
    )


def target_name(major: int, minor: int, stepping: int) -> str:
    """Only the major version is decimal: 9.0.10 is gfx90a."""
    return f"gfx{major}{minor:x}{stepping:x}"


def named_target(text: str) -> Target | None:
    """The target that `text` means, if it is a gfx name, a generation or a product."""
    wanted = essence(text.partition(":")[0])
    if wanted in targets():
        return targets()[wanted]
    return targets()[_names()[wanted][1]] if wanted in _names() else None


def find_target(text: str) -> Target:
    """The target that `text` means. For any other text, the error suggests the nearest names."""
    if target := named_target(text):
        return target
    wanted, names = essence(text.partition(":")[0]), _names()
    if near := get_close_matches(wanted, names, n=3, cutoff=0.6):
        hint = f"Did you mean {either([names[key][0] for key in near])}?"
    else:
        hint = f"Name an AMD target ({', '.join(MAIN_TARGETS)}), generation or product."
    raise UsageError(f"There is no target {text!r}. {hint}")


def essence(name: str) -> str:
    """What is left of a name without its branding, case and punctuation."""
    return _BRANDING.sub("", name.replace("_", " ")).lower()


@cache
def _names() -> dict[str, tuple[str, str]]:
    """Each name's proper spelling and its target, by the name's essence."""
    meanings = {name: name for name in targets()}
    for target in targets().values():
        meanings.setdefault(target.generation, target.name)
    meanings |= {"CDNA1": meanings["CDNA"], "RDNA1": meanings["RDNA"]}
    for product in products().values():
        meanings[product.name.removeprefix("AMD ").removeprefix("Instinct ")] = product.target
        if product.codename:
            meanings[product.codename] = product.target
    meanings |= {"MI200": meanings["MI210"], "MI300": meanings["MI300X"]}
    meanings |= {"MI350": meanings["MI350X"], "MI355": meanings["MI355X"]}
    return {essence(name): (name, target) for name, target in meanings.items()}
