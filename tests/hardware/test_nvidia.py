import sys

import pytest

from hipguide.hardware.detect import detect
from hipguide.hardware.devices import Gpu
from tests.hardware.machines import nvidia_machine
from tests.hardware.runtimes import Status, install_cuda, not_loadable


@pytest.fixture
def look(tmp_path):
    root = nvidia_machine(tmp_path, "NVIDIA H100", "NVIDIA L4")
    return lambda **environ: detect({"HIPGUIDE_SYSROOT": str(root), **environ})


def test_the_driver_describes_its_gpus(look, monkeypatch):
    install_cuda(monkeypatch)
    assert look().gpus == (Gpu("nvidia", 0, "NVIDIA H100", "sm_90", 132, 32, 80 << 30, 50 << 20),)


def test_a_sysroot_without_device_files_leaves_the_driver_alone(tmp_path, monkeypatch):
    install_cuda(monkeypatch)
    assert detect({"HIPGUIDE_SYSROOT": str(tmp_path)}).gpus == ()


def test_without_the_extra_the_gpus_are_still_named(look, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.bindings", None)
    assert [gpu.name for gpu in look().gpus] == ["NVIDIA H100", "NVIDIA L4"]
    (gpu,) = look(CUDA_VISIBLE_DEVICES="GPU-52a1").gpus
    assert (gpu.index, gpu.name) == (0, "NVIDIA L4")
    assert "hipguide[nvidia]" in gpu.problem


def test_each_missing_piece_is_named(look, monkeypatch):
    cuda = install_cuda(monkeypatch, version=12080)
    assert "too new for a driver of CUDA 12" in look().gpus[0].problem
    cuda.nvrtc.nvrtcVersion = not_loadable
    assert "NVRTC, which compiles kernels for it, does not load" in look().gpus[0].problem
    cuda.driver.cuInit = lambda _: (Status.CUDA_ERROR_UNKNOWN,)
    assert "CUDA_ERROR_UNKNOWN" in look().gpus[0].problem
    cuda.driver.cuInit = not_loadable
    assert "libcuda.so.1" in look().gpus[0].problem


def test_a_mask_that_hides_gpus_is_named(look, monkeypatch):
    install_cuda(monkeypatch, count=1)
    assert "CUDA_VISIBLE_DEVICES=0 hides some" in look(CUDA_VISIBLE_DEVICES="0").notes[0]
    install_cuda(monkeypatch, count=0)
    assert "CUDA_VISIBLE_DEVICES= hides every" in look(CUDA_VISIBLE_DEVICES="").notes[0]
    assert "no GPU" in look().notes[0]
