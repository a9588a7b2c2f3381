"""What docs/architecture.md says of the source, where no import rule can."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from pydantic.alias_generators import to_snake

import compactd
from compactd.api.methods import TO_SERVER
from compactd.service import _handler

PACKAGE = Path(compactd.__file__).parent


@pytest.fixture(scope="module")
def modules():
    return {
        path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
    }


def test_the_service_has_one_file_for_each_method():
    files = {path.stem for path in (PACKAGE / "service").glob("*.py")}

    assert files == {*map(to_snake, TO_SERVER), "__init__", "scope"}


def test_each_method_takes_the_params_that_the_protocol_gives_it():
    taken = {method: _handler(method).__annotations__["params"] for method in TO_SERVER}

    assert taken == {name: method.params for name, method in TO_SERVER.items()}


def test_no_two_classes_have_one_name(modules):
    homes = defaultdict(list)
    for path, module in sorted(modules.items()):
        for node in module.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path)

    # A user imports the one for their framework, by the name that the manual gives.
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {
        "Compactd": ["client/openai_agents.py", "client/pydantic_ai.py"]
    }


def test_any_module_can_be_the_first_that_is_imported(modules):
    """A cycle may fail from one side only, and most tests run in a process that has loaded everything."""
    named = {
        f"compactd.{path}".removesuffix(".py").removesuffix("/__init__").replace("/", "."): module
        for path, module in modules.items()
    }

    def imported(module):
        for node in module.body:
            if isinstance(node, ast.ImportFrom):
                wholes = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (whole if whole in named else node.module for whole in wholes)

    graph = {name: set(imported(module)) & named.keys() for name, module in named.items()}

    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)
