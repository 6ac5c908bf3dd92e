"""A step's account in words: what holds it back, what it changed, and what the next one removes.

Nothing here is green, since only a time can show that a step is faster.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence

from rich.text import Text

from hipguide.display.estimates import on_gpu
from hipguide.display.findings import BOUNDS
from hipguide.display.results import format_counter, format_ratio
from hipguide.display.text import plain
from hipguide.emulator.counters import COUNTERS
from hipguide.ladders.steps import Step
from hipguide.results.accounts import Account
from hipguide.results.causes import Cause, Shift
from hipguide.results.estimates import Estimate
from hipguide.results.runs import Run

MOST_CAUSES = 2  # in one sentence
LONGEST_TITLE = 80
GONE, NEW, MUTED = "cyan", "yellow", "bright_black"
BRIEF_WORDS = {"instructions": "instr.", "LDS conflict cycles": "LDS conflicts"}


def account_line(account: Account, estimate: Estimate | None = None) -> Text:
    """What holds the step back, and then what the next step does about it.

    An `estimate` that is shown with it knows the bound better, as it is of the real size.
    """
    causes = account.causes[:MOST_CAUSES]
    if causes:
        held = Text.assemble("Held back by ", (_listed(causes), "bold"), ". ")
    elif estimate and estimate.bound in BOUNDS:
        bound = (BOUNDS[estimate.bound], "bold")
        held = Text.assemble("Probably bound by ", bound, f" {on_gpu(estimate.gpu)}. ")
    elif account.result.bound in BOUNDS:
        held = Text.assemble("Probably bound by ", (BOUNDS[account.result.bound], "bold"), ". ")
    else:
        held = Text()
    if held and account.parameters:
        values = " ".join(f"{name}={value}" for name, value in account.parameters.items())
        held = Text.assemble(plain(f"With AMD's {values}, {held.plain[0].lower()}"), held[1:])
    line = held + _next_step(account, causes)
    line.rstrip()
    return line


def _next_step(account: Account, named: Sequence[Cause]) -> Text:
    child, change = account.child, account.next_change
    if child is None:
        return Text()
    effect = price = ""
    if change and change.gone:
        gone = change.gone[:MOST_CAUSES]
        same = "both" if named[1:] else "that"
        effect = f" removes {same if list(gone) == list(named) else _listed(gone)}"
    elif change and change.counter and change.after < change.before:
        effect = f" has {counted_words(change)}"
    elif change and change.counter and not change.new:
        price = f", at the price of {counted_words(change)}"
    if change and change.new:
        effect += f"{', at the price of' if effect else ' brings'} {_listed(change.new[:1])}"
    return Text.assemble("Next, ", (plain(child.name), "bold"), effect, _how(child), price, ".")


def _how(step: Step) -> str:
    """The step's title after a colon, if its file opens with one."""
    if not step.text.startswith("//") or not step.title or step.title.startswith("@"):
        return ""
    title = plain(textwrap.shorten(step.title, LONGEST_TITLE, placeholder="…"))
    is_word = re.match(r"[A-Z]([a-z]+\b| )", title)  # and no name such as FP8
    return f": {title[0].lower()}{title[1:]}" if is_word else f": {title}"


def change_words(change: Shift) -> Text:
    """All that changed, in words that follow "it": the causes that went and came, and a count."""
    parts = [Text(f"removes {_listed(change.gone)}", GONE)] if change.gone else []
    parts += [Text(f"brings {_listed(change.new)}", NEW)] if change.new else []
    parts += [Text(f"has {counted_words(change)}")] if change.counter else []
    *firsts, last = parts or [Text("moves no count by much")]
    return Text.assemble(Text(", ").join(firsts), ", and " if firsts else "", last)


def change_cell(change: Shift, width: int) -> Text:
    """As much of what changed as fits a table: `-` marks a cause that went and `+` a new one."""
    gone = [Text(f"-{plain(cause.kind)}", GONE) for cause in change.gone]
    new = [Text(f"+{plain(cause.kind)}", NEW) for cause in change.new]
    counted = counted_words(change) if change.counter else ""
    for long, short in BRIEF_WORDS.items():
        counted = counted.replace(long, short)
    # Bad news is the last to be left out.
    marks = [Text(" ").join(parts) for parts in (gone + new, gone[:1] + new[:1], new[:1])]
    whole = Text(", ").join(filter(None, [marks[0], Text(counted)]))
    cells = [cell for cell in (whole, *marks) if cell]
    if not cells:
        return Text("no count moved much", MUTED)
    return next((cell for cell in cells if cell.cell_len <= width), cells[-1])


def counted_words(change: Shift) -> str:
    """How the counter that moved most did so, in words that follow "has"."""
    assert change.counter
    label, before, after = COUNTERS[change.counter].label, change.before, change.after
    if not after:
        return f"no {label}"
    if not before:
        return f"{format_counter(change.counter, after)} new {label}"
    ratio = format_ratio(max(before / after, after / before))
    return f"{ratio} {'more' if after > before else 'fewer'} {label}"


def origin(accounts: Iterable[Account], shown: Run | None) -> str:
    """Whose code the accounts describe, unless that is just what the shown run counted."""
    targets = dict.fromkeys(plain(target) for each in accounts for target in each.targets)
    if not targets or (shown and not shown.timed and list(targets) == [shown.device.target]):
        return ""
    return f"{' and '.join(targets)} code in the emulator"


def _listed(causes: Iterable[Cause]) -> str:
    return " and ".join(plain(cause.title) for cause in causes)
