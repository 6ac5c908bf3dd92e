"""The backend's modules: loading one again is cheap, and nothing of its last use shows."""

import numpy as np
import pytest

from hipguide.backends.arguments import Arguments, Pointer
from hipguide.backends.emulator import Emulator
from hipguide.backends.protocol import Shape, read
from hipguide.compiler.interface import compile_with_interface
from hipguide.compiler.source import Source
from hipguide.errors import UsageError
from hipguide.hardware.targets import find_target

COUNTER = """
__device__ long calls = START;
__device__ long* counter = &calls;
__global__ void count(long* out) {
  out[0] = ++*counter;
  out[1] = (long)counter;
}
"""


@pytest.fixture
def backend():
    return Emulator(find_target("gfx942"))


def build(backend, start):
    source = Source(COUNTER.replace("START", str(start)), kernels=("count",))
    return compile_with_interface(backend.compiler, source)


def count(backend, compiled, module):
    """The counter's new value, and its address."""
    out = backend.allocate(16)
    arguments = Arguments("count", compiled.parameters["count"], [Pointer(out)])
    backend.launch(
        backend.kernel(module, compiled.binary.symbols["count"]), Shape.of(1, 1, 0), arguments
    )
    return read(backend, out, 16).view(np.int64).tolist()


def test_a_module_that_is_loaded_again_starts_afresh(backend):
    compiled, modules, profiles = build(backend, 40), [], []
    for _ in range(3):
        modules.append(module := backend.load(compiled))
        assert [count(backend, compiled, module)[0] for _ in range(2)] == [41, 42]
        profiles.append(backend.take_profile())
        backend.unload(module)
    assert modules[0] is modules[1] is modules[2]
    assert profiles[0] == profiles[1] == profiles[2]


def test_modules_that_are_loaded_at_once_share_no_variable(backend):
    compiled = build(backend, 40)
    backend.unload(backend.load(compiled))
    modules = [backend.load(compiled) for _ in range(2)]
    assert [count(backend, compiled, module)[0] for module in modules] == [41, 41]


def test_another_module_is_not_taken_for_the_last(backend):
    backend.unload(backend.load(build(backend, 40)))
    other = build(backend, 7)
    assert count(backend, other, backend.load(other))[0] == 8


def test_unloading_frees_the_variables(backend):
    compiled = build(backend, 40)
    module = backend.load(compiled)
    _, address = count(backend, compiled, module)
    assert read(backend, address, 8).view(np.int64) == 41
    backend.unload(module)
    with pytest.raises(UsageError, match="not inside one allocation"):
        read(backend, address, 8)
