"""The texts in `prompts/`, from which requests are made."""

from pathlib import Path


def prompt_text(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8")
