import json

import jsonschema
import pytest

from support import protocol_types
from support.protocol_files import FOLDER, all_schemas, generated


def test_the_protocol_folder_has_not_drifted():
    on_disk = {path.relative_to(FOLDER).as_posix(): path for path in FOLDER.rglob("*") if path.is_file()}
    del on_disk["README.md"]

    assert {name: path.read_text(encoding="utf-8") for name, path in on_disk.items()} == generated(), (
        "run `make protocol`"
    )


def test_the_typescript_types_have_not_drifted():
    on_disk = protocol_types.FILE.read_text(encoding="utf-8")

    assert on_disk == protocol_types.typescript(all_schemas()), "run `make protocol`"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("examples/*.json")), ids=lambda path: path.stem)
def test_each_example_satisfies_its_schemas(path):
    for message in json.loads(path.read_text(encoding="utf-8")).values():
        part = "params" if "params" in message else "result"
        schema = json.loads((FOLDER / f"schemas/{path.stem}.{part}.json").read_text(encoding="utf-8"))

        assert list(jsonschema.Draft202012Validator(schema).iter_errors(message[part])) == []
