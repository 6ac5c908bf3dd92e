import errno
import grp
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from hipguide.hardware.detect import detect, most_capable
from hipguide.hardware.kfd import NODES
from hipguide.hardware.products import Peaks, peaks
from hipguide.hardware.targets import targets
from tests.hardware import machines
from tests.hardware.machines import gpu_node, machine, one_gpu_machine, write, write_properties
from tests.hardware.runtimes import install_hip, not_loadable


@pytest.fixture(autouse=True)
def hip(monkeypatch):
    return install_hip(monkeypatch, count=1)


def look(root, **environ):
    return detect({"HIPGUIDE_SYSROOT": str(root), **environ})


def deny_opening(monkeypatch, name, code):
    """File modes do not stop root, and cannot give a cgroup's EPERM."""
    real = os.open

    def guarded(path, *arguments, **options):
        if Path(path).name == name:
            raise OSError(code, os.strerror(code))
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, "open", guarded)


@pytest.mark.parametrize(
    ("capture", "count", "name", "target", "compute_units", "wave_size", "first_node"),
    [
        ("mi100", 1, "Instinct MI100", "gfx908", 120, 64, 0),
        ("mi210-x8", 8, "Instinct MI210", "gfx90a", 104, 64, 2),
        ("mi300x-cpx", 63, "Instinct MI300X (1/8)", "gfx942", 38, 64, 2),
        ("mi300x-spx", 1, "Instinct MI300X", "gfx942", 304, 64, 4),
        ("mi308x-cpx", 32, "Instinct MI308X (1/4)", "gfx942", 20, 64, 2),
        ("mi350x", 1, "Instinct MI350X", "gfx950", 256, 64, 5),
        ("navi23-gfx1032", 1, "Radeon RX 6650 XT", "gfx1032", 32, 32, 3),
        ("phoenix-apu", 1, "Radeon 780M", "gfx1103", 12, 32, 1),
        ("radeon-vii", 1, "Radeon VII", "gfx906", 60, 64, 1),
        ("rx7900xtx", 1, "Radeon RX 7900 XTX", "gfx1100", 96, 32, 1),
        ("rx9070xt", 1, "Radeon RX 9070 XT", "gfx1201", 64, 32, 6),
        ("strix-point-apu", 1, "RDNA3.5 GPU", "gfx1150", 12, 32, 1),
        ("vangogh-apu", 1, "RDNA2 GPU", "gfx1033", 8, 32, 1),
        ("vega10-old-kernel", 2, "Instinct MI25", "gfx900", 64, 64, 1),
        ("w7500", 1, "Radeon PRO W7500", "gfx1102", 28, 32, 2),
    ],
)
def test_real_machines(
    reference_data,
    tmp_path,
    monkeypatch,
    capture,
    count,
    name,
    target,
    compute_units,
    wave_size,
    first_node,
):
    install_hip(monkeypatch, count)
    found = look(machines.captured_machine(tmp_path, reference_data / "kfd" / capture / "nodes"))
    assert found.notes == ()
    assert [(gpu.index, gpu.node) for gpu in found.gpus] == [
        (i, first_node + i) for i in range(count)
    ]
    for gpu in found.gpus:
        assert (gpu.name, gpu.target) == (f"AMD {name}", target)
        assert (gpu.compute_units, gpu.wave_size) == (compute_units, wave_size)
        assert gpu.integrated == capture.endswith("-apu")
        assert gpu.usable


@pytest.mark.parametrize(
    ("version", "target"),
    [
        (90010, "gfx90a"),
        (90012, "gfx90c"),
        (90402, "gfx942"),
        (110501, "gfx1151"),
        (120001, "gfx1201"),
    ],
)
def test_only_the_major_version_is_decimal(tmp_path, version, target):
    root = one_gpu_machine(tmp_path, gfx_target_version=version, device_id=0)
    assert [gpu.target for gpu in look(root).gpus] == [target]


