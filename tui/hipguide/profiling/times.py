"""Times the calls of `--launch` on a GPU, by the method that times a ladder's steps.

A kernel that only writes its outputs is launched again and again. One that updates a buffer in
place would then be timed on other data than it was given, so that buffer is restored before each
launch, outside the time.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from hipguide.backends.protocol import Bytes, Timing
from hipguide.compiler.interface import Compiled
from hipguide.measure.buffers import JobResources
from hipguide.measure.job import Work
from hipguide.measure.queueing import queue_for
from hipguide.measure.timing import Measurement, measure
from hipguide.profiling.binding import Bound
from hipguide.profiling.calls import Call, Contents, Generated
from hipguide.profiling.contents import array_for

Snapshot = Mapping[Contents, Bytes]
Report = Callable[[Call, bool], None]  # hears the call in hand, and whether the GPU is running it


def time_calls(
    calls: Sequence[Call], compiled: Compiled, bound: Bound, gpu: Timing, report: Report
) -> Iterator[tuple[Measurement, bool]]:
    """Each call's time, and whether it works in place. The next finds what one launch leaves."""
    written: set[Contents] = set()  # by the calls so far
    for call, work in zip(calls, bound.work, strict=True):
        run = partial(_run, bound, work, partial(report, call))
        report(call, False)
        before = _read(bound, _writable(call, compiled))
        run()
        after = _read(bound, list(before))
        before = {each: old for each, old in before.items() if not np.array_equal(old, after[each])}
        in_place = not written.isdisjoint(before) or _uses_old_values(bound, run, before, after)
        written.update(before)
        with JobResources(gpu) as own:  # the copies, the graphs and the hold of this call
            restore = _restorer(bound, own, before) if in_place else None
            queue = queue_for(work, own, restore, gpu)
            time = measure(gpu, queue, partial(report, call, True), heavy=True)
        report(call, False)
        _write(bound, {each: after[each] for each in before})
        yield time, in_place


def _writable(call: Call, compiled: Compiled) -> list[Contents]:
    pairs = zip(call.arguments, compiled.parameters[call.kernel.text], strict=True)
    return [
        argument.value
        for argument, parameter in pairs
        if isinstance(argument.value, Contents) and not parameter.type.endswith(" const*")
    ]


def _uses_old_values(
    bound: Bound, run: Callable[[], None], before: Snapshot, after: Snapshot
) -> bool:
    """Whether what the launch wrote depends on what was there, by a launch from other values.

    Random numbers are drawn afresh, within the same bounds. Zeros give way to the first results.
    """
    if not before:
        return False
    for number, contents in enumerate(before):
        if not isinstance(contents, Generated):
            return True  # no other values are known to be safe for the kernel
        if not contents.zeros:
            other = array_for(contents, bound.folder, number, 1)
            bound.resources.write(bound.buffers[contents], other)
    run()
    again = _read(bound, list(before))
    return any(
        np.any((after[each] != old) & (after[each] != again[each])) for each, old in before.items()
    )


def _restorer(bound: Bound, own: JobResources, before: Snapshot) -> Callable[[], None]:
    copies = {each: own.holding(f"a copy of {each.span.text}", before[each]) for each in before}

    def restore() -> None:
        for contents, copy in copies.items():
            own.write(bound.buffers[contents], copy)

    return restore


def _run(bound: Bound, work: Work, running: Callable[[bool], None]) -> None:
    running(True)
    work.enqueue()
    bound.resources.synchronize()
    running(False)
    bound.resources.check_guards()


def _read(bound: Bound, buffers: Sequence[Contents]) -> dict[Contents, Bytes]:
    return {each: bound.resources.read(bound.buffers[each]) for each in buffers}


def _write(bound: Bound, snapshot: Snapshot) -> None:
    for contents, data in snapshot.items():
        bound.resources.write(bound.buffers[contents], data)
