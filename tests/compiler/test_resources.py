import random
import re

import pytest

from hipguide.assembly.parse import parse
from hipguide.compiler.clang import Clang
from hipguide.compiler.resources import kernel_resources
from hipguide.compiler.source import Source
from hipguide.hardware.occupancy import waves_per_simd
from hipguide.hardware.targets import MAIN_TARGETS, targets


def kernel(name="k", block=256, lds=0, registers=(), attribute=""):
    shared = f"__shared__ volatile char lds[{lds}]; lds[i] = 1; *out = lds[0];" if lds else ""
    clobbers = ", ".join(f'"{register}"' for register in registers)
    return (
        f'extern "C" __global__ void __launch_bounds__({block}) {attribute} {name}'
        f'(char* out, int i) {{ {shared} asm volatile("" ::: {clobbers}); }}\n'
    )


def compiled(text, target, wave_size=None):
    return parse(Clang(target, wave_size).compile(Source(text)).assembly, "kernel.hip")


def resources(text, target="gfx942"):
    (only,) = kernel_resources(compiled(text, target))
    return only


def random_kernel(rng, target, name):
    block = rng.choice([32, 64, 96, 128, 192, 256, 256, 256, 320, 512, 768, 1024])
    most = 250 if block <= 256 else 60
    registers = [f"v{rng.randrange(most)}"] * (rng.random() < 0.6)
    registers += [f"s{rng.randrange(60, 100)}"] * (rng.random() < 0.3)
    if target.generation.startswith("CDNA") and rng.random() < 0.3:
        registers.append(f"a{rng.randrange(most)}")
    lds = rng.choice([0, rng.randrange(1, 8192), rng.randrange(1, target.lds_bytes)])
    return kernel(name, block, lds, registers)


def check_against_the_compiler(name, wave_size, count):
    rng, target = random.Random(name), targets()[name]
    text = "".join(random_kernel(rng, target, f"k{i}") for i in range(count))
    module = compiled(text, name, wave_size)
    assert len(module.kernels) == count
    for each, found in zip(module.kernels.values(), kernel_resources(module), strict=True):
        assert waves_per_simd(target, each.usage, each.max_workgroup_size) == each.occupancy
        assert bool(found.limited_by) == (each.occupancy < target.waves_per_simd)
        assert "amdgpu_waves_per_eu" not in found.limited_by


@pytest.mark.parametrize("name", MAIN_TARGETS)
def test_occupancy_is_the_compilers(name):
    check_against_the_compiler(name, None, 20)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "wave_size"),
    [(each.name, size) for each in targets().values() for size in each.wave_sizes],
)
def test_occupancy_is_the_compilers_on_every_target(name, wave_size):
    check_against_the_compiler(name, wave_size, 150)


@pytest.mark.parametrize(
    ("target", "options", "waves", "limit"),
    [
        ("gfx942", {}, 8, ()),
        ("gfx942", {"registers": ["v127"]}, 4, ("VGPRs",)),
        ("gfx942", {"registers": ["v127", "a127"]}, 2, ("VGPRs",)),
        ("gfx908", {"registers": ["v127", "a127"]}, 2, ("VGPRs",)),
        ("gfx908", {"registers": ["s90"]}, 8, ("SGPRs",)),
        ("gfx942", {"lds": 32768}, 2, ("LDS",)),
        ("gfx950", {"lds": 32768}, 5, ("LDS",)),
        ("gfx1100", {"lds": 32768}, 8, ("LDS",)),
        ("gfx942", {"lds": 16384, "registers": ["v127"]}, 4, ("VGPRs", "LDS")),
        ("gfx908", {"lds": 6000, "block": 1024}, 8, ("block size",)),
        (
            "gfx942",
            {"attribute": "__attribute__((amdgpu_waves_per_eu(1, 2)))"},
            2,
            ("amdgpu_waves_per_eu",),
        ),
    ],
)
def test_the_limit_is_named(target, options, waves, limit):
    found = resources(kernel(**options), target)
    assert (found.waves_per_simd, found.limited_by) == (waves, limit)


def test_a_smaller_block_than_the_compiler_assumes_has_fewer_waves():
    found = resources(kernel(block=1024, lds=32768))
    assert found.waves_per_simd == 8
    assert found.waves_by_block_size == {64: 0.5, 128: 1, 256: 2, 512: 4, 1024: 8}


@pytest.mark.parametrize(
    ("target", "lds", "waves"),
    [
        ("gfx942", 21504, 3),
        ("gfx942", 21505, 2),  # three would fit to the byte, but each takes 43 steps of 512
        ("gfx950", 32000, 5),
        ("gfx950", 32768, 4),  # 26 steps of 1,280, of the 128 that there are
        ("gfx1100", 43008, 6),
        ("gfx1100", 43009, 4),  # 43 KiB, of the pair's 128
    ],
)
def test_a_block_takes_lds_in_whole_steps(target, lds, waves):
    assert resources(kernel(lds=lds), target).waves_by_block_size[256] == waves


def test_spills_and_scratch_are_reported():
    found = resources("""
        __global__ void crowded(volatile float* x) {
          float held[200];
          #pragma unroll
          for (int i = 0; i < 200; ++i) held[i] = x[i];
          #pragma unroll
          for (int i = 0; i < 200; ++i) x[i] = held[i];
        }""")
    assert found.name == "crowded"
    assert found.vgprs + found.agprs == 128  # all that a block of 1024 leaves each wave
    assert found.scratch_bytes >= 4 * found.vgpr_spills >= 4 * (200 - 128)


def test_the_model_stands_in_where_the_compiler_gives_a_formula():
    assembly = Clang("gfx942").compile(Source(kernel(registers=["v127"]))).assembly
    formula = re.sub(r"Occupancy: \d+", "Occupancy: occupancy(8, 8, 512)", assembly)
    assert kernel_resources(parse(formula, "kernel.hip"))[0].waves_per_simd == 4