def test_every_target_is_one_usable_gpu(tmp_path):
    for target in targets():
        (gpu,) = look(one_gpu_machine(tmp_path / target, target)).gpus
        assert (gpu.target, gpu.problem) == (target, None)


def test_an_old_kernel_names_no_target(tmp_path):
    (gpu,) = look(one_gpu_machine(tmp_path, "gfx906", gfx_target_version="")).gpus
    assert gpu.target == "gfx906"


def test_a_target_that_we_do_not_know_is_listed_but_not_used(tmp_path):
    (gpu,) = look(one_gpu_machine(tmp_path, "gfx803")).gpus
    assert "does not know the target gfx803" in gpu.problem


def test_cpus_alone_are_no_gpu_and_no_warning(tmp_path):
    found = look(machine(tmp_path, cpus=2))
    assert (found.gpus, found.notes) == ((), ())


def test_a_sysroot_that_is_not_there_is_named(tmp_path):
    assert "HIPGUIDE_SYSROOT" in look(tmp_path / "typo").notes[0]


def test_a_card_without_its_driver(tmp_path):
    write(tmp_path / "sys/bus/pci/devices/0000:03:00.0/vendor", "0x1002\n")
    write(tmp_path / "sys/bus/pci/devices/0000:03:00.0/class", "0x120000\n")
    assert "modprobe amdgpu" in look(tmp_path).notes[0]


def test_nodes_are_in_numeric_order(tmp_path):
    found = look(machine(tmp_path, *[gpu_node("gfx90a")] * 11))
    assert [gpu.node for gpu in found.gpus] == list(range(1, 12))


def test_cards_with_one_chip_differ_by_compute_units(tmp_path):
    nodes = [gpu_node("gfx1100", units, device_id=0x744C) for units in (96, 84, 72)]
    assert [gpu.name for gpu in look(machine(tmp_path, *nodes)).gpus] == [
        "AMD Radeon RX 7900 XTX",
        "AMD Radeon RX 7900 XT",
        "AMD RDNA3 GPU",
    ]


def test_a_partition_has_its_share_of_the_peaks_and_follows_memory_for_its_cache(tmp_path):
    root = one_gpu_machine(tmp_path, compute_units=38, device_id=0x74A1, location_id=0x2703)
    (gpu,) = look(root).gpus
    assert peaks(gpu) == Peaks(5300 / 8, 163.4 / 8, 1307.4 / 8)
    assert gpu.cache_bytes == 256 << 20
    write(root / "sys/bus/pci/devices/0000:27:00.0/current_memory_partition", "NPS4\n")
    assert look(root).gpus[0].cache_bytes == 64 << 20


def test_an_unlisted_card_takes_its_cache_from_the_driver(tmp_path):
    root = one_gpu_machine(tmp_path, "gfx1034", memory_bytes=4 << 30)
    for number, kib in enumerate((16, 16384, 1024)):
        write_properties(root / NODES / f"1/caches/{number}", {"level": number, "size": kib})
    (gpu,) = look(root).gpus
    assert (gpu.cache_bytes, gpu.memory_bytes, peaks(gpu)) == (16 << 20, 4 << 30, Peaks())


@pytest.fixture
def slurm_job(tmp_path, monkeypatch):
    """Four GPUs, of which the job has the last two."""
    root = machine(tmp_path, *[gpu_node("gfx1031")] * 4)
    real = Path.read_text

    def guarded(path, *arguments, **options):
        if path.parent in (root / NODES / "1", root / NODES / "2"):
            raise PermissionError(errno.EPERM, "Operation not permitted")
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "read_text", guarded)
    install_hip(monkeypatch, 2)
    return root


def test_gpus_outside_the_job_are_skipped_and_the_rest_renumbered(slurm_job):
    found = look(slurm_job)
    assert [(gpu.index, gpu.node, gpu.usable) for gpu in found.gpus] == [(0, 3, True), (1, 4, True)]
    assert "2 AMD GPUs are outside this job" in found.notes[0]
    assert [gpu.node for gpu in look(slurm_job, ROCR_VISIBLE_DEVICES="1").gpus] == [4]


