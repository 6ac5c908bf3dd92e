"""The method, on a scripted GPU and a scripted host."""

import itertools
import random
import statistics

import pytest

from hipguide.errors import KernelError
from hipguide.measure import timing
from hipguide.results.runs import StepResult, within_noise


class ScriptedGpu:
    """A queue that the host fills at `host_ms` a job. Work starts when it is there and its turn."""

    def __init__(self, durations, distort=lambda ms: ms, host_ms=0.0, stalls=(), blocking=False):
        self.durations, self.distort = durations, distort
        self.host_ms, self.stalls, self.blocking = host_ms, iter(stalls), blocking
        self.now_ms, self.busy_until, self.jobs, self.live_events = 0.0, 0.0, 0, 0
        self.log = []

    def work(self, ms):
        self.busy_until = max(self.busy_until, self.now_ms) + ms

    def job(self):
        self.now_ms += self.host_ms + next(self.stalls, 0)
        self.work(next(self.durations))
        self.jobs += 1
        self.log.append("job")
        if self.blocking:
            self.synchronize()

    def batch(self, repeats):
        return lambda: [self.job() for _ in range(repeats)]

    def restore(self):
        self.work(3.0)
        self.log.append("restore")

    def timestamp(self):
        self.live_events += 1
        self.work(0)
        return self.busy_until

    def has_reached(self, event):
        return event <= self.now_ms

    def destroy_event(self, event):
        self.live_events -= 1

    def synchronize(self):
        self.now_ms = max(self.now_ms, self.busy_until)

    def elapsed_ms(self, start, stop):
        return self.distort(stop - start)


@pytest.fixture
def measure(monkeypatch):
    def run(gpu, *, held=True, restore=None, heavy=False):
        monkeypatch.setattr(timing, "monotonic", lambda: gpu.now_ms / 1000)
        queue = timing.Queue(gpu.batch, gpu.work if held else None, restore)
        return timing.measure(gpu, queue, lambda: None, heavy=heavy)

    return run


@pytest.mark.parametrize("host_ms", [0.001, 0.015, 0.1])
def test_a_host_slower_than_the_job_is_in_no_sample(measure, host_ms):
    result = measure(ScriptedGpu(itertools.repeat(0.004), host_ms=host_ms))
    assert (result.median_ms, result.spread) == pytest.approx((0.004, 0), abs=1e-9)
    assert result.held


def test_a_host_that_stalls_now_and_then_is_in_no_sample(measure, monkeypatch):
    seen = []
    of = timing.Measurement.of
    monkeypatch.setattr(timing.Measurement, "of", lambda *a: seen.extend(a[0]) or of(*a))
    stalls = itertools.cycle([0] * 6 + [40])
    assert measure(ScriptedGpu(itertools.repeat(1.0), stalls=stalls)).held
    assert max(seen) == pytest.approx(1.0)


def test_a_ladder_about_the_hosts_cost_keeps_it(measure):
    result = measure(ScriptedGpu(itertools.repeat(0.004), host_ms=0.015), held=False)
    assert (result.median_ms, result.held) == (pytest.approx(0.015, rel=0.01), False)


def test_a_job_that_makes_the_host_wait_is_timed_and_marked(measure):
    result = measure(ScriptedGpu(itertools.repeat(2.0), host_ms=0.5, blocking=True))
    assert (result.median_ms, result.held) == (pytest.approx(2.5), False)


def test_each_job_is_restored_first_and_outside_its_sample(measure):
    gpu = ScriptedGpu(itertools.repeat(0.01))
    assert measure(gpu, restore=gpu.restore).median_ms == pytest.approx(0.01)
    assert gpu.log == ["restore", "job"] * gpu.jobs


def test_a_slow_start_is_warm_up(measure):
    gpu = ScriptedGpu(itertools.chain([9.0] * 10, itertools.repeat(1.0)))
    result = measure(gpu)
    assert (result.median_ms, result.spread) == pytest.approx((1.0, 0.0), abs=1e-9)
    assert gpu.live_events == 0


def test_a_steady_job_stops_early_and_a_noisy_one_at_the_budget(measure):
    generator = random.Random(2)
    steady = ScriptedGpu(itertools.repeat(1.0))
    noisy = ScriptedGpu(generator.uniform(0.5, 1.5) for _ in itertools.count())
    measure(steady)
    result = measure(noisy)
    assert steady.now_ms < 300 < 1500 <= noisy.now_ms < 1600
    assert (result.median_ms, result.spread) == pytest.approx((1.0, 0.5), abs=0.05)


@pytest.mark.parametrize(("burst_ms", "heavy"), [(60, False), (60, True), (400, True)])
@pytest.mark.parametrize("dip_at_ms", range(0, 1000, 100))
def test_a_gpu_at_its_power_limit_gives_its_lasting_rate(measure, burst_ms, heavy, dip_at_ms):
    """It starts 15% fast, and then drops its clock for a tenth of each second."""

    def durations():
        while True:
            at = gpu.busy_until
            yield 0.85 if at < burst_ms else 1.2 if (at - dip_at_ms) % 1000 < 100 else 1.0

    gpu = ScriptedGpu(durations())
    assert measure(gpu, heavy=heavy).median_ms == pytest.approx(1.0)


def test_short_jobs_are_batched_past_the_events_resolution(measure):
    gpu = ScriptedGpu(itertools.repeat(0.0034), lambda ms: round(ms, 3))
    assert measure(gpu).median_ms == pytest.approx(0.0034, rel=0.005)


def test_a_long_job_runs_few_times(measure):
    gpu = ScriptedGpu(itertools.repeat(5000.0))
    assert measure(gpu).samples == 3
    assert gpu.jobs == 4


def test_samples_that_are_not_positive_are_dropped(measure):
    faults = itertools.cycle([None, -1.78, 0.0])
    gpu = ScriptedGpu(itertools.repeat(1.0), lambda ms: ms if (f := next(faults)) is None else f)
    assert measure(gpu).median_ms == pytest.approx(1.0)


def test_no_positive_sample_is_no_time(measure):
    with pytest.raises(KernelError, match="no positive time"):
        measure(ScriptedGpu(itertools.repeat(0.01), lambda _: -1.0))


def test_median_and_spread_agree_with_the_standard_library():
    generator = random.Random(3)
    for count in range(3, 40):
        samples = [generator.lognormvariate(0, 1) for _ in range(count)]
        low, median, high = statistics.quantiles(samples, n=4, method="inclusive")
        result = timing.Measurement.of(samples)
        assert (result.median_ms, result.spread) == pytest.approx((median, (high - low) / median))


def test_a_difference_inside_either_spread_is_noise():
    def timed(ms, spread):
        return StepResult("step", "passed", median_ms=ms, spread=spread)

    assert within_noise(timed(1.0, 0.001), timed(1.02, 0.03))
    assert within_noise(timed(1.02, 0.03), timed(1.0, 0.001))
    assert not within_noise(timed(1.0, 0.01), timed(1.02, 0.01))
