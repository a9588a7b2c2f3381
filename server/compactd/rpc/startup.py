"""Starting the server. Loading libraries is nearly all that an editor waits for."""

import gc
from typing import NoReturn


def serve() -> NoReturn:
    # Imports make many objects and almost no garbage, which the collector would look for again and again.
    gc.disable()
    from compactd.rpc import stdio

    stdio.serve()