def test_a_node_override_counts_only_the_nodes_that_the_runtime_keeps(slurm_job):
    found = look(slurm_job, HSA_OVERRIDE_GFX_VERSION_2="10.3.0")
    assert [gpu.target for gpu in found.gpus] == ["gfx1031", "gfx1030"]


def test_a_render_node_that_is_missing_or_denied_hides_its_gpu(tmp_path, monkeypatch):
    root = machine(tmp_path, *[gpu_node("gfx90a")] * 3)
    (root / "dev/dri/renderD128").unlink()
    deny_opening(monkeypatch, "renderD130", errno.EPERM)
    found = look(root)
    assert [(gpu.index, gpu.node, gpu.usable) for gpu in found.gpus] == [(0, 2, True)]
    assert "2 x AMD Instinct MI250X" in found.notes[0]


def test_a_container_with_no_devices_is_told_how_to_get_them(tmp_path):
    shutil.rmtree(one_gpu_machine(tmp_path) / "dev")
    found = look(tmp_path)
    assert found.gpus == ()
    assert "--device /dev/kfd --device /dev/dri" in found.notes[0]


@pytest.mark.parametrize("device", ["kfd", "renderD128"])
def test_missing_permission_names_the_group(tmp_path, monkeypatch, device):
    root = one_gpu_machine(tmp_path)
    owner = (root / "dev/kfd").stat().st_gid
    monkeypatch.setattr(grp, "getgrgid", {owner: SimpleNamespace(gr_name="gpu-users")}.__getitem__)
    deny_opening(monkeypatch, device, errno.EACCES)
    (gpu,) = look(root).gpus
    assert gpu.target == "gfx942"
    assert device in gpu.problem
    assert "usermod -aG gpu-users" in gpu.problem

    monkeypatch.setattr(grp, "getgrgid", {}.__getitem__)
    assert f"--group-add {owner}" in look(root).gpus[0].problem


def test_a_missing_dev_kfd_is_a_problem(tmp_path):
    (one_gpu_machine(tmp_path) / "dev/kfd").unlink()
    assert "/dev/kfd is missing" in look(tmp_path).gpus[0].problem


def test_an_override_shows_both_targets(tmp_path):
    found = look(one_gpu_machine(tmp_path, "gfx1151"), HSA_OVERRIDE_GFX_VERSION="11.0.0")
    (gpu,) = found.gpus
    assert (gpu.target, gpu.physical_target, gpu.usable) == ("gfx1100", "gfx1151", True)
    assert "gfx1151 report as gfx1100" in found.notes[0]


def test_an_override_to_the_real_target_changes_nothing(tmp_path):
    root = one_gpu_machine(tmp_path, "gfx90a")
    assert look(root, HSA_OVERRIDE_GFX_VERSION="9.0.10") == look(root)


def test_another_generation_is_refused_without_starting_the_runtime(tmp_path, hip):
    root = one_gpu_machine(tmp_path, "gfx1151")
    assert look(root, HSA_OVERRIDE_GFX_VERSION="12.0.1", HIPGUIDE_ALLOW_OVERRIDE="1").gpus[0].usable
    hip.hip.hipGetDeviceCount = lambda: pytest.fail("the runtime was started")
    (gpu,) = look(root, HSA_OVERRIDE_GFX_VERSION="12.0.1").gpus
    assert "HIPGUIDE_ALLOW_OVERRIDE=1" in gpu.problem


@pytest.mark.parametrize("value", ["", "gfx1100", "11.0", "11.0.0 ", "9.0.a"])
def test_a_malformed_override_stops_the_runtime(tmp_path, value):
    (gpu,) = look(one_gpu_machine(tmp_path, "gfx1151"), HSA_OVERRIDE_GFX_VERSION=value).gpus
    assert "not a version" in gpu.problem


