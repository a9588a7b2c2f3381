"""Models imitate their own earlier calls, and may write a stub where the content belongs."""

from typing import Any

from compactd.conversation.markers import marked_refs
from compactd.conversation.model import Kind
from compactd.conversation.tools import describe_call
from compactd.conversation.tools.kinds import ToolKinds, chosen_kind
from compactd.text import strings


def refusal(name: str, arguments: dict[str, Any], tools: ToolKinds) -> str | None:
    """What to tell the agent instead of running the call, if that would put a stub's mark somewhere."""
    refs = [ref for text in strings(arguments) for ref in marked_refs(text)]
    if not refs:
        return None
    call = describe_call("", name, arguments, kind=chosen_kind(name, tools))
    if call.kind in (Kind.READ, Kind.SEARCH) or name.endswith("recall"):
        return None
    if call.kind is Kind.EDIT and call.changes:
        # A mark that is already in a file may stay, or be taken out.
        there = {ref for change in call.changes for ref in marked_refs(change.old or "")}
        refs = [ref for change in call.changes for ref in marked_refs(change.new) if ref not in there]
    if not refs:
        return None
    return (
        "This call was not run. It holds a mark that compactd puts where it has shortened a message, "
        f"which is not content. Call again with the whole text. To see what was left out, recall {refs[0]} "
        "or read the file again."
    )
