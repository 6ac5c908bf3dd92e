"""Scalar loads: one address for each wave, whatever its execution mask."""

import numpy as np

from hipguide.emulator.bits import I64, U32, Array
from hipguide.emulator.instructions.vector_memory import CACHE_POLICIES
from hipguide.emulator.site import Site, Step
from hipguide.emulator.spaces import stray, window
from hipguide.emulator.table import decodes
from hipguide.emulator.waves import Fault, Waves

ITEMS = {  # the type of an item, and how many
    "dword": ("u4", 1),
    **{f"{sign}{8 * size}": (f"{sign}{size}", 1) for sign in "ui" for size in (1, 2)},
    **{f"dwordx{count}": ("u4", count) for count in (2, 4, 8, 16)},
    **{f"b{32 * count}": ("u4", count) for count in (1, 2, 3, 4, 8, 16)},
}


@decodes(" ".join(f"s_load_{suffix}" for suffix in ITEMS))
def _load(site: Site) -> Step:
    site.ignore(*CACHE_POLICIES)
    target, pointer, index = site.operands
    item, count = ITEMS[site.name.removeprefix("s_load_")]
    size = np.dtype(item).itemsize
    registers, write = site.registers(target), site.write_words(target)
    read_base = site.bits(pointer, "b64")
    read_index = site.bits(index, "b32" if site.registers(index) else "b64")
    offset, site.transparent = site.number("offset"), True

    def step(waves: Waves) -> None:
        addresses = ((read_base(waves) + read_index(waves)).view(I64)[:, 0] + offset) & -size
        found = waves.batch.global_memory.memory.near(lowest := int(addresses.min()))
        if found and found.address <= lowest and addresses.max() + size * count <= found.end:
            data = window(found.data, size * count)[addresses - found.address]
        else:
            data = _load_each(waves, addresses, size, registers)
        write(waves, list(data.view(item).reshape(-1, count, 1).astype(U32).swapaxes(0, 1)))

    return step


def _load_each(waves: Waves, addresses: Array, size: int, registers: range) -> Array:
    """Compilers widen scalar loads, so what lies past a buffer's end is a fault only if used."""
    memory, nbytes = waves.batch.global_memory.memory, size * len(registers)
    data = np.zeros((len(addresses), nbytes), np.uint8)
    for address in np.unique(addresses).tolist():
        rows = addresses[:, None] == address
        message = stray(memory, waves.describe(rows), "reads", address, nbytes)
        found = memory.near(address)
        if not found or not found.address <= address < found.end:
            raise Fault(message)
        inside = found.data[address - found.address : found.size][:nbytes]
        data[rows[:, 0], : len(inside)] = inside
        for register in registers[-(-len(inside) // size) :]:
            waves.batch.doubts.mark(waves, register, rows, message)
    return data