def test_a_node_override_counts_cpus_and_beats_the_general_one(tmp_path):
    root = machine(tmp_path, gpu_node("gfx1031"), gpu_node("gfx1103"), cpus=2)
    found = look(root, HSA_OVERRIDE_GFX_VERSION="10.3.0", HSA_OVERRIDE_GFX_VERSION_3="11.0.2")
    assert [gpu.target for gpu in found.gpus] == ["gfx1030", "gfx1102"]


def test_each_missing_piece_of_rocm_is_named(tmp_path, monkeypatch):
    def problem():
        return look(one_gpu_machine(tmp_path)).gpus[0].problem

    hip = install_hip(monkeypatch, count=0)
    assert "HIP runtime 6.3, but the runtime sees no device (hipErrorNoDevice)" in problem()
    hip.hiprtc.hiprtcVersion = not_loadable
    assert "HIP runtime 6.3, but hiprtc does not load" in problem()
    hip.hip.hipRuntimeGetVersion = not_loadable
    assert problem().startswith("Found hip-python 1")
    assert "runtime does not load (lib.so: undefined symbol)" in problem()
    monkeypatch.setitem(sys.modules, "hip", None)
    assert "pip install" in problem()


def test_gpus_beyond_the_runtimes_count_are_not_used(tmp_path):
    found = look(machine(tmp_path, gpu_node("gfx942"), gpu_node("gfx942")))
    assert [gpu.usable for gpu in found.gpus] == [True, False]
    assert "counts 1" in found.notes[0]


def test_the_real_runtime_with_no_gpu_behind_it(tmp_path):
    if not Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib/libamdhip64.so").exists():
        pytest.skip("ROCM_PATH does not hold a HIP runtime")
    if Path("/dev/kfd").exists():
        pytest.skip("this machine has an AMD GPU")
    script = "from hipguide.hardware.detect import detect; print(detect().gpus[0].problem)"
    environ = {**os.environ, "HIPGUIDE_SYSROOT": str(one_gpu_machine(tmp_path))}
    output = subprocess.check_output([sys.executable, "-c", script], env=environ, text=True)
    assert "sees no device (hipErrorNoDevice)" in output


@pytest.mark.parametrize(
    ("name", "reported", "processors", "target", "compute_units", "cache_mib"),
    [
        ("AMD Radeon RX 7900 XTX", "gfx1100", 48, "gfx1100", 96, 96),
        ("AMD Radeon Graphics", "gfx906:sramecc+:xnack-", 60, "gfx906", 60, 4),
    ],
)
def test_wsl_asks_hip(
    tmp_path, monkeypatch, name, reported, processors, target, compute_units, cache_mib
):
    write(tmp_path / "dev/dxg")
    facts = SimpleNamespace(
        name=name,
        gcnArchName=reported,
        multiProcessorCount=processors,
        warpSize=targets()[target].wave_size,
        totalGlobalMem=24 << 30,
        l2CacheSize=4 << 20,
    )
    install_hip(monkeypatch, properties=[facts])
    (gpu,) = look(tmp_path).gpus
    assert (gpu.target, gpu.compute_units, gpu.node, gpu.usable) == (
        target,
        compute_units,
        None,
        True,
    )
    assert gpu.cache_bytes == cache_mib << 20


def test_wsl_without_rocm_says_so(tmp_path, hip):
    write(tmp_path / "dev/dxg")
    hip.hip.hipRuntimeGetVersion = not_loadable
    found = look(tmp_path)
    assert found.gpus == ()
    assert "WSL" in found.notes[0]


def test_the_most_capable_gpu(tmp_path, monkeypatch):
    install_hip(monkeypatch, 4)
    nodes = [gpu_node("gfx1151", 40), gpu_node("gfx1102", 28), *[gpu_node("gfx1100", 96)] * 2]
    apu, small, large, twin = look(machine(tmp_path, *nodes)).gpus
    assert most_capable([apu, small, large, twin]) is large
    assert most_capable([apu, small]) is small
    assert most_capable([replace(large, problem="No permission."), apu]) is apu
    assert most_capable([replace(large, vendor="nvidia"), small]) is small
    assert most_capable([replace(large, vendor="nvidia"), apu]) is apu
    assert most_capable([]) is None
