"""What the tools answer."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from compactd.errors import InputError
from compactd.mcp.caller import named_sessions, session_at_start
from compactd.service import Service
from compactd.text import Json, well_formed

_OTHERS = 'To search the other conversations of this project too, add scope: "project".'


class Tools:
    def __init__(self, root: Path) -> None:
        self._service = Service(root)

    async def recall(self, meta: Mapping[str, Any], params: dict[str, Json]) -> str:
        if params["scope"] == "project":
            return _told(await self._service.call("recall", params))
        sessions, guess = await self._sessions(meta)
        for rank, session in enumerate(sessions):
            if result := await self._in_session(session, params):
                whose = "Nothing of yours is archived, so this is from your parent's." if rank else guess
                return _told(result, before=whose, after="" if result["hits"] else _OTHERS)
        return f"Nothing of this conversation has been compacted, so all of it is in your context. {_OTHERS}"

    async def pin(self, meta: Mapping[str, Any], text: str) -> str:
        sessions, guess = await self._sessions(meta)
        session = sessions[0] if sessions else None
        result = await self._service.call("pin", {"sessionId": session, "text": text, "byAgent": True})
        where = "this conversation" if session else "every conversation of this project, since none was found"
        return _told(result | {"text": f"Pinned for {where}."}, before=guess)

    async def _sessions(self, meta: Mapping[str, Any]) -> tuple[list[str], str]:
        """The caller's, and what to tell it if that is a guess."""
        if named := await asyncio.to_thread(named_sessions, meta):
            return named, ""
        known = (await self._service.call("sessions", {"discover": True}))["sessions"]
        if (started := session_at_start()) in (each["sessionId"] for each in known):
            return [started], f"This is session {started}, with which Claude Code started."
        if not known:
            return [], ""
        latest = known[0]
        return [latest["sessionId"]], (
            "This client does not say which conversation is calling, so this is the project's latest: "
            f'session {latest["sessionId"]}, which begins "{latest["opening"]}".'
        )

    async def _in_session(self, session: str, params: dict[str, Json]) -> Json:
        """None if nothing of it is archived."""
        try:
            return await self._service.call("recall", params | {"sessionId": session})
        except InputError as error:
            if not str(error).startswith("sessionId:"):
                raise
        return None


def _told(result: Json, before: str = "", after: str = "") -> str:
    warnings = [f"Warning: {warning['message']}" for warning in result["warnings"]]
    return well_formed("\n\n".join(filter(None, [before, result["text"], after, *warnings])))
