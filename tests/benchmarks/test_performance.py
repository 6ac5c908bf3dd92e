"""The tables of steps beside their libraries, from made-up times and over the HIP double."""

import math
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hipguide.ladders.steps import find_step
from hipguide.results import history, tunings
from hipguide.results.runs import Baseline, StepResult
from hipguide.worker.client import Progress
from tests.backends.conftest import amd_machine, doubled_rocm  # noqa: F401
from tests.backends.hip_double.runtime import MS_PER_LAUNCH, NAME
from tests.properties import briefly
from tests.results.samples import TEST_GPU, timed_run, two_problems

SCRIPT = Path(__file__).parents[2] / "benchmarks/performance.py"


def load():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.fixture
def gpu(monkeypatch):
    """A made-up GPU. Its `step_ms` and `library_ms` take a size, and give None for a failure."""
    gpu = SimpleNamespace(requests=[], step_ms=lambda size: 1.0, library_ms=lambda size: 2.0)

    class Scripted:
        warning = None

        def __init__(self, request, saved):
            assert not saved
            gpu.requests.append(request)
            self.request = request

        def progress(self):
            request = self.request
            ms, library_ms = gpu.step_ms(request.size), gpu.library_ms(request.size)
            result = (
                StepResult("", "passed", "", ms, 0.01) if ms else StepResult("", "wrong", "Off")
            )
            run = timed_run(
                request.ladder,
                size=request.size,
                variant=request.variant,
                bytes_moved=10**9,
                steps=tuple(replace(result, name=step.name) for step in request.steps),
                baseline=Baseline("Lib", library_ms) if ms and library_ms else None,
                notes=() if library_ms else ("No Lib baseline. Install it.",),
            )
            yield Progress(run)

    found = SimpleNamespace(place=SimpleNamespace(gpu=TEST_GPU))
    monkeypatch.setattr("hipguide.worker.client.Runner", Scripted)
    monkeypatch.setattr("hipguide.worker.client.survey", lambda where: found)
    return gpu


@pytest.fixture
def benchmark(capsys):
    def call(line):
        status = load().main(line.split())
        out, err = capsys.readouterr()
        return status, out.splitlines(), err

    return call


def test_by_default_it_takes_the_last_steps_at_every_size(gpu, benchmark):
    step = find_step("gemm/stream-k")
    size = (4096,) * 3
    tunings.save(tunings.Tuning(1, step.id, step.source_hash, TEST_GPU, size, {"TILE_K": 4}, 2, 1))
    _, lines, _ = benchmark("")
    lengths = [(4**power,) for power in range(8, 15)]
    shapes = [(512 << doublings,) * 3 for doublings in range(5)]
    shapes += [(4000, 4100, 3900), (16, 4096, 4096), (4096, 4096, 128)]
    rows = [(262144, 512), (32768, 4096), (1024, 131072)]
    tables = [
        ("reduction", "one-launch", None, lengths),
        *(("histogram", "spread-totals", v, lengths) for v in ("uniform", "skewed", "single-bin")),
        ("gemm", "stream-k", None, shapes),
        *(("attention", "more-queries", v, [(4, 16, 4096)]) for v in ("plain", "causal")),
        ("gemv", "split-k dot-products", None, [(32768, 16384)]),
        ("matrix-cores", "whole-chunks", None, shapes),
        ("scan", "padded", None, [(2**28,)]),
        ("softmax", "long-rows rmsnorm add-rmsnorm", None, rows),
        ("stencil", "marching", None, [(512, 512, 512)]),
    ]
    assert [
        (each.ladder, " ".join(step.name for step in each.steps), each.variant, each.size)
        for each in gpu.requests
    ] == [(*table, size) for *table, sizes in tables for size in sizes]
    for each in gpu.requests:
        assert (each.references, each.estimates, each.tunings) == ("baseline", False, ())
    assert lines[0].startswith(TEST_GPU.name)
    assert "| `gemm/stream-k` | Lib | 8 | 2.00x | 2.00x at 512x512x512 |" in "".join(lines)


def test_a_step_for_nvidia_alone_comes_with_the_last_that_runs_everywhere():
    last_steps = load().last_steps
    assert last_steps("matrix-cores", "sm_90") == ["whole-chunks", "clusters"]
    assert last_steps("matrix-cores", "sm_100") == ["whole-chunks"]


def test_a_step_is_held_against_the_first_baseline_of_its_own_problem():
    run = two_problems()
    rows = [load().row(run, step).strip("| ").split(" | ")[-3:] for step in run.steps]
    assert rows[1] == ["2,000 GB/s", "Flash 1,000, Deep 4,000", "2.00x"]
    assert rows[2] == ["1,000 GB/s", "PyTorch 250", "4.00x"]
    bare = replace(run, other_baselines=())
    assert load().ratio(bare, "packed") is None


