"""What a host is: a name, and a folder with up to four parts.

Each part is loaded when it is first used, since hooks and `recall` are short processes.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, cast

if TYPE_CHECKING:
    from compactd.hosts.finder import Finder
    from compactd.hosts.hook import Hook
    from compactd.hosts.reading.base import Reader
    from compactd.hosts.setup.installer import Installer


class Host(NamedTuple):
    # As `--format`, `install` and `hook` take it, and as archives store it. With `_` for `-`, its folder.
    name: str
    title: str

    @property
    def reader(self) -> "Reader":
        """`READER` in reader.py: from its records to messages. Every host has this part."""
        return cast("Reader", self._part("reader"))

    @property
    def finder(self) -> "Finder | None":
        """`FINDER` in finder.py: where its conversations are, and which of them is calling."""
        return cast("Finder | None", self._part("finder"))

    @property
    def hook(self) -> "Hook | None":
        """`HOOK` in hook.py: what it tells a command that it runs, and how it is answered."""
        return cast("Hook | None", self._part("hook"))

    @property
    def installer(self) -> "Installer | None":
        """`INSTALLER` in installer.py: `install`, `--undo` and `doctor`."""
        return cast("Installer | None", self._part("installer"))

    def has(self, part: str) -> bool:
        """It does not load the part."""
        return find_spec(self._module(part)) is not None

    def _part(self, part: str) -> Any:
        return getattr(import_module(self._module(part)), part.upper()) if self.has(part) else None

    def _module(self, part: str) -> str:
        return f"compactd.hosts.{self.name.replace('-', '_')}.{part}"
