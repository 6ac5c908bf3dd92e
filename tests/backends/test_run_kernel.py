import numpy as np
import pytest

from hipguide import KernelError, run_kernel
from hipguide.hardware.devices import Gpu, Machine

SCALE = """
__global__ void scale(const float* x, float* y, float by, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = by * x[i];
}
"""


@pytest.fixture(params=["emulator", "on_gpu"])
def backend(request):
    return request.param if request.param == "emulator" else request.getfixturevalue("gpu_backend")


def test_arrays_are_updated_in_place_even_as_strided_views(backend):
    x, whole = np.arange(100, dtype=np.float32), np.zeros((100, 2), np.float32)
    x.flags.writeable = False
    run_kernel(SCALE, "scale", 2, 64, [x, whole[:, 1], 3, np.int64(100)], backend=backend)
    assert whole.tolist() == [[0, 3 * i] for i in range(100)]


def test_one_array_can_be_both_input_and_output(backend):
    x = np.ones(10, np.float32)
    run_kernel(SCALE, "scale", (1, 1, 1), [64], [x, x, 2.5, 10], backend=backend)
    assert (x == 2.5).all()


def test_templates_namespaces_defines_and_dynamic_lds(backend):
    source = """
    namespace mine { template <class T, int STEP> __global__ void reverse(T* x) {
      extern __shared__ T staged[];
      staged[threadIdx.x] = x[threadIdx.x] + STEP + EXTRA;
      __syncthreads();
      x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
    } }"""
    x = np.arange(128)
    name = "mine::reverse<long, 10>"
    run_kernel(source, name, 1, 128, [x], shared_bytes=1024, defines={"EXTRA": 1}, backend=backend)
    assert x.tolist() == list(range(138, 10, -1))


def test_the_report_counts_in_all_and_by_line():
    x = np.zeros(48, np.float32)
    report = run_kernel(SCALE, "scale", 1, 64, [x, x.copy(), 1, 48], arch="MI300X")
    assert report.counters["global_lines"] == report.lines[4]["global_lines"] == 4
    assert 0.75 <= report.counters["lane_utilization"] < 1


def test_a_file_as_windows_saves_it_with_headers_in_other_folders(tmp_path):
    folder = tmp_path / "mes noyaux é"
    (folder / "a").mkdir(parents=True)
    (tmp_path / "value.h").write_text("constexpr int OUTER = 40;")
    (folder / "a" / "value.h").write_text('#include "../../value.h"\nconstexpr int INNER = 2;')
    text = (
        '\ufeff// café\r\n#include "a/value.h"\r\n__global__ void k(int* x) { *x = OUTER + INNER; }'
    )
    (folder / "-k é.hip").write_bytes(text.encode())
    x = np.zeros(1, np.int32)
    run_kernel(folder / "-k é.hip", "k", 1, 1, [x])
    assert x[0] == 42


@pytest.mark.parametrize(
    ("source", "name", "n", "message"),
    [
        (SCALE.replace("by *", "bye *"), "scale", 8, r"kernel\.hip:4:\d+: error: .*'bye'"),
        (SCALE, "scael", 8, "scael"),
        (SCALE, "scale", 9, r"kernel\.hip:4: "),
    ],
)
def test_a_kernels_faults_name_the_line(source, name, n, message):
    x = np.zeros(8, np.float32)
    with pytest.raises(KernelError, match=message):
        run_kernel(source, name, 1, 64, [x, x.copy(), 1, n])


X = np.zeros(8, np.float32)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([X, X, 1], {}, "takes 4 arguments, not 3"),
        ([X, X, 1, 8.0], {}, "Argument 4 of scale must be a whole number"),
        ([X, X, 1, 2**40], {}, "has 32 bits"),
        ([[1.0], X, 1, 1], {}, "Argument 1 of scale must be an array"),
        ([X, X[1:], 1, 1], {}, "overlap"),
        ([X, X, 1, 1], {"arch": "gfx943"}, "gfx942"),
        ([X, X, 1, 1], {"backend": "emulater"}, "Did you mean emulator"),
        ([X, X, 1, 1], {"wave_size": 32}, "64 lanes, not 32"),
    ],
)
def test_a_wrong_call_is_a_value_error(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        run_kernel(SCALE, "scale", 1, 64, arguments, **options)


@pytest.mark.parametrize(
    ("backend", "gpu", "wave_size", "message"),
    [
        ("hip", Gpu("amd", 0, "MI300X", "gfx942", 304, 64, 1, 0), 32, "64 lanes, not 32"),
        ("hip", Gpu("amd", 0, "Radeon", "gfx1100", 96, 32, 1, 0), 16, "32 or 64 lanes, not 16"),
        ("cuda", Gpu("nvidia", 0, "H100", "sm_90", 132, 32, 1, 0), 64, "32 lanes, not 64"),
    ],
)
def test_a_wave_size_that_the_gpu_lacks_is_refused(monkeypatch, backend, gpu, wave_size, message):
    monkeypatch.setattr("hipguide.backends.single.detect", lambda: Machine((gpu,), ()))
    with pytest.raises(ValueError, match=message):
        run_kernel(SCALE, "scale", 1, 64, [X, X, 1, 1], backend=backend, wave_size=wave_size)
