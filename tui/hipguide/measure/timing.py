"""Timing a job with device events, so that no sample holds a GPU that waits for the host.

A kernel holds the stream while the host queues a round of samples behind it. A sample counts only
if its first event was still waiting when its last was queued, which proves that the host was ahead.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

import numpy as np

from hipguide.backends.protocol import Timing
from hipguide.errors import KernelError

SAMPLE_MS = 0.5  # shorter jobs are repeated within a sample, since its events cost microseconds
MOST_REPEATS = 512
ROUND_MS = 50.0  # of work queued at once
ROUND_SAMPLES = 50
WARM_UP_SECONDS = 0.1
# At its power limit a GPU starts fast, and then swings its clock for as long as the work lasts.
HEAVY_SECONDS = 0.5  # by when a job that will meet that limit has slowed
SLOWED = 1.02  # times the fastest round, from which only the whole budget gives a fair median
BUDGET_SECONDS = 1.5
QUICK_SHARE = 0.1  # of these seconds, for ranking many candidates
FEWEST_SAMPLES = 3
SETTLED_SAMPLES = 20
SETTLED_ERROR = 0.001  # of the median, relative
HOLDS = (1, 4, 16, 64, 256)  # each tried when the host is late behind the last; about milliseconds


@dataclass(frozen=True)
class Queue:
    """The ways in which a job's work gets onto the default stream."""

    batch: Callable[[int], Callable[[], None]]  # gives what queues that many jobs
    hold: Callable[[int], None] | None  # None where the host's queueing is to be timed too
    restore: Callable[[], None] | None = None  # must come before each job, and is not timed


@dataclass(frozen=True)
class Measurement:
    median_ms: float
    spread: float
    samples: int
    held: bool = True  # whether the host's queueing is left out

    @classmethod
    def of(cls, samples: list[float], held: bool = True) -> "Measurement":
        low, median, high = map(float, np.quantile(samples, [0.25, 0.5, 0.75]))
        return cls(median, (high - low) / median, len(samples), held)

    @property
    def settled(self) -> bool:
        # For normal noise, the median's standard error is 0.93 of the spread over root n.
        error = self.spread / math.sqrt(self.samples)
        return self.samples >= SETTLED_SAMPLES and error <= SETTLED_ERROR


def measure(
    gpu: Timing,
    queue: Queue,
    alive: Callable[[], None],
    *,
    quick: bool = False,
    heavy: bool = False,
) -> Measurement:
    """Warm up, then sample until the median settles or the budget ends.

    A `heavy` job is one that may be bound by arithmetic, which draws the most power.
    """
    start = monotonic()

    def past(seconds: float) -> bool:
        return monotonic() - start >= seconds * (QUICK_SHARE if quick else 1)

    sampler = _Sampler(gpu, queue, alive)
    count, repeats = sampler.calibrate()

    samples: list[float] = []
    fastest, slowed = math.inf, False
    for rounds in itertools.count(1):
        warm = past(WARM_UP_SECONDS)
        if times := [each for each in sampler.round(count, repeats) if each > 0]:
            latest = float(np.median(times))
            fastest, slowed = min(fastest, latest), slowed or latest > SLOWED * fastest
            samples += times if warm else []
        if len(samples) >= FEWEST_SAMPLES:
            found = Measurement.of(samples, sampler.held)
            steady = not slowed and (past(HEAVY_SECONDS) or not heavy)
            if past(BUDGET_SECONDS) or (found.settled and steady):
                return found
        elif past(BUDGET_SECONDS) and rounds > 10 * FEWEST_SAMPLES:
            break
    raise KernelError("The GPU's events gave no positive time")


class _Sampler:
    """Takes rounds of samples, and learns how long the stream must be held for one."""

    def __init__(self, gpu: Timing, queue: Queue, alive: Callable[[], None]) -> None:
        self._gpu, self._queue, self._alive = gpu, queue, alive
        self._holds = list(HOLDS) if queue.hold else []

    @property
    def held(self) -> bool:
        return bool(self._holds)

    def calibrate(self) -> tuple[int, int]:
        """How many samples make a round, and how many jobs a sample."""
        if self._queue.restore:
            return 1, 1
        repeats, (job_ms,) = 1, self.round(1, 1)
        while 0 < job_ms * repeats < SAMPLE_MS and repeats < MOST_REPEATS:
            repeats = min(math.ceil(1.2 * SAMPLE_MS / job_ms), MOST_REPEATS)
            (job_ms,) = self.round(1, repeats)
        count = int(ROUND_MS / max(job_ms * repeats, SAMPLE_MS))
        return max(1, min(ROUND_SAMPLES, count)), repeats

    def round(self, count: int, repeats: int) -> list[float]:
        """The time of one job in each of up to `count` samples, and in at least one."""
        while True:
            self._alive()
            samples = self._queue_round(count, repeats)
            ahead = [ms for ms, late in samples if not late]
            # A host that is always late, however long the hold, is one that the job makes wait.
            if len(ahead) < count and (len(self._holds) > 1 or not ahead):
                del self._holds[0]
            if ahead:
                return ahead

    def _queue_round(self, count: int, repeats: int) -> list[tuple[float, bool]]:
        """For each sample, a job's time and whether the GPU may have waited for the host."""
        gpu, queue = self._gpu, self._queue
        batch = queue.batch(repeats)
        if queue.restore:
            queue.restore()
        if queue.hold and self.held:
            queue.hold(self._holds[0])
        elif count > 1:
            batch()  # so that the first sample finds the GPU as busy as the others do
        events, late = [gpu.timestamp()], []
        for _ in range(count):
            batch()
            events.append(gpu.timestamp())
            late.append(self.held and gpu.has_reached(events[-2]))
        gpu.synchronize()
        times = [gpu.elapsed_ms(*pair) / repeats for pair in itertools.pairwise(events)]
        for event in events:
            gpu.destroy_event(event)
        return list(zip(times, late, strict=True))
