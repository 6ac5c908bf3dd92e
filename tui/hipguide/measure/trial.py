"""The one method, for steps, libraries and ceilings alike: check, then time or count."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod

import numpy as np

from hipguide.backends.protocol import Backend, Counting, Timing
from hipguide.emulator.counters import Profile
from hipguide.emulator.counting.trace import Traces
from hipguide.errors import KernelError
from hipguide.findings import Finding, folded
from hipguide.hardware.targets import targets
from hipguide.ladders.ladder import Case, Ladder, Output, Problem, Size, make_problem
from hipguide.ladders.sizes import format_bytes, format_size, streams
from hipguide.measure.buffers import POISON, JobResources
from hipguide.measure.check import POISONS, WrongResultError
from hipguide.measure.commands import Commands
from hipguide.measure.job import Job, Plan
from hipguide.measure.queueing import queue_for
from hipguide.measure.timing import Measurement, measure
from hipguide.messages import Phase

SEED = 42
LAUNCH_BOUND_MS = 0.005
PATTERN_ELEMENTS = 16  # that an output needs to show one
LATER = "A later job is wrong, though the first was right: "

Report = Callable[[Phase], None]


@dataclass(frozen=True)
class Outcome:
    """What a trial that passed has to show: a GPU's times, or the emulator's counts."""

    remarks: tuple[str, ...]
    times: Measurement | None = None
    profile: Profile | None = None
    findings: tuple[Finding, ...] = ()  # the emulator's warnings, from every size
    traces: Traces | None = None  # of the job that `profile` counts
    commands: Commands = field(default_factory=Commands)  # of that job


class Trial:
    """One ladder's problem at one size. Its methods raise KernelError for whatever fails."""

    def __init__(self, backend: Backend, ladder: Ladder, size: Size, variant: str | None = None):
        self._backend = backend
        self._ladder = ladder
        self._size = size
        self._variant = variant
        self._form: str | None = None
        self._problems: dict[tuple[Size, bool, int], Problem] = {}
        self._kept: dict[str | None, Problem] = {}  # by form, for the baselines that come last
        self._findings: tuple[Finding, ...] = ()  # of the plan that is being tried

    def measure(
        self,
        plan: Plan,
        report: Report,
        form: str | None = None,
        *,
        quick: bool = False,
        also_at: Sequence[Size] = (),
    ) -> Outcome:
        """Check the plan at the ladder's check sizes and at this one, and time or count it."""
        sizes = [*self._ladder.check_sizes, *also_at]
        return self._with_findings(partial(self._measure, plan, report, sizes, quick=quick), form)

    def measure_library(
        self, plan_for: Callable[[Problem], Plan], report: Report, form: str | None, error: float
    ) -> Measurement:
        """Check and time a library at this size alone, since it may refuse the awkward ones.

        It may be off by `error` more than a step, as a share of an output's largest magnitude.
        """
        assert isinstance(self._backend, Timing)
        self._use(form)
        problem = _loosened(self._problem(report, self._size, exact=False), error)
        with self._job_on(problem, plan_for(problem), report, self._size) as job:
            _run_and_check(job, inputs=False)
            times = self._time(job, self._backend, report, quick=False).times
        assert times
        return times

    def once(self, plan: Plan, report: Report, form: str | None = None) -> Outcome:
        """Run one job and nothing else on the GPU, for a profiler or sanitizer to watch."""
        return self._with_findings(partial(self._once, plan, report), form)

    def _with_findings(self, method: Callable[[], Outcome], form: str | None) -> Outcome:
        """Add the warnings of all the method's jobs to its outcome, or to its error."""
        self._use(form)
        self._take_profile()  # whatever an earlier plan left behind
        self._findings = ()
        try:
            outcome = method()
        except KernelError as error:
            self._take_profile()
            error.findings = folded([*error.findings, *self._findings])
            raise
        self._take_profile()
        return replace(outcome, findings=self._findings)

    def _measure(self, plan: Plan, report: Report, sizes: list[Size], *, quick: bool) -> Outcome:
        backend, poisons = self._backend, POISONS[1:]
        sizes = sorted(sizes, key=prod)  # so a failure shows at its smallest
        for size in sizes:
            try:
                with self._job(plan, report, size, exact=True) as job:
                    _run_and_check(job)
                    self._check_later_jobs(job, report, poisons, size)
            except WrongResultError as error:
                if not self._shows_patterns(report, size):
                    self._add_larger_failure(error, plan, report, sizes[sizes.index(size) + 1 :])
                raise
            poisons = ()  # what a job makes of them does not depend on the size
        self._take_profile()

        with self._job(plan, report, self._size, exact=False) as job:
            if isinstance(backend, Timing):
                _run_and_check(job, inputs=False)  # they are large, and are read after the timing
                self._check_later_jobs(job, report, poisons)
                return self._time(job, backend, report, quick=quick)
            assert isinstance(backend, Counting)
            with backend.tracing() as traces:
                _run_and_check(job)
            profile = self._take_profile()
            self._check_later_jobs(job, report, poisons)
            work = job.work
            return Outcome(work.remarks, profile=profile, traces=traces, commands=work.commands)

    def _shows_patterns(self, report: Report, size: Size) -> bool:
        outputs = self._problem(report, size, exact=True).outputs.values()
        return any(each.ordered and each.expected.size >= PATTERN_ELEMENTS for each in outputs)

    def _add_larger_failure(
        self, error: WrongResultError, plan: Plan, report: Report, sizes: list[Size]
    ) -> None:
        """Add to the error what is wrong at the first of these sizes that can show a pattern."""
        with suppress(KernelError):  # another kind of failure will show once this one is fixed
            size = next((each for each in sizes if self._shows_patterns(report, each)), None)
            try:
                if size:
                    with self._job(plan, report, size, exact=True) as job:
                        _run_and_check(job)
            except WrongResultError as larger:
                first, _, _ = str(error).partition("\n")
                error.args = (f"{first}\nA larger size shows more:\n{larger}",)

    def _once(self, plan: Plan, report: Report) -> Outcome:
        with self._job(plan, report, self._size, exact=False, guarded=False) as job:
            _run_and_check(job)
        return Outcome(job.work.remarks, profile=self._take_profile())

    def _check_later_jobs(
        self, job: Job, report: Report, poisons: tuple[int, ...], check_size: Size | None = None
    ) -> None:
        """Run the job again from each of the `poisons`. At a check size it gets other data too."""
        backend = self._backend
        # The emulator repeats itself exactly, unless the step's own variables carry something over.
        may_differ = backend.has_state if isinstance(backend, Counting) else bool(check_size)
        for poison in poisons or ((POISON,) if may_differ else ()):
            other = self._problem(report, check_size, exact=True, draw=1) if check_size else None
            report("check")
            job.restart(poison, other)
            with _reworded(before=LATER):
                _run_and_check(job)

    def _time(self, job: Job, gpu: Timing, report: Report, *, quick: bool) -> Outcome:
        times_host = self._ladder.times_host
        queue = queue_for(job.work, job.resources, job.restorer(), gpu, times_host=times_host)
        heavy = not streams(self._ladder)
        times = measure(gpu, queue, lambda: report("time"), quick=quick, heavy=heavy)
        report("check")
        job.check_inputs()
        job.restart()
        with _reworded(before=LATER):
            queue.batch(1)()  # queued just as the timed ones were
            job.check_outputs()

        remarks = job.work.remarks
        if not (times.held or times_host):
            remarks += (
                "Its time includes the host's, since the job cannot be queued ahead: it copies "
                "memory that is not pinned, or has more operations than the GPU's queue holds.",
            )
        if times.median_ms < LAUNCH_BOUND_MS:
            remarks += ("Starting and ending a kernel takes much of a job this short.",)
        return Outcome(remarks, times)

    def _take_profile(self) -> Profile | None:
        if not isinstance(self._backend, Counting):
            return None
        profile = self._backend.take_profile()
        self._findings = folded([*self._findings, *profile.findings])
        return profile

    def _use(self, form: str | None) -> None:
        """Drop the last form's problems, except the large one if a baseline is still to need it."""
        if form == self._form:
            return
        timed, ladder = (self._size, False, 0), self._ladder
        rated = self._form == ladder.problem_of(self._form) and ladder.rating(self._form).libraries
        if rated and timed in self._problems:
            self._kept[self._form] = self._problems[timed]
        self._form = form
        self._problems = {timed: self._kept.pop(form)} if form in self._kept else {}

    def _job(
        self, plan: Plan, report: Report, size: Size, *, exact: bool, guarded: bool = True
    ) -> AbstractContextManager[Job]:
        problem = self._problem(report, size, exact=exact)
        return self._job_on(problem, plan, report, size, guarded=guarded)

    @contextmanager
    def _job_on(
        self, problem: Problem, plan: Plan, report: Report, size: Size, *, guarded: bool = True
    ) -> Iterator[Job]:
        report("check")
        dimensions = dict(zip(self._ladder.dimensions, size, strict=True))
        with JobResources(self._backend, guarded=guarded) as resources:
            job = Job(resources, plan, problem, dimensions)
            with _reworded(after=f", at size {format_size(size)}."):
                yield job

    def _problem(self, report: Report, size: Size, *, exact: bool, draw: int = 0) -> Problem:
        """The problem of that size. Each `draw` has other random numbers."""
        if (size, exact, draw) not in self._problems:
            report("prepare")
            self._check_room(size)
            target = targets().get(self._backend.device.target)
            fp8 = (target and target.fp8) or "OCP"
            random = np.random.default_rng([SEED + draw, *size])
            case = Case(size, self._variant, exact, random, self._form, fp8)
            self._problems[size, exact, draw] = make_problem(self._ladder, case)
        return self._problems[size, exact, draw]

    def _check_room(self, size: Size) -> None:
        """Refuse data that the GPU cannot hold, before the host spends minutes on it."""
        own, *others = self._ladder.workloads(size, self._variant)
        needed = own.or_that_of(self._form, others).bytes_moved
        if isinstance(self._backend, Timing) and needed > (free := self._backend.free_bytes()):
            raise KernelError(
                f"The GPU is out of memory: size {format_size(size)} needs "
                f"{format_bytes(needed)}, and {format_bytes(free)} is free."
            )


def _loosened(problem: Problem, error: float) -> Problem:
    def loosened(output: Output) -> Output:
        magnitudes = np.abs(output.expected.astype(np.float32))
        largest = float(np.max(magnitudes, where=np.isfinite(magnitudes), initial=0))
        return replace(output, tolerance=output.tolerance + error * largest)

    if not error:
        return problem
    return replace(problem, outputs={name: loosened(o) for name, o in problem.outputs.items()})


def _run_and_check(job: Job, *, inputs: bool = True) -> None:
    job.work.enqueue()
    if inputs:
        job.check_inputs()
    job.check_outputs()


@contextmanager
def _reworded(before: str = "", after: str = "") -> Iterator[None]:
    """Add to the first line of a KernelError, which keeps its type and its findings."""
    try:
        yield
    except KernelError as error:
        first, newline, rest = str(error).partition("\n")
        error.args = (before + (first.rstrip(".") + after if after else first) + newline + rest,)
        raise