def test_its_tables(gpu, benchmark):
    gpu.step_ms = lambda size: {100: 1.0, 200: 8.0, 300: 0.125}[size[0]]
    status, lines, _ = benchmark(
        "histogram/lds --variant skewed --size 100 --size 200 --size 300 --size 1e2 -D BLOCK=64"
    )
    assert status == 0
    assert lines == [
        "Test T1000, HIP 6.3, hiprtc 6.3, with `-D BLOCK=64` and no stored tuning.",
        "",
        "| Step | Size | Time | Spread | Rate | Library | Against it |",
        "|---|---|---|---|---|---|---|",
        "| `histogram/lds`, skewed | 100 | 1.000 ms | 1.0% | 1,000 GB/s | Lib 500 | 2.00x |",
        "| `histogram/lds`, skewed | 200 | 8.000 ms | 1.0% | 125 GB/s | Lib 500 | 0.25x |",
        "| `histogram/lds`, skewed | 300 | 0.125 ms | 1.0% | 8,000 GB/s | Lib 500 | 16.0x |",
        "",
        "| Step | Against | Sizes | Geometric mean | Worst | Best |",
        "|---|---|---|---|---|---|",
        "| `histogram/lds`, skewed | Lib | 3 | 2.00x | 0.25x at 200 | 16.0x at 300 |",
    ]


def test_the_summary_of_any_ratios():
    summary = load().summary

    @briefly
    @given(st.lists(st.floats(0.05, 9), min_size=1, max_size=8))
    def check(ratios):
        step = StepResult("mine", "passed", median_ms=1.0)
        runs = [
            timed_run(size=(index,), steps=(step,), baseline=Baseline("Lib", ratio))
            for index, ratio in enumerate(ratios)
        ]
        cells = summary(runs, step, len(runs)).strip("| ").split(" | ")[3:]
        expected = [math.prod(ratios) ** (1 / len(ratios)), min(ratios), max(ratios)]
        assert [float(each.split("x")[0]) for each in cells] == pytest.approx(expected, abs=0.0051)
        assert [ratios[int(each.split()[-1])] for each in cells[1:]] == expected[1:]

    check()


def test_the_steps_of_a_ladder_and_a_file_share_each_run(gpu, benchmark, tmp_path):
    (tmp_path / "mine.hip").write_text(find_step("gemm/naive").text)
    _, lines, _ = benchmark(f"gemm gemm/naive --kernel {tmp_path}/mine.hip --size 64")
    (request,) = gpu.requests
    assert [step.name for step in request.steps] == ["naive", "stream-k", "mine"]
    assert [line.split("`")[1] for line in lines[-3:]] == [
        "gemm/naive",
        "gemm/stream-k",
        "gemm/mine",
    ]


def test_a_step_that_fails_at_one_size_gets_no_mean(gpu, benchmark):
    gpu.step_ms = lambda size: None if size == (1,) else 1.0
    status, lines, err = benchmark("reduction --size 1 --size 2")
    assert (status, len(gpu.requests)) == (1, 2)
    assert "| `reduction/one-launch` | 1 | wrong |  |  |  |  |" in lines
    assert lines[-1] == "| `reduction/one-launch` | Lib | only 1 of 2 |  |  |  |"
    assert "reduction/one-launch at 1: Off" in err


def test_a_missing_library_ends_its_own_table_only(gpu, benchmark):
    gpu.library_ms = lambda size: None if len(size) == 1 else 2.0
    status, lines, err = benchmark("reduction gemm --size 8 --size 16")
    assert [each.ladder for each in gpu.requests] == ["reduction", "gemm", "gemm"]
    assert (status, err) == (1, "hipguide: No Lib baseline. Install it.\n")
    assert "only 0 of 2" in lines[-2]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("reduction gemm/tunde", "Did you mean tuned?"),
        ("transpose", "no ladder with a library"),
        ("gemm reduction --size 8x8x8", "size is one number"),
        ("histogram --variant odd", "no histogram variant"),
        ("--sise 8", "--size"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(gpu, benchmark, line, words):
    status, lines, err = benchmark(line)
    assert (status, lines, gpu.requests) == (2, [], [])
    assert words in err


def test_it_refuses_to_run_with_no_gpu(benchmark, tmp_path, monkeypatch):
    monkeypatch.setenv("HIPGUIDE_SYSROOT", str(tmp_path))
    status, lines, err = benchmark("reduction --size 9")
    assert (status, lines) == (3, [])
    assert "needs a GPU" in err


@pytest.mark.verify
def test_a_step_and_hipblas_are_timed_over_the_double(amd_machine, benchmark):  # noqa: F811
    amd_machine()
    status, lines, err = benchmark("gemm/naive --size 8 --size 24x40x8")
    assert (status, err) == (0, "")
    assert lines[0].startswith(NAME)
    assert f"| `gemm/naive` | 24x40x8 | {MS_PER_LAUNCH:.1f} ms |" in lines[5]
    assert lines[-1].startswith("| `gemm/naive` | hipBLAS | 2 | 1.00x | ")
    assert not history.folder().exists()
