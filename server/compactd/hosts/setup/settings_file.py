"""A host's settings file, in JSON or TOML."""

import json
import os
import re
import stat
import tomllib
from pathlib import Path
from typing import Any

from msgspec import Struct

from compactd import limits
from compactd.errors import InputError
from compactd.patterns import lazy_pattern
from compactd.settings.locations import json_object
from compactd.text import Json
from compactd.workspace.writing import naming, write_atomically

_INDENT = lazy_pattern(r"^[ \t]+", re.M)
_BOM = b"\xef\xbb\xbf"
# Claude Code's `.claude.json` also holds its caches, and grows to megabytes.
_MOST_BYTES = 64 * limits.MIB


class SettingsFile(Struct):
    path: Path
    # With `\n` for each line end, if the file has `\r\n` for each.
    text: str
    line_end: str

    @classmethod
    def read(cls, path: Path) -> "SettingsFile":
        text = limits.read_text(path, _MOST_BYTES) if os.path.exists(path) else ""
        is_crlf = 0 < text.count("\r\n") == text.count("\n")
        return cls(path, text.replace("\r\n", "\n") if is_crlf else text, "\r\n" if is_crlf else "\n")

    def get(self, keys: tuple[str, ...], kind: type[Any]) -> Any:
        """The object or list at `keys`. An empty one if there is none."""
        value: Json = self._toml() if self._is_toml else self._json()
        for depth, key in enumerate(keys, 1):
            expected = kind if depth == len(keys) else dict
            if not isinstance(value := value.get(key, expected()), expected):
                wanted = "a list" if expected is list else "a table" if self._is_toml else "an object"
                raise InputError(f"{self.path}: '{'.'.join(keys[:depth])}' must be {wanted}")
        return value

    def put(self, keys: tuple[str, ...], value: Json) -> None:
        """An empty value removes its key, and each parent that it empties. In TOML, there are two keys."""
        if value == self.get(keys, type(value)):
            return
        if self._is_toml:
            from compactd.hosts.setup.toml_edit import with_table

            self.text = with_table(self.text, keys[0], keys[1], value, self.path)
            return
        self._set_json(_replaced(self._json(), keys, value))

    def _json(self) -> dict[str, Any]:
        return json_object(self.text, self.path)

    def _set_json(self, settings: dict[str, Any]) -> None:
        indent = _INDENT.search(self.text)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
        self.text = text + ("\n" if self.text.endswith("\n") or not self.text else "") if settings else ""

    def write(self, *, is_private: bool = False) -> None:
        """A file that is there keeps its mode."""
        new_mode = 0o600 if is_private else 0o666
        # Settings are often a link into a repository of dotfiles, which must stay a link.
        target, text = self.path.resolve(), self.text
        with naming(str(self.path)):
            if not text and not self.path.is_symlink():
                self.path.unlink(missing_ok=True)
                return
            text = text or ("{}\n" if self.path.suffix == ".json" else "")
            mode = stat.S_IMODE(target.stat().st_mode) if os.path.exists(target) else new_mode
            bom = _BOM if target.exists() and target.read_bytes().startswith(_BOM) else b""
            content = text.replace("\n", self.line_end).encode(errors="backslashreplace")
            write_atomically(target, bom + content, mode)

    @property
    def _is_toml(self) -> bool:
        return self.path.suffix == ".toml"

    def _toml(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{self.path}: not TOML ({error})") from error


def _replaced(mapping: dict[str, Any], keys: tuple[str, ...], value: Json) -> dict[str, Any]:
    key, *inner = keys
    if inner:
        value = _replaced(mapping.get(key, {}), tuple(inner), value)
    return {name: item for name, item in (mapping | {key: value}).items() if name != key or value}
