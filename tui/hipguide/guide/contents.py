"""The pages, in reading order, from content/guide/contents.txt."""

import re
from dataclasses import dataclass
from functools import cache

from hipguide.errors import UsageError, either, unknown
from hipguide.storage import CONTENT

FOLDER = CONTENT / "guide"
FIRST_PAGE = "conceptual/introduction"


@dataclass(frozen=True)
class Page:
    id: str
    chapter: str
    depth: int
    source: str  # Markdown, with its directives not yet filled in

    @property
    def title(self) -> str:
        return self.source.partition("\n")[0].removeprefix("# ")


@cache
def pages() -> dict[str, Page]:
    found, chapter = {}, ""
    for line in (FOLDER / "contents.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            chapter = line.lstrip("# ")
        elif page_id := line.strip():
            source = (FOLDER / f"{page_id}.md").read_text(encoding="utf-8")
            found[page_id] = Page(page_id, chapter, line.index(page_id) // 2, source)
    return found


def first_page() -> Page:
    """Where a new user starts: the page that shows how to move about and run a kernel."""
    return pages()[FIRST_PAGE]


def find_page(name: str) -> Page:
    """The page with this id, or else the only one whose id ends so or that has this title."""
    wanted = _slug(name).removeprefix("page:").removesuffix(".md").strip("/")
    if wanted in pages():
        return pages()[wanted]
    matches = [page_id for page_id in pages() if page_id.endswith(f"/{wanted}")]
    matches = matches or [page.id for page in pages().values() if _slug(page.title) == wanted]
    if len(matches) > 1:
        raise UsageError(f"Several pages are called {name!r}. Choose {either(matches)}.")
    if not matches:
        raise unknown("page", name, pages() if "/" in wanted else map(short_name, pages()))
    return pages()[matches[0]]


def _slug(text: str) -> str:
    return re.sub(r"[\s_]+", "-", text.strip().lower())


def short_name(page_id: str) -> str:
    """The last part of the id, unless another page has it too."""
    last = page_id.rpartition("/")[2]
    return last if sum(other.endswith(f"/{last}") for other in pages()) == 1 else page_id


def neighbour(page: Page, direction: int) -> Page | None:
    order = list(pages().values())
    index = order.index(page) + direction
    return order[index] if 0 <= index < len(order) else None
