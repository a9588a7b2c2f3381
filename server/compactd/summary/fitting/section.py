"""One section of a summary, and its text."""

from msgspec import Struct

from compactd.spec.model import Priority, Render
from compactd.summary.fitting.view import View
from compactd.text import Json, json_without_tags, plural, printable, without_tags

# Hosts put these around a summary, and the file lists are read back by other compactors.
RESERVED_TAGS = frozenset({"summary", "read-files", "modified-files"})


class Section(Struct, frozen=True):
    name: str
    data: Json
    view: View
    priority: Priority = "normal"
    label: str = ""
    wrap: str = ""
    render: Render = "json"
    # A line after the data.
    note: str = ""
    # What the extract's own caps have already done to it.
    left_out: int = 0
    shortened: bool = False
    # It is served before all others; or after them, in place of sections that the spec lacks.
    is_pinned: bool = False
    stands_in: bool = False

    def text(self, data: Json, left_out: int, tags: frozenset[str]) -> str:
        """The section showing `data`. Nothing in it opens or closes one of `tags`."""
        if self.render == "json":
            body = json_without_tags(data, tags | RESERVED_TAGS)
        else:
            own = self.view.own_tags
            body = without_tags(printable(self.view.markdown(data)), (tags | RESERVED_TAGS) - own)
        lines = [f"<{self.wrap}>", body, f"</{self.wrap}>"] if self.wrap else [body]
        if missing := left_out + self.left_out + self.view.withheld * (self.render == "markdown"):
            bound = "" if self.view.is_count_exact else "at least "
            lines.append(f"({bound}{plural(missing, 'more entry', 'more entries')} left out)")
        block = "\n".join(filter(None, [*lines, self.note]))
        return f"{self.label}\n\n{block}" if self.label else block
