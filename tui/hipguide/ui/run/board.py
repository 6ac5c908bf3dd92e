"""The steps as a table, with the chart's bars level with its rows."""

from dataclasses import replace

from rich.style import Style
from rich.text import Text

from hipguide.display import results
from hipguide.display.accounts import account_line, origin
from hipguide.display.chart import FRAME_ROWS, Series, bar_chart, counts, range_chart, rates
from hipguide.display.estimates import short_name
from hipguide.display.ladder_estimates import lacking_words, problem_words, ranges
from hipguide.display.text import plain
from hipguide.ladders.steps import Step
from hipguide.results.runs import StepResult
from hipguide.ui.run.columns import Column, columns_of, is_estimate, shows_times
from hipguide.ui.run.state import ESTIMATE, RATE, LadderState
from hipguide.ui.widgets.lines import PassiveLines, lines_of

NARROWEST_CHART = 12
TITLE_MARGIN = 5  # the columns of the chart's frame that its title cannot take
LONGEST_NAME = 20
PHASES = {
    "compile": "compiling",
    "prepare": "preparing",
    "check": "checking",
    "time": "timing",
    "estimate": "estimating",
}
CURSOR = "bold reverse"
FEWEST_ROWS = 3
ROOM_FOR_AXIS = 8  # rows
MOST_ACCOUNT_ROWS = 4
UNCOUNTED = " counts the steps in the emulator, and says what holds each one back."


class Board(PassiveLines):
    """The table of a ladder's steps and its chart, cut to the rows that there is room for."""

    def update(self, state: LadderState, room: int, *, timed: bool) -> None:
        """Draw the ladder in at most `room` rows."""
        needed = len(state.steps) + len(charted_references(state)) + FRAME_ROWS
        self.styles.height = height = min(needed, max(room, FEWEST_ROWS))

        def paint(width: int) -> list[Text]:
            return _shortened(board_lines(state, width, timed=timed), needed, height, state.cursor)

        self.draw(paint, keep_place=True)


class AccountLine(PassiveLines):
    """The sentence under the table on what holds back the step under the cursor."""

    def update(self, state: LadderState, width: int, *, timed: bool) -> int:
        """Draw it, and return its rows, which are the same for every step so that nothing jumps."""
        said = {
            name: account_line(each, state.estimate(name)) for name, each in state.accounts.items()
        }
        result = state.result(state.step)
        if timed and result and result.median_ms and state.step.name not in said:
            said[state.step.name] = _no_account(state)
        for step in () if shows_times(state, timed=timed) else state.steps:
            if reason := state.no_estimate(step):
                why = Text(lacking_words(reason), "bright_black")
                said[step.name] = Text(" ").join(filter(None, [said.get(step.name), why]))
        room = max(width - 2, 1)  # for the margin and the scrollbar
        longest = max(said.values(), key=len, default=Text())
        rows = min(len(lines_of(longest, room)), MOST_ACCOUNT_ROWS) if longest else 0
        lines = lines_of(said.get(state.step.name, Text()), room)[:rows]
        self.styles.height = rows
        self.show([Text.assemble(" ", line) for line in lines], keep_place=True)
        return rows


def _no_account(state: LadderState) -> Text:
    """Say how a timed step can get an account, or why the emulator's run of it gave none."""
    if state.step.is_for_nvidia:
        return Text("The emulator runs only AMD's code, so it names no cause.", "bright_black")
    if not (state.side_run and (there := state.side_run.step(state.step.name))):
        return Text.assemble(("c", "bold blue"), (UNCOUNTED, "bright_black"))
    if there.status != "passed":
        return Text.assemble(("In the emulator: ", "bright_black"), results.status_text(there))
    return Text(
        "The emulator built it with other parameters, so it names no cause.", "bright_black"
    )


