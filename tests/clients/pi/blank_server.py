"""The real server, with a bug: every summary comes back blank."""

from compactd.cli import main
from compactd.service import Service

working_call = Service.call


async def call(self, method, *arguments):
    result = await working_call(self, method, *arguments)
    return result | {"summary": " \n"} if method == "compact" else result


Service.call = call
main()
