"""The columns of the Run pane's table, and which of them a width has room for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from rich.text import Text

from hipguide.display import results
from hipguide.display.accounts import MUTED, change_cell
from hipguide.display.estimates import short_name
from hipguide.display.ladder_estimates import bound_cell, by_rate, error_cell, range_cell
from hipguide.display.text import plain
from hipguide.ladders.steps import Step
from hipguide.results.accounts import Account
from hipguide.results.ladder_estimates import LadderEstimates
from hipguide.results.runs import Run, StepResult, rate_unit
from hipguide.ui.run.state import LadderState

ROOM_FOR_MORE = 90  # the columns from which the figures are all there
NARROWEST_CHANGE, ROOMY_CHANGE, WIDEST_CHANGE = 27, 40, 64
BESIDE_ESTIMATES = 16  # the columns that what changed can shrink to
GAP = "  "
ERROR_HEADING = "Est. error"


@dataclass(frozen=True)
class FigureColumn:
    """One column of the table, which shows the same figure for every step of a run."""

    heading: str
    width: int
    run: Run | None
    cell: Callable[[Run, StepResult], Text | str]

    def title(self) -> Text:
        return _right(self.heading, self.width)

    def text(self, name: str) -> Text:
        rows = (*self.run.steps, *self.run.references) if self.run else ()
        result = next((each for each in rows if each.name == name), None)
        if self.run and result and result.status == "passed":
            return _right(self.cell(self.run, result), self.width)
        return _right("", self.width)


@dataclass(frozen=True)
class ChangeColumn:
    """The column that says what each step changed from its parent, by the emulator's account."""

    width: int
    accounts: Mapping[str, Account]
    branches: Mapping[str, str]  # the parent of each step that does not follow it

    def title(self) -> Text:
        return self._fitted(Text("What changed"))

    def text(self, name: str) -> Text:
        return self._fitted(self.whole(name))

    def whole(self, name: str) -> Text:
        against = Text(plain(f"vs {self.branches[name]}: ") if name in self.branches else "", MUTED)
        change = self.accounts[name].change if name in self.accounts else None
        if change is None:
            return against[:-2]
        return Text.assemble(against, change_cell(change, self.width - len(GAP) - against.cell_len))

    def _fitted(self, cell: Text) -> Text:
        cell = Text.assemble(GAP, cell)
        cell.truncate(self.width, overflow="ellipsis", pad=True)
        return cell


@dataclass(frozen=True)
class EstimateColumn:
    """A column of the estimates, which is as wide as its cells."""

    heading: str
    cells: Mapping[str, str]

    @property
    def width(self) -> int:
        return len(GAP) + max(map(len, (self.heading, *self.cells.values())))

    def title(self) -> Text:
        return _right(self.heading, self.width)

    def text(self, name: str) -> Text:
        return _right(self.cells.get(name, ""), self.width)


Column = FigureColumn | ChangeColumn | EstimateColumn


def is_estimate(column: Column) -> bool:
    is_error = isinstance(column, FigureColumn) and column.heading == ERROR_HEADING
    return is_error or isinstance(column, EstimateColumn)


def shows_times(state: LadderState, *, timed: bool) -> bool:
    """Whether the table is that of a GPU's own run, finished or not."""
    return timed and bool(state.run or state.queued or state.side_run or state.recorded is None)


def columns_of(state: LadderState, room: int, *, timed: bool) -> tuple[list[Column], list[Column]]:
    """Return the columns of the pane's own run, and those that come from another run."""
    if shows_times(state, timed=timed):
        return _timed_columns(state, room)
    if state.estimates:
        return _estimated_columns(state, state.estimates, room)
    return _counted_columns(state, room)


def _timed_columns(state: LadderState, room: int) -> tuple[list[Column], list[Column]]:
    """A GPU's times lead. On AMD the estimate's error follows, and elsewhere its range."""
    run, estimates = state.run, state.estimates
    own = _times(state, roomy=room >= ROOM_FOR_MORE)
    others: list[Column] = [_count(state, state.side_run)] if state.side_run else []
    if run and estimates and estimates.is_timed_by(run):
        own.append(FigureColumn(ERROR_HEADING, 11, run, lambda _, result: error_cell(result)))
        if _width(*own, *others) > room:  # the details have the spread
            own = [each for each in own if each.heading != "Spread"]
    elif run and estimates:
        estimated = _ranges(estimates, as_rate=by_rate(estimates, run))
        if room - _width(*own, *others, estimated) >= NARROWEST_CHANGE:
            others.append(estimated)
    left = room - _width(*own, *others)
    return [*own], [*others, *(_changes(state, left) if left >= NARROWEST_CHANGE else ())]


