"""What the emulator counts while a kernel runs, by source line."""

import collections
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Counter:
    label: str
    meaning: str
    higher_is_better: bool = False


COUNTERS = {
    "instructions": Counter(
        "instructions", "Instructions that waves ran, without waits and scheduling hints."
    ),
    "lane_utilization": Counter(
        "lane utilization",
        "The share of lanes that were active in vector arithmetic and memory instructions.",
        higher_is_better=True,
    ),
    "barriers": Counter("barriers", "Times that a wave arrived at a workgroup barrier."),
    "lds_conflict_cycles": Counter(
        "LDS conflict cycles", "Cycles that LDS accesses took beyond their conflict-free ones."
    ),
    "global_lines": Counter(
        "cache lines", "Cache lines that a wave's vector access touched, summed over accesses."
    ),
    "global_atomics": Counter(
        "global atomics", "Atomic operations on global memory, one for each active lane."
    ),
    "vector_instructions": Counter(
        "vector instructions", "Vector arithmetic, comparisons and moves that waves ran."
    ),
    "scalar_instructions": Counter(
        "scalar instructions", "Scalar arithmetic, scalar loads and barriers that waves ran."
    ),
    "lds_instructions": Counter(
        "LDS instructions", "LDS accesses, and shuffles through the LDS unit, that waves ran."
    ),
    "global_instructions": Counter(
        "global instructions", "Global, flat and buffer accesses that waves ran."
    ),
    "matrix_instructions": Counter(
        "matrix instructions", "Matrix-core instructions that waves ran."
    ),
    "branch_instructions": Counter(
        "branches", "Branches, taken or not, and the calls, returns and ends that waves ran."
    ),
    "scratch_instructions": Counter(
        "scratch instructions", "Accesses to spilled registers and private arrays that waves ran."
    ),
}


@dataclass(frozen=True)
class Profile:
    """Events by source line and name. Line 0 holds the code that belongs to no line.

    The names are those of the counters that add up, with `active_lanes` and `lanes` for the ratio.
    """

    events: Mapping[tuple[int, str], int] = field(default_factory=dict)

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(collections.Counter(self.events) + collections.Counter(other.events))

    def totals(self) -> dict[str, float | int]:
        return _counters((name, count) for (_, name), count in self.events.items())

    def by_line(self) -> dict[int, dict[str, float | int]]:
        lines: dict[int, list[tuple[str, int]]] = {}
        for (line, name), count in sorted(self.events.items()):
            lines.setdefault(line, []).append((name, count))
        return {line: _counters(events) for line, events in lines.items() if line}


def _counters(events: Iterable[tuple[str, int]]) -> dict[str, float | int]:
    sums: collections.Counter[str] = collections.Counter()
    for name, count in events:
        sums[name] += count
    utilization = sums["active_lanes"] / sums["lanes"] if sums["lanes"] else 1.0
    return {name: utilization if name == "lane_utilization" else sums[name] for name in COUNTERS}
