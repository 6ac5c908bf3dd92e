"""How many waves of a kernel a SIMD holds at once, and which resource runs out first."""

from dataclasses import dataclass, replace
from math import ceil

from hipguide.hardware.products import Product
from hipguide.hardware.targets import Target, find_target

SIMDS = 4  # that share one LDS: those of a CU, or on RDNA of a WGP
BARRIERS = 16  # of a CU; a workgroup of several waves takes one
SGPR_STEPS = ((80, 10), (88, 9), (100, 8))  # before RDNA: up to so many SGPRs, so many waves


@dataclass(frozen=True)
class Usage:
    """A kernel's usage is the registers and LDS that it needs, which bound its occupancy."""

    wave_size: int
    vgprs: int
    agprs: int
    sgprs: int
    lds_bytes: int


@dataclass(frozen=True)
class Seating:
    """How a GPU holds a launch's workgroups, which go to its units in turn."""

    units: int  # compute units, or on RDNA their pairs
    each: int  # workgroups that one unit holds at once

    @property
    def round(self) -> int:
        """The workgroups that the whole GPU holds at once."""
        return self.units * self.each


def seating(product: Product, usage: Usage, block: int) -> Seating:
    target = find_target(product.target)
    each = round(waves_at(target, usage, block) * SIMDS / ceil(block / usage.wave_size))
    return Seating(max(1, product.compute_units // _compute_units(target)), max(1, each))


def vgpr_file(target: Target, wave_size: int) -> tuple[int, int]:
    """Registers a lane, and the step they are handed out in. A wave twice as wide gets half."""
    width = wave_size // target.wave_size
    return target.vgprs_per_simd // width, target.vgpr_granule // width


def vector_registers(target: Target, usage: Usage) -> int:
    """gfx908 has a file of each kind. Later, AGPRs follow the VGPRs in one, at a multiple of 4."""
    if usage.agprs and target.generation != "CDNA":
        return _round_up(usage.vgprs, 4) + usage.agprs
    return max(usage.vgprs, usage.agprs)


def waves_by_vgprs(target: Target, usage: Usage) -> int:
    total, granule = vgpr_file(target, usage.wave_size)
    taken = _round_up(max(1, vector_registers(target, usage)), granule)
    return max(1, min(target.waves_per_simd, total // taken))


def waves_by_sgprs(target: Target, usage: Usage) -> int:
    if not target.name.startswith("gfx9"):
        return target.waves_per_simd  # each wave slot has its own
    waves = next((waves for most, waves in SGPR_STEPS if usage.sgprs <= most), 7)
    return min(target.waves_per_simd, waves)


def waves_per_simd(target: Target, usage: Usage, max_block: int) -> int:
    """LLVM's figure, which takes the better of the largest block permitted and a small one."""
    largest = ceil(max_block / usage.wave_size)
    waves = _blocks(target, usage, largest) * largest
    small_blocks = _blocks(target, usage, 1)
    if waves < small_blocks:
        waves = small_blocks * min(largest, target.waves_per_simd * SIMDS // small_blocks)
    return min(_waves_by_registers(target, usage), ceil(waves / SIMDS))


def limited_by(target: Target, usage: Usage, max_block: int, waves: int) -> tuple[str, ...]:
    """What holds a kernel to `waves`; nothing where every wave slot is full."""
    if waves >= target.waves_per_simd:
        return ()
    largest = ceil(max_block / usage.wave_size)
    lds_first = _blocks_by_lds(target, usage) < _blocks_by_slots(target, largest)
    allowed = {
        "VGPRs": waves_by_vgprs(target, usage),
        "SGPRs": waves_by_sgprs(target, usage),
        "LDS" if lds_first else "block size": ceil(
            _blocks(target, usage, largest) * largest / SIMDS
        ),
    }
    limits = tuple(name for name, most in allowed.items() if most == waves)
    if not limits and waves < min(allowed.values()):
        return ("amdgpu_waves_per_eu",)
    return limits or (min(allowed, key=allowed.__getitem__),)


def waves_at(target: Target, usage: Usage, block: int) -> float:
    """The mean over the SIMDs at one block size, where only whole blocks fit.

    Unlike LLVM's figure, it rounds a block's LDS up, as the hardware does.
    """
    usage = replace(usage, lds_bytes=_round_up(usage.lds_bytes, target.lds_granule))
    waves = ceil(block / usage.wave_size)
    by_registers = _waves_by_registers(target, usage) * SIMDS // waves
    return min(by_registers, _blocks(target, usage, waves)) * waves / SIMDS


def _waves_by_registers(target: Target, usage: Usage) -> int:
    return min(waves_by_vgprs(target, usage), waves_by_sgprs(target, usage))


def _blocks(target: Target, usage: Usage, block_waves: int) -> int:
    return min(_blocks_by_slots(target, block_waves), _blocks_by_lds(target, usage))


def _blocks_by_slots(target: Target, block_waves: int) -> int:
    blocks = target.waves_per_simd * SIMDS // block_waves
    return blocks if block_waves == 1 else min(blocks, BARRIERS * _compute_units(target))


def _blocks_by_lds(target: Target, usage: Usage) -> int:
    return target.lds_bytes * _compute_units(target) // max(1, usage.lds_bytes)


def _compute_units(target: Target) -> int:
    return 2 if target.pairs_compute_units else 1


def _round_up(value: int, step: int) -> int:
    return ceil(value / step) * step
