"""What kind of work a tool does, going by its name and the names of its arguments.

A host's reader knows its own tools, and the table here has the names that agents share. Any other name is
taken apart into words, and its verb decides. The verbs are those usual in the names of MCP servers' tools and
of HTTP APIs' operations.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from compactd.conversation.loose import as_text, first_text
from compactd.conversation.model import Kind
from compactd.conversation.tools import file_arguments
from compactd.patterns import lazy_pattern

# The `tools` setting: a name or a pattern, and its kind.
ToolKinds = Mapping[str, str]
NO_KINDS: ToolKinds = {}


class Tool(NamedTuple):
    kind: Kind
    # The arguments that may hold the id of the running job that it asks after, or stops.
    polls: tuple[str, ...] = ()
    stops: tuple[str, ...] = ()
    # Those that may hold a plan that it puts to the user, or the name of a skill that it loads.
    proposal: tuple[str, ...] = ()
    skill: tuple[str, ...] = ()
    # What a path may begin with that is no part of it.
    path_mark: str = ""


# By name, in lower case.
ToolTable = Mapping[str, Tool]
NO_TOOLS: ToolTable = {}


def tools_by_kind(names: Mapping[Kind, str]) -> dict[str, Tool]:
    """From names that are separated by spaces."""
    return {name.lower(): Tool(kind) for kind, listed in names.items() for name in listed.split()}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHARED_TOOLS = tools_by_kind(
    {
        Kind.READ: "read read_file view_image webfetch web_fetch",
        Kind.WRITE: "write write_file",
        Kind.EDIT: "edit edit_file multiedit apply_patch str_replace",
        Kind.SHELL: "bash powershell shell",
        Kind.SEARCH: "grep glob find ls websearch web_search lsp",
        Kind.TODO: "todo todowrite todoread update_plan taskcreate taskupdate tasklist taskget",
        Kind.ASK: "askuserquestion question",
        Kind.AGENT: "agent subagent",
        # These steer the host itself.
        Kind.OTHER: "toolsearch tool_search wait submit finish final_answer attempt_completion",
    }
) | {"skill": Tool(Kind.OTHER, skill=("skill", "name", "id", "command"))}
_WORD = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHELLS = _words(
    "bash sh zsh shell powershell pwsh terminal exec execute run command cmd process monitor ssh"
)
_SEARCHES = _words("search find grep glob list ls query lookup rg locate tree scan")
_LOOKS = _words(
    "get read view fetch show open cat describe retrieve check inspect browse navigate screenshot snapshot "
    "scrape crawl extract load count preview peek resolve look download diff outline validate verify"
)
_EDITS = _words("edit replace patch modify insert append update apply rewrite")
_WRITES = _words("write create save put overwrite")
_ACTS = (_EDITS | _WRITES | file_arguments.REMOVALS | file_arguments.MOVES) | _words(
    "send add set cancel publish upload submit pay approve reject assign invite close reopen archive restart "
    "start stop enable disable grant revoke notify subscribe unsubscribe upsert drop clear reset mark "
    "reserve rebook reschedule register provision destroy terminate suspend unlock lock place make "
    "trigger dispatch forward share escalate buy sell withdraw void rollback install uninstall turn toggle "
    "push reply change"
)
# These are also nouns, as in `refund_status`, so any other verb in the name comes first.
_NOUNS_OR_ACTS = _words(
    "refund book post deploy charge transfer schedule email merge commit comment release exchange return "
    "purchase deposit message tweet scale"
)
_LOOKED_AT = _words("status info details history logs log stats summary balance weather docs time policy")
# Steps that leave nothing behind, or nothing that could be told from the call.
_PASSING = _words(
    "think thinking sequentialthinking calculate calculator compute sleep wait click type press scroll hover "
    "drag fill select resize evaluate eval computer python ipython repl js"
)
_PEOPLE = _words("user human operator customer")
_QUESTION_WORDS = _words(
    "ask question questions questionnaire followup follow up clarify clarifying clarification interview "
    "human multiple choice tool"
)
_QUESTION_ARGUMENTS = _words(
    "question questions prompt query message text title header context options choices follow_up timeout"
)
_AGENTS = _words("agent agents subagent subagents delegate task subtask")
_QUERIES = lazy_pattern(r"\s*+(?:select|with|show|describe|explain|pragma)\b", re.I)
_STATEMENTS = lazy_pattern(
    r"\s*+(?:insert into|update \S+ set|delete from|(?:drop|alter|create) table)\b", re.I
)
_LONGEST_NAME = 200


def chosen_kind(name: str, chosen: ToolKinds) -> Kind | None:
    """A tool's own name wins over a pattern, and a later pattern over an earlier one. Case is ignored."""
    folded = name[:_LONGEST_NAME].lower()
    matching = [pattern for pattern in chosen if fnmatchcase(folded, pattern.lower())]
    matching.sort(key=lambda pattern: pattern.lower() == folded)
    return Kind(chosen[matching[-1]]) if matching else None


