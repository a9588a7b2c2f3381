"""Pi gets the extension, in its `extensions` folder."""

from contextlib import suppress
from pathlib import Path

from compactd.conversation.loose import as_list, as_mapping, as_text
from compactd.errors import InputError
from compactd.hosts.setup.bundled_clients import BundledClient, CopyInstaller
from compactd.settings.locations import pi_agent_dir, read_json_object

_REPLACED = ("pi-custom-compactor", "@dieulc/autocompact")


class PiInstaller(CopyInstaller):
    program, project_folder, noun = "pi", ".pi", "extension"
    client = BundledClient("Pi extension", "pi", ("package.json", "index.ts", "src/*.ts", "skills/*/*"))

    def home(self) -> Path:
        return pi_agent_dir()

    def install(self, project: Path | None, undo: bool, replace: bool | None = None) -> list[str]:
        lines = super().install(project, undo)
        if undo:
            return lines
        return [
            *lines,
            *(["Pi loads it once you trust the project."] if project else []),
            *_rivals(pi_agent_dir(), ""),
            *_rivals((project or Path()) / ".pi", " --local"),
            "Start Pi, or run /reload in it. /autocompact shows the status.",
        ]


def _rivals(pi_folder: Path, flag: str) -> list[str]:
    packages = []
    with suppress(InputError):
        packages = as_list(read_json_object(pi_folder / "settings.json").get("packages"))
    sources = [as_text(as_mapping(package).get("source", package)) for package in packages]
    return [
        f"compactd replaces {name}, and the two would compete. Run: pi remove {source}{flag}"
        for source in sources
        for name in _REPLACED
        if name in source
    ]


INSTALLER = PiInstaller()
