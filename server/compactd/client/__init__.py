"""A client that launches the server. Its params and results are the models in `compactd.api`."""

from compactd.api.params import Completion, DirectModel, HostModel, Options, Usage
from compactd.api.results import CompletionRequest
from compactd.client.clients import AsyncClient, Client
from compactd.client.connection import CompactdError, ServerError

__all__ = [
    "AsyncClient",
    "Client",
    "CompactdError",
    "Completion",
    "CompletionRequest",
    "DirectModel",
    "HostModel",
    "Options",
    "ServerError",
    "Usage",
]
