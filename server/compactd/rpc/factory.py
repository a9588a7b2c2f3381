"""A server with all of its handlers."""

from compactd.rpc.hints import add_hints
from compactd.rpc.language import add_language_features
from compactd.rpc.lenses import add_lenses
from compactd.rpc.methods import add_methods
from compactd.rpc.server import Server
from compactd.rpc.sync import add_sync


def create_server() -> Server:
    server = Server()
    add_methods(server)
    add_sync(server)
    add_language_features(server)
    add_lenses(server)
    add_hints(server)
    return server
