"""Starting the server. Loading libraries is nearly all that an editor waits for, so that is trimmed."""

import functools
import gc
import importlib
from typing import NoReturn

import attrs


def serve() -> NoReturn:
    # Imports make many objects and almost no garbage, which the collector would look for again and again.
    gc.disable()
    _load_lsp_types()
    from compactd.rpc import stdio

    gc.freeze()
    gc.enable()
    stdio.serve()


def _load_lsp_types() -> None:
    """lsprotocol compiles `==` and `repr` for each of some 570 classes, and the server uses neither.

    Positions, ranges and locations write their own, and keep them.
    """
    define = attrs.define
    attrs.define = functools.partial(define, eq=False, repr=False, slots=False)
    try:
        importlib.import_module("lsprotocol.types")
    finally:
        attrs.define = define