def guessed_kind(name: str, arguments: dict[str, Any]) -> Kind | None:
    """None when it cannot be told."""
    words, is_mcp = words_of(name, arguments), name.startswith("mcp_")
    if _asks_user(words, arguments, is_mcp):
        return Kind.ASK
    if _keeps_todos(words, arguments, is_mcp):
        return Kind.TODO
    if "code" in arguments and not _SHELLS.isdisjoint(words) and not file_arguments.paths_in(arguments):
        return Kind.OTHER
    if not _SHELLS.isdisjoint(words) and command_in(arguments):
        return Kind.SHELL
    if _delegates(words, arguments):
        return Kind.AGENT
    return _by_request(arguments) or _on_files(words, arguments) or _on_the_world(words, arguments)


def words_of(name: str, arguments: dict[str, Any]) -> list[str]:
    """Without an MCP server's name, and with the action of a tool that does several things."""
    action = first_text(arguments, "action", "operation", "op", "command", "method")
    own = name[:_LONGEST_NAME].rpartition("__")[2].rpartition(".")[2]
    if len(action) < 30 and action.isidentifier():
        # An editor that is told to view is no edit.
        own = f"{action} {own}"
    return [word.lower() for word in _WORD.findall(own)]


def command_in(arguments: dict[str, Any]) -> str | list[Any]:
    for key in ("command", "cmd", "CommandLine", "command_line", "commands", "script"):
        if isinstance(command := arguments.get(key), str | list):
            return command
    return ""


def _asks_user(words: list[str], arguments: dict[str, Any], is_mcp: bool) -> bool:
    """Its result will count as the user's words, and `ask_question` may as well ask a wiki."""
    if not _PEOPLE.isdisjoint(words):
        wants_reply = not {"input", "confirmation", "approval", "clarification"}.isdisjoint(words)
        if "ask" in words or (wants_reply and words[0] in ("request", "get", "prompt", "user", "human")):
            return True
    if is_mcp or not words or not _QUESTION_WORDS.issuperset(words):
        return False
    has_choices = not arguments.keys().isdisjoint(("options", "choices", "questions"))
    return has_choices or (bool(arguments) and _QUESTION_ARGUMENTS.issuperset(arguments))


def _keeps_todos(words: list[str], arguments: dict[str, Any], is_mcp: bool) -> bool:
    lists = {key.lower() for key, value in arguments.items() if isinstance(value, list)}
    if not {"todo", "todos", "todolist", "checklist"}.isdisjoint(words):
        return not is_mcp or bool(lists)
    if is_mcp or {"plan", "task", "tasks"}.isdisjoint(words) or _delegates(words, arguments):
        return False
    has_list = not lists.isdisjoint(("plan", "steps", "tasks", "task_list", "items", "todos"))
    return has_list or ("action" in arguments and words[-1] in ("task", "tasks"))


def _delegates(words: list[str], arguments: dict[str, Any]) -> bool:
    if _AGENTS.isdisjoint(words) or "transfer" in words:
        return False
    if not {"agent", "subagent_type", "prompt"}.isdisjoint(arguments):
        return True
    is_named = not {"task", "subtask"}.issuperset(_AGENTS.intersection(words))
    return is_named and not {"task", "tasks", "message", "instructions", "input"}.isdisjoint(arguments)


def _by_request(arguments: dict[str, Any]) -> Kind | None:
    """A tool that passes on HTTP or SQL does what that says."""
    method = as_text(arguments.get("method")).upper()
    if method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"):
        return Kind.READ if method in ("GET", "HEAD") else Kind.ACT
    if _STATEMENTS.match(first_text(arguments, "sql", "query", "statement")):
        return Kind.ACT
    return Kind.SEARCH if _QUERIES.match(first_text(arguments, "sql", "statement")) else None


def _on_files(words: list[str], arguments: dict[str, Any]) -> Kind | None:
    verb = _verb(words)
    if file_arguments.patch_in(arguments) and verb not in _LOOKS:
        return Kind.EDIT
    if not file_arguments.paths_in(arguments):
        return None
    if not {"directory", "dir", "folder", "mkdir"}.isdisjoint(words):
        return Kind.SEARCH if verb in _SEARCHES or verb in _LOOKS else Kind.OTHER
    if verb in _SEARCHES or verb in _LOOKS:
        replaces = "replace" in words and verb in _SEARCHES
        return Kind.EDIT if replaces else Kind.SEARCH if verb in _SEARCHES else Kind.READ
    if (
        verb in _EDITS
        or verb in file_arguments.REMOVALS
        or verb in file_arguments.MOVES
        or file_arguments.has_edits(arguments)
    ):
        return Kind.EDIT
    if verb in _WRITES or (not verb and file_arguments.content_in(arguments) is not None):
        return Kind.WRITE
    return None


def _on_the_world(words: list[str], arguments: dict[str, Any]) -> Kind | None:
    verb = _verb(words)
    if "browser" in words and verb in _ACTS:
        return Kind.OTHER
    if verb:
        return Kind.SEARCH if verb in _SEARCHES else Kind.READ if verb in _LOOKS else Kind.ACT
    if not _PASSING.isdisjoint(words):
        return Kind.OTHER
    if words and words[-1] in _LOOKED_AT:
        return Kind.READ
    if not _NOUNS_OR_ACTS.isdisjoint(words):
        return Kind.ACT
    if not arguments.keys().isdisjoint(("query", "q", "pattern", "question")):
        return Kind.SEARCH
    return Kind.READ if list(arguments) == ["url"] else None


def _verb(words: list[str]) -> str:
    return next((word for word in words if word in _SEARCHES or word in _LOOKS or word in _ACTS), "")