def _estimated_columns(
    state: LadderState, estimates: LadderEstimates, room: int
) -> tuple[list[Column], list[Column]]:
    """The estimate leads, with the recorded GPU's like figure beside it, and then what changed."""
    recorded = state.recorded
    as_rate = by_rate(estimates, recorded)
    own: list[Column] = [_ranges(estimates, as_rate=as_rate)]
    others: list[Column] = []
    bounds = {name: bound_cell(estimates, name) for name in estimates.found}
    extras: list[tuple[list[Column], Column]] = [(own, EstimateColumn("Bound by", bounds))]
    if recorded:
        gpu = results.short_name(recorded.device.name)
        others.append(FigureColumn(f"On {gpu}", 10, recorded, _rate if as_rate else _median))
        change = FigureColumn(f"{gpu} change", 14, recorded, results.time_change)
        extras.append((others, change))
        if as_rate:
            extras.append((others, FigureColumn("Median", 10, recorded, _median)))
        else:
            extras.append((others, FigureColumn(recorded.rate_unit, 8, recorded, _rate)))
    counted: list[Column] = []
    if state.run or state.queued:
        extras.insert(1, (counted, _count(state, state.run)))
    for group, column in extras:
        if room - _width(*own, *others, *counted, column) >= ROOMY_CHANGE:
            group.append(column)
    left = room - _width(*own, *others, *counted)
    changes = _changes(state, left) if left >= BESIDE_ESTIMATES else []
    return own, [*others, *changes, *counted]


def _ranges(estimates: LadderEstimates, *, as_rate: bool) -> EstimateColumn:
    cells = {name: range_cell(estimates, name, as_rate=as_rate) for name in estimates.found}
    gpu = short_name(estimates.problem.gpu)
    return EstimateColumn(f"Est. {gpu}{f' {estimates.rate_unit}' * as_rate}", cells)


def _counted_columns(state: LadderState, room: int) -> tuple[list[Column], list[Column]]:
    run, recorded, roomy = state.run, state.recorded, room >= ROOM_FOR_MORE
    # What changed leads, and the figures take the room that it leaves, the most telling first.
    count = [_count(state, run)] if run or state.queued or recorded is None else []
    figures = count
    if recorded:
        gpu = results.short_name(recorded.device.name)
        change = FigureColumn(f"On {gpu}", 14, recorded, results.time_change)
        median = FigureColumn("Median", 10, recorded, _median)
        rate = FigureColumn(recorded.rate_unit, 8, recorded, _rate)
        least = NARROWEST_CHANGE if state.accounts else 0
        choices = [*count, change, median, rate], [*count, change, median], [change, median]
        wanted = WIDEST_CHANGE if roomy else least
        figures = next((each for each in choices if room - _width(*each) >= wanted), [change])
        figures = figures if state.accounts or state.queued else [*count, change, median, rate]
    changes = _changes(state, room - _width(*figures))
    own_figures = [each for each in figures if each in count]
    return [*changes, *own_figures], [each for each in figures if each not in count]


def _times(state: LadderState, *, roomy: bool) -> list[FigureColumn]:
    run, outline = state.run, state.outline
    unit = rate_unit(outline.flops, outline.operation) if outline else "Rate"
    columns = [
        FigureColumn("Median", 10, run, _median),
        FigureColumn("Spread", 7, run, lambda _, result: results.format_spread(result)),
        FigureColumn(unit, 8, run, _rate),
        FigureColumn("Speed-up", 9, run, results.overall_speedup),
    ]
    if roomy:
        columns.append(FigureColumn("Change", 14, run, results.time_change))
    if run and run.ceilings:
        columns.append(FigureColumn("Limit", 6, run, results.share_of_ceiling))
    return columns


def _count(state: LadderState, run: Run | None) -> FigureColumn:
    counter = state.counter

    def cell(_: Run, result: StepResult) -> str:
        return results.format_counter(counter, (result.counters or {})[counter])

    return FigureColumn(results.short_label(counter), 10, run, cell)


def _changes(state: LadderState, room: int) -> list[ChangeColumn]:
    """Return the column of changes, no wider than its cells need, unless it would be empty."""
    if not (state.accounts or state.queued) or not any(step.parent for step in state.steps):
        return []
    steps: tuple[Step, ...] = state.steps
    above = zip((None, *(step.name for step in steps)), steps, strict=False)
    branches = {
        step.name: step.parent for name, step in above if step.parent and step.parent != name
    }
    column = ChangeColumn(min(max(room, len(GAP)), WIDEST_CHANGE), state.accounts, branches)
    needed = len(GAP) + max(column.whole(step.name).cell_len for step in steps)
    return [replace(column, width=min(column.width, max(needed, NARROWEST_CHANGE)))]


def _width(*columns: Column) -> int:
    return sum(column.width for column in columns)


def _median(_: Run, result: StepResult) -> str:
    return results.format_time(result.median_ms or 0)


def _rate(run: Run, result: StepResult) -> str:
    return results.format_rate(run.rate(result) or 0)


def _right(cell: Text | str, width: int) -> Text:
    return Text.assemble(" " * max(width - len(cell), 1), cell)
