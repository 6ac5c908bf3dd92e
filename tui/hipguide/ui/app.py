"""The shell around the panes: header, footer, detection, themes and the way between panes."""

import gc
import os
import threading
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.message import Message
from textual.reactive import var
from textual.theme import Theme
from textual.widget import Widget

from hipguide.backends.place import Where
from hipguide.display.text import plain
from hipguide.errors import HipguideError
from hipguide.ui import device, themes
from hipguide.ui.bars import Footer, Header
from hipguide.ui.garbage import Collector
from hipguide.ui.lines import lines_of
from hipguide.ui.pane import Navigate, Pane
from hipguide.ui.state import State, load_state
from hipguide.ui.terminal import AsciiFilter

if TYPE_CHECKING:
    from hipguide.bench.client import Survey
    from hipguide.bench.remote import Connection


WARNING_SECONDS = 15


@dataclass(frozen=True)
class PaneEntry:
    module: str
    class_name: str
    schemes: tuple[str, ...]  # of the links that it follows


PANES = {
    "Guide": PaneEntry("hipguide.ui.guide.pane", "GuidePane", ("page",)),
    "Builtins": PaneEntry("hipguide.ui.builtins.pane", "BuiltinsPane", ("builtin",)),
    "Run": PaneEntry("hipguide.ui.run.pane", "RunPane", ("step", "run")),
    "History": PaneEntry("hipguide.ui.history.pane", "HistoryPane", ()),
}


@dataclass
class Detected(Message):
    outcome: "Survey | HipguideError"


@dataclass
class DetectionQueued(Message):
    words: str | None  # the launcher's; None once the wait is over


