"""The JSON Schema of a spec, for general YAML tools. It knows the shape, and none of the rules."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from compactd.spec.model import SpecFile
from compactd.spec.shape import FIELDS, PLACES, description_of

_NULL = {"type": "null"}


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def spec_schema() -> dict[str, Any]:
    schema = SpecFile.model_json_schema(schema_generator=_WithoutTitles)
    # An extract's keys may be derived or inherited, and so may a pattern.
    for name in ("Extract", "Match"):
        del schema["$defs"][name]["required"]
    schema["anyOf"] = [
        {"required": ["extends"], "properties": {"extends": {"type": "string"}}},
        {"required": ["extracts"], "properties": {"extracts": {"type": "object", "minProperties": 1}}},
    ]
    fields = {model.__name__: FIELDS[model] for model in PLACES}
    for model in (schema, *schema["$defs"].values()):
        for key, field in model["properties"].items():
            notes = {"description": description_of(fields[model["title"]][key])}
            if (default := field.pop("default", None)) and isinstance(default, str):
                notes["default"] = default
            # An optional key with nothing after it means its default.
            options = field.get("anyOf", [field])
            if key not in model.get("required", ()) and _NULL not in options:
                field = {"anyOf": [*options, _NULL]}
            model["properties"][key] = notes | field
    return {"$schema": _WithoutTitles.schema_dialect, **schema, "title": "compactd spec"}
