"""The content blocks of OpenAI's and Anthropic's messages, which hosts and proxies mix freely."""

from typing import NamedTuple

from compactd.transcript.loose import as_list, as_mapping, as_text, first_text

_TEXTS = ("text", "input_text", "output_text", "summary_text", "refusal")
_THOUGHTS = ("thinking", "reasoning", "reasoning_text")
_IMAGES = ("image", "image_url", "input_image", "computer_screenshot")


class Content(NamedTuple):
    texts: list[str]
    images: int = 0
    thinking: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.texts)


def read_content(content: object) -> Content:
    if isinstance(content, str):
        return Content([content])
    texts, images, thinking = [], 0, ""
    for item in [content] if isinstance(content, dict) else as_list(content):
        block = as_mapping(item)
        kind = block.get("type")
        if kind in _TEXTS or isinstance(item, str):
            texts.append(as_text(item) or first_text(block, "text", "refusal"))
        elif kind in _THOUGHTS:
            thinking += first_text(block, "thinking", "reasoning", "text")
        images += kind in _IMAGES
    return Content([text for text in texts if text], images, thinking)
