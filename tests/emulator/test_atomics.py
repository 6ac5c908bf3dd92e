"""Atomics under contention: the values returned must be those of some order of the lanes."""

from collections import Counter

import numpy as np
import pytest

from tests.emulator.launching import kernel, launch, machines

THREADS, CELLS = 200, 5
TYPES = {"int": "i4", "unsigned": "u4", "long long": "i8", "float": "f4", "double": "f8"}
ORDER = "__ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT"
SWAP_LOOP = f"""[&] {{
  auto seen = *p;
  while (!__hip_atomic_compare_exchange_strong(p, &seen, seen + v, __ATOMIC_RELAXED, {ORDER})) {{}}
  return seen;
}}()"""
ANY_TYPE = {
    f"__hip_atomic_fetch_add(p, v, {ORDER})": lambda old, v: old + v,
    f"__hip_atomic_fetch_sub(p, v, {ORDER})": lambda old, v: old - v,
    f"__hip_atomic_fetch_min(p, v, {ORDER})": min,
    f"__hip_atomic_fetch_max(p, v, {ORDER})": max,
    f"__hip_atomic_exchange(p, v, {ORDER})": lambda old, v: v,
    SWAP_LOOP: lambda old, v: old + v,
}
UNSIGNED = {
    "atomicAnd(p, v)": lambda old, v: old & v,
    "atomicOr(p, v)": lambda old, v: old | v,
    "atomicXor(p, v)": lambda old, v: old ^ v,
    "atomicInc(p, v)": lambda old, v: 0 if old >= v else old + 1,
    "atomicDec(p, v)": lambda old, v: v if old == 0 or old > v else old - 1,
    "atomicCAS(p, v, v + 1)": lambda old, v: v + 1 if old == v else old,
}


def check(machine, type_, space, index):
    operations = ANY_TYPE | (UNSIGNED if type_ == "unsigned" else {})
    size = len(operations) * CELLS
    statements = "".join(
        f"{{ auto p = {space} + {row * CELLS} + {index}; found[{row * THREADS} + t] = {call}; }}\n"
        for row, call in enumerate(operations)
    )
    body = f"""
        __shared__ {type_} lds[{size}];
        const auto v = values[t];
        if (t < {size}) lds[t] = global[t];
        __syncthreads();
        {statements}
        __syncthreads();
        if (t < {size}) global[t] = {space}[t];
    """
    rng, dtype = np.random.default_rng(3), TYPES[type_]
    values = rng.integers(0 if type_ == "unsigned" else -9, 10, THREADS).astype(dtype)
    where = rng.integers(0, CELLS, THREADS, dtype=np.int32) * (index != "0")
    cells = np.full((len(operations), CELLS), 5, dtype)
    found = np.zeros((len(operations), THREADS), dtype)
    source = kernel(f"{type_}* global, {type_}* found, {type_}* values, int* where", body)
    launch(source, 1, THREADS, cells, found, values, where, machine=machine)
    for (call, combine), finals, olds in zip(operations.items(), cells, found, strict=True):
        for cell, final in enumerate(finals):
            # Each value that the cell took was seen by the next lane, or is still there.
            lanes = where == cell
            with np.errstate(over="ignore"):
                news = map(combine, olds[lanes], values[lanes])
                assert Counter([5, *news]) == Counter([*olds[lanes], final]), call


@machines("gfx908", "gfx1201")
@pytest.mark.parametrize("space", ["global", "lds"])
@pytest.mark.parametrize("type_", ["unsigned", "double"])
def test_lanes_at_a_few_addresses(machine, type_, space):
    check(machine, type_, space, "where[t]")


def test_a_crowd_in_one_swap_loop_all_get_through():
    x = np.zeros(1, np.int32)
    launch(kernel("int* p", f"int v = 1 + t % 2; {SWAP_LOOP};"), 5, 256, x)
    assert x == 5 * 128 * 3


@machines("gfx1100", among=["gfx90a", "gfx942", "gfx1030", "gfx1100"])
@pytest.mark.parametrize("space", ["global", "lds"])
@pytest.mark.parametrize("type_", ["int", "long long", "float"])
def test_every_lane_at_one_address(machine, type_, space):
    check(machine, type_, space, "0")  # which the compiler turns into a scan and one atomic