def _shortened(lines: list[Text], needed: int, height: int, cursor: int) -> list[Text]:
    """The headings stay, over the rows round the cursor. Arrows mark where there are more."""
    if height >= needed:
        return lines
    headings, *rows = lines[: needed - FRAME_ROWS + 1]
    axis = lines[len(rows) + 1 :] if height >= ROOM_FOR_AXIS else []
    count = min(height - 1 - len(axis), len(rows))
    first = max(min(cursor - count // 2, len(rows) - count), 0)
    shown = rows[first : first + count]
    for index, arrow, more in ((0, "↑", first > 0), (-1, "↓", first + count < len(rows))):
        if more:
            shown[index] = Text.assemble((arrow, "bright_black"), shown[index][1:])
    return [headings, *shown, *axis]


def board_lines(state: LadderState, width: int, *, timed: bool) -> list[Text]:
    """`timed` says whether a run would bring times, for when there has been none."""
    timed = state.run.timed if state.run else timed
    references = charted_references(state)
    names = [step.name for step in state.steps] + [result.name for result in references]
    widths = [len(plain(step.name)) for step in state.steps]
    widths += (len(plain(result.name)) - len("[x] ") for result in references)  # which have no tick
    name_width = min(max(widths), LONGEST_NAME)
    room = width - len(" [x] ") - name_width - 1 - max(NARROWEST_CHART, width // 6)
    own, others = columns_of(state, room, timed=timed)

    headings = (column.title() for column in (*own, *others))
    table = [Text.assemble(f"     {'Step':{name_width}}", *headings, style="bold")]
    for index, step in enumerate(state.steps):
        tick = "[ ]" if step.name in state.skipped else "[x]"
        name = f"{plain(step.name):{name_width}.{name_width}}"
        row = Text.assemble(
            " ",
            (tick, Style(dim=True, meta={"toggle": True})),
            " ",
            (name, CURSOR if index == state.cursor else ""),
            _outcome(state, step, own),
            *(column.text(step.name) for column in others),
        )
        row.stylize(Style(meta={"step": index}))
        table.append(row)
    for result in references:
        cells = (column.text(result.name) for column in (*own, *others))
        label = f" {plain(result.name):{name_width + 4}.{name_width + 4}}"
        table.append(Text.assemble((label, "cyan"), *cells))

    captions = [_origin(state, [*own, *others]), _caption(state, timed=timed)]
    for_captions = width * 3 // 4 if state.estimates else width // 2
    table_width = max(table[0].cell_len + 1, min(max(map(len, captions)) + 1, for_captions))
    if width - table_width < NARROWEST_CHART:
        return [*table, *captions]
    chart = _chart(state, names, width - table_width)
    if state.metric == ESTIMATE and (estimates := state.estimates):
        unit = Text(f"{estimates.rate_unit} ")  # goes before the ticks, if the title had no room
        if (
            unit.plain not in chart[0].plain
            and (gap := table_width - len(captions[1]) - len(unit)) > 0
        ):
            captions[1] = Text.assemble(captions[1], " " * gap, unit)
    table += captions
    for row in table:
        row.truncate(table_width, overflow="ellipsis", pad=True)
    return [Text.assemble(row, bars) for row, bars in zip(table, chart, strict=True)]


def _chart(state: LadderState, names: list[str], width: int) -> list[Text]:
    """Where its title has to be short, the headings and the captions say the rest."""
    room, marked = width - TITLE_MARGIN, state.step.name
    if state.metric == ESTIMATE and (estimates := state.estimates):
        spans = ranges(estimates)
        gpu, unit = short_name(estimates.problem.gpu), estimates.rate_unit
        titles = spans.title, f"Est. {gpu} {unit}", f"Est. {unit}"
        title = next((each for each in titles if len(each) <= room), "Est.")
        return range_chart(replace(spans, title=title), names, width, labels=False, marked=marked)
    series = _series(state)
    if len(series.unit) > room:
        rate = state.metric == RATE
        series = replace(
            series, unit=series.unit.split()[0] if rate else results.short_label(state.metric)
        )
    return bar_chart(series, names, width, labels=False, marked=marked)


def charted_references(state: LadderState) -> list[StepResult]:
    """The baseline and ceiling of the GPU's run whose rates are charted."""
    shown = state.run if state.run and state.run.timed else state.recorded
    on_view = shown is state.run or (state.metric == RATE and not state.queued)
    return shown.references if shown and on_view else []


def _outcome(state: LadderState, step: Step, columns: list[Column]) -> Text:
    """The figures, or in their place what is happening or what went wrong."""
    result = state.result(step)
    if state.working and state.working.step == step.name and step.name in state.queued:
        word = Text(f"{PHASES[state.working.phase]}…", "yellow")
    elif step.name in state.queued and result is None:
        word = Text("queued", "bright_black")
    elif result and result.status != "passed":
        word = results.status_text(result)
    else:
        return Text.assemble(*(column.text(step.name) for column in columns))
    word = Text.assemble("  ", word)
    word.truncate(sum(column.width for column in columns), pad=True)
    return word


def _series(state: LadderState) -> Series:
    if state.metric != RATE and state.counted:
        series = counts(state.counted, state.metric)
        if state.counted is state.run:
            return series
        return replace(series, unit=f"{series.unit} on {state.counted.device.target}")
    if state.run and state.run.timed:
        return rates(state.run)
    if state.recorded is None or state.queued:
        return Series("", {})
    name = results.short_name(state.recorded.device.name)
    return replace(rates(state.recorded), unit=f"{state.recorded.rate_unit} on {name}")


def _origin(state: LadderState, columns: list[Column]) -> Text:
    """Return the line that says what the estimates are for, and whose code the causes are of."""
    source = origin([state.account] if state.account else state.accounts.values(), state.run)
    # Under a table of nothing but times, the word would seem to be said of those.
    if not (state.estimates and (state.metric == ESTIMATE or any(map(is_estimate, columns)))):
        return Text(source and f" Causes: {source}", "bright_black")
    said = [f" Estimated: {problem_words(state.estimates.problem)}"]
    if state.run and not state.run.timed and state.run.steps:  # its counts may have no column
        said.append(f"{sum(step.status == 'passed' for step in state.run.steps)} passed")
    if source:
        said.append(f"Causes: {source.removesuffix(' in the emulator')}")
    return Text(". ".join(said), "bright_black")


def _caption(state: LadderState, *, timed: bool) -> Text:
    """Return the line that names the source of any figures that are not from the pane's run."""
    if (now := state.working) and not state.queued:
        return Text(f" {plain(now.step)}: {PHASES[now.phase]}…", "yellow")
    if timed and state.side_run:
        return Text(f" Counts: {results.conditions(state.side_run)}", "bright_black")
    if state.mine and not state.mine.outline:
        return Text(" r runs __init__.py, then the steps.", "bright_black")
    if not (state.run or state.queued or state.recorded):
        return Text(" Not run yet: r runs the ticked steps.", "bright_black")
    if state.recorded and not (timed and (state.run or state.queued)):
        return Text(
            f" Recorded: {results.conditions(state.recorded, target=False)}", "bright_black"
        )
    return Text()
