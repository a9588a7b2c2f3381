"""The images that are embedded in a host's JSON. Readers only count them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from compactd.conversation.loose import first_text
from compactd.patterns import lazy_pattern
from compactd.text import Json

# The types that every provider takes.
_TYPE = lazy_pattern(r"image/(?:png|jpeg|gif|webp)")
_DATA_URL = lazy_pattern(rf"data:({_TYPE.pattern});base64,")
_BASE64 = lazy_pattern(r"[A-Za-z0-9+/_-]++={0,2}")
_TYPE_FIELDS = ("mimeType", "media_type", "mime_type", "mediaType", "mime")
_ANSWERS = ("tool_use_id", "toolCallId", "tool_call_id", "call_id")


class EmbeddedImage(NamedTuple):
    mime_type: str
    # In base64.
    data: str


def images_in(raw: Json, call_id: str) -> list[EmbeddedImage]:
    """Those of the result of that call, or with none, those outside any result."""
    found = ((kind, data) for answers, kind, data in _images(raw, "") if answers == call_id)
    return [
        EmbeddedImage(kind, data.replace("-", "+").replace("_", "/"))
        for kind, data in dict.fromkeys(found)
        if _BASE64.fullmatch(data)
    ]


def _images(value: Json, call_id: str) -> Iterator[tuple[str, str, str]]:
    """Each after the id of the call in whose result it is."""
    if isinstance(value, str):
        yield from [(call_id, url[1], value[url.end() :])] if (url := _DATA_URL.match(value)) else []
    elif isinstance(value, list):
        yield from (image for item in value for image in _images(item, call_id))
    elif isinstance(value, dict):
        if _TYPE.fullmatch(kind := first_text(value, *_TYPE_FIELDS)):
            yield call_id, kind, first_text(value, "data", "base64")
        yield from _images(list(value.values()), _answered(value) or call_id)


def _answered(fields: dict[str, Any]) -> str:
    return first_text(fields, *_ANSWERS, *["id"] * (fields.get("type") in ("tool", "tool-result")))
