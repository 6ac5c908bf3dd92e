"""What a pane is made of and asked for, and the one message by which panes reach each other."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.containers import Horizontal, Vertical
from textual.message import Message

if TYPE_CHECKING:
    from hipguide.ui.app import HipguideApp


@dataclass
class Navigate(Message):
    """Follow `page:ID[#anchor]`, `builtin:NAME`, `step:LADDER[/STEP]` or `run:LADDER[/STEP]`."""

    link: str


class Column(Vertical):
    """Textual paints a container under its children at every frame, unless it is `BLANK`."""

    BLANK = True


class Row(Horizontal):
    BLANK = True


class Pane(Column):
    """One of the app's main views, styled by the .tcss file beside its module.

    The footer shows the descriptions of its `BINDINGS`, first come first served. `?` shows `HELP`
    and then every binding, hidden ones too, by its tooltip or else its description.
    The app keeps 1 to 4, g, D, T, ? and q for itself.
    """

    HELP: ClassVar[str] = ""

    if TYPE_CHECKING:

        @property
        def app(self) -> HipguideApp: ...  # type: ignore[override]

    def __init_subclass__(cls, **options: Any) -> None:
        styles = Path(inspect.getfile(cls)).with_suffix(".tcss")
        if styles.exists():
            cls.DEFAULT_CSS = styles.read_text(encoding="utf-8")
        super().__init_subclass__(**options)

    def follow(self, link: str) -> None:
        """Show what `link` names. The pane is mounted and visible by now."""
        raise NotImplementedError
