"""The protocol as TypeScript types, for the clients in `editor-clients/`. `make protocol` writes them."""

import json

from compactd.api.methods import TO_CLIENT, TO_SERVER
from support.needs import REPOSITORY

FILE = REPOSITORY / "editor-clients" / "core" / "protocol.ts"
_PLAIN = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean", "null": "null"}


def typescript(schemas):
    """`schemas` are those of protocol/schemas, by their file's stem."""
    sent_by_server = {f"{name}.result" for name in TO_SERVER}
    sent_by_server |= {f"{name.replace('/', '-')}.params" for name in TO_CLIENT}
    interfaces = {}
    for stem, schema in schemas.items():
        for name, type_ in ({schema["title"]: schema} | schema.get("$defs", {})).items():
            interfaces[name] = _interface(name, type_, stem in sent_by_server)
    blocks = ["// Generated from protocol/schemas by `make protocol`."]
    blocks += [_methods("Params", schemas, "params"), _methods("Results", schemas, "result")]
    return "\n\n".join([*blocks, *(text for _, text in sorted(interfaces.items()))]) + "\n"


def _methods(name, schemas, part):
    titles = {
        method: schemas[stem]["title"] for method in TO_SERVER if (stem := f"{method}.{part}") in schemas
    }
    return "\n".join([f"export interface {name} {{", *(f"  {m}: {t};" for m, t in titles.items()), "}"])


def _interface(name, schema, sent_by_server):
    lines = [f"export interface {name} {{"]
    for key, field in schema["properties"].items():
        # The server fills in an empty list or a zero, and leaves out only a null or a false.
        is_filled_in = sent_by_server and not any(field.get("default", 0) is v for v in (None, False))
        mark = "" if is_filled_in or key in schema.get("required", ()) else "?"
        lines += [f"  /** {' '.join(field['description'].split())} */", f"  {key}{mark}: {_type(field)};"]
    return "\n".join([*lines, "}"])


def _type(field):
    if "$ref" in field:
        return field["$ref"].rpartition("/")[2]
    if "anyOf" in field:
        return " | ".join(dict.fromkeys(map(_type, field["anyOf"])))
    if "enum" in field or "const" in field:
        return " | ".join(map(json.dumps, field.get("enum") or [field["const"]]))
    if field.get("type") == "array":
        return f"Array<{_type(field.get('items', {}))}>"
    if field.get("type") == "object":
        values = field.get("additionalProperties")
        return f"Record<string, {_type(values) if isinstance(values, dict) else 'unknown'}>"
    return _PLAIN.get(field.get("type"), "unknown")