class HipguideApp(App[None]):
    TITLE = "hipguide"
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(number), f"pane({title!r})", f"The {title} pane", show=False)
            for number, title in enumerate(PANES, 1)
        ),
        Binding("g", "palette", "Go to any page, kernel or builtin by name", show=False),
        Binding("D", "doctor", "The doctor's report: GPUs found, problems and fixes", show=False),
        Binding("T", "next_theme", "Theme: dark, light or the terminal's colours", show=False),
        Binding("question_mark", "help", "help", tooltip="This help"),
        Binding("q", "quit", "quit", tooltip="Quit"),
        Binding("ctrl+c", "quit", show=False),
        Binding("x", "cancel_detection", show=False),
    ]

    # None until detection ends, and for good if it fails: then `detection_error` says why.
    survey: "var[Survey | None]" = var(None)
    detection_error: var[str] = var("")

    def __init__(self, where: Where, ascii_only: bool = False) -> None:
        # Otherwise Textual answers NO_COLOR with shades of grey on a background of its own.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.where = where
        self.ascii_only = ascii_only
        self.animation_level = "none"
        self._ascii_filter = [AsciiFilter()] if ascii_only else []
        self._collector = Collector()
        self._header = Header(PANES)
        self._detection: Connection | None = None
        self._panes: dict[str, Pane] = {}
        self._last_focus: dict[str, Widget | None] = {}
        try:
            self.state = load_state()
        except HipguideError as warning:
            self.state = State()
            self.warn(str(warning))
        self.set_reactive(App.ansi_theme_dark, themes.ansi_colours(themes.DARK))
        self.set_reactive(App.ansi_theme_light, themes.ansi_colours(themes.LIGHT))
        for theme in themes.THEMES.values():
            self.register_theme(theme)
        self.theme = themes.starting_theme(self.state.theme, self.console.color_system)
        self._styled_for = self.theme
        self.stylesheet.set_variables(self.get_css_variables())

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse and apply the styles a second time, for the starting theme."""
        if self.theme != self._styled_for:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def get_theme(self, theme_name: str) -> Theme | None:
        """Every line that is painted asks, and Textual copies all its themes to answer."""
        return themes.THEMES.get(theme_name) or super().get_theme(theme_name)

    def compose(self) -> ComposeResult:
        yield self._header
        yield Footer()

    async def on_mount(self) -> None:
        self.watch(self, "survey", self._show_device)
        await self.action_pane("Guide")
        self.call_after_refresh(self.move_to, self.where)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._collector.note_key()
        await super().on_event(event)

    def on_resize(self, event: events.Resize) -> None:
        """A terminal that shrank and grew back at once has lost text, though no layout changes."""
        if self.screen_stack and event.size == self.screen.outer_size:
            self.screen.refresh()

    def move_to(self, where: Where) -> None:
        """Run kernels there from now on."""
        self.action_cancel_detection()
        self.where, self.detection_error = where, ""
        # Not a worker: the app would wait for one on its way out, and a driver can hang.
        threading.Thread(target=self.detect, daemon=True).start()

    def get_line_filters(self) -> list[LineFilter]:
        return [*super().get_line_filters(), *self._ascii_filter]

    def notify(self, message: str, **options: Any) -> None:
        """Show `message` as it is, whatever markup or escape codes it holds, and only once."""
        if plain(message) not in (shown.message for shown in self._notifications):
            super().notify(plain(message), **{**options, "markup": False})

    def warn(self, message: str) -> None:
        """Safe from any thread."""
        self.call_later(self.notify, message, severity="warning", timeout=WARNING_SECONDS)

    def detect(self) -> None:
        from hipguide.bench.client import survey
        from hipguide.bench.remote import one_job

        def on_queue(words: str | None) -> None:
            self.post_message(DetectionQueued(words))

        where = self.where
        try:
            with one_job(on_queue) as self._detection:
                detected = Detected(survey(where))
        except HipguideError as error:
            detected = Detected(error)
        if where is self.where:
            self.post_message(detected)

    def on_detection_queued(self, message: DetectionQueued) -> None:
        self._header.device = [
            device.DETECTING if message.words is None else device.queued(message.words)
        ]

    def action_cancel_detection(self) -> None:
        if self._detection:
            self._detection.cancel()

    def on_detected(self, message: Detected) -> None:
        if isinstance(message.outcome, HipguideError):
            self.detection_error = str(message.outcome)
            self._header.device = [device.NO_DEVICE]
            self.notify(self.detection_error, severity="error")
        else:
            self.survey = message.outcome
            self._show_device(self.survey)  # even if it is unchanged
            if self.survey.refusal:
                self.notify(self.survey.refusal, severity="error")

    def _show_device(self, survey: "Survey | None") -> None:
        if survey is not None:
            self._header.device = device.labels(survey)

    async def action_pane(self, title: str) -> Pane | None:
        """Bring a pane to the front. Its module is imported only now, to keep the start quick."""
        if title not in self._panes:
            entry = PANES[title]
            try:
                self._panes[title] = getattr(import_module(entry.module), entry.class_name)()
            except ImportError as error:
                self.notify(f"The {title} pane cannot be loaded: {error}", severity="error")
                return None
        pane, screen = self._panes[title], self.screen_stack[0]
        if title == self._header.current:
            return pane
        self._last_focus[self._header.current] = screen.focused
        self._header.current = title
        with self.batch_update():
            screen.set_focus(None)
            for other in self._panes.values():
                other.display = other is pane
            if not pane.is_attached:
                await screen.mount(pane)
                # What it has loaded is here to stay, and a collection that walks it stalls a key.
                gc.freeze()
            focus = self._last_focus.get(title) or screen.focused
            screen.set_focus(focus or next(iter(screen.focus_chain), None))
        return pane

    async def on_navigate(self, message: Navigate) -> None:
        scheme = message.link.partition(":")[0]
        title = next((title for title, entry in PANES.items() if scheme in entry.schemes), None)
        if title is None:
            # A browser started here would open on the node, not on the user's desk.
            self.copy_to_clipboard(message.link)
            self.notify(f"Sent to the terminal's clipboard:\n{message.link}", timeout=10)
        elif (pane := await self.action_pane(title)) is not None:
            try:
                pane.follow(message.link)
            except HipguideError as error:
                self.notify(str(error), severity="error")

    def navigate(self, link: str | None) -> None:
        """Follow `link`, if there is one: a callback for a dialog that picks links."""
        if link is not None:
            self.post_message(Navigate(link))

    def action_palette(self) -> None:
        from hipguide.ui.dialogs import Picker
        from hipguide.ui.palette import destinations

        picker = Picker("Go to", destinations(), placeholder="A page, kernel or builtin")
        self.push_screen(picker, self.navigate)

    def action_help(self) -> None:
        from hipguide.ui.dialogs import Sheet
        from hipguide.ui.help import help_lines

        title = self._header.current
        self.push_screen(Sheet("Help", partial(help_lines, title, self._panes[title])))

    def action_doctor(self) -> None:
        from hipguide.ui.dialogs import Sheet

        report = device.report(self.survey, self.detection_error)
        self.push_screen(Sheet("Doctor", partial(lines_of, report)))
        if self.detection_error and self.where.launcher:
            self.notify(f"Trying `{self.where.launcher}` again.")
            self.move_to(self.where)

    def action_next_theme(self) -> None:
        names = list(themes.THEMES)
        self.theme = self.state.theme = names[(names.index(self.theme) + 1) % len(names)]
