"""Splitting a PowerShell command into invocations, and putting its common cmdlets in POSIX terms."""

import re

from compactd.conversation.shell.syntax import PARSED_CHARS, Invocation, Split, Subshell
from compactd.patterns import lazy_pattern

_SIGN = lazy_pattern(
    r"[\s(]*+(?:(?:Get|Set|Add|New|Remove|Move|Copy|Rename|Out|Select|Test|Push|Write|Invoke|Start|Stop)"
    r"-[A-Z]|\$(?:env:)?\w++ ?= ?[^=]|@['\"]\r?\n|\[(?:System\.)?IO\.)"
)
_PIPED_CMDLET = lazy_pattern(r"[|;] (?:Out-File|(?:Get|Set|Add)-Content|(?:Remove|Move|Copy|New)-Item)\b")
_HERE_STRING = lazy_pattern(r"""@(['"])\r?\n(.*?)(?:^\1@|\Z)""", re.S | re.M)
_LIFTED = "compactd-here-string"
_TOKEN = lazy_pattern(
    r"""\#[^\n]*+|&&|\|\||[\d*]?>>?(?:&\d)?|[;|\n(){},=&]"""
    r"""|(?:[^\s'"`;|&(){},>$]++|\$\{[^}\n]{0,100}+\}|\$|`.|'[^']*+'|"(?:[^"`]++|`.)*+")++""",
    re.S,
)
_SEPARATORS = frozenset((";", "|", "&&", "||", "\n", "{", "}", "(", ")"))
_KEYWORDS = frozenset("if else elseif foreach for while try catch finally & . @".split())
_QUOTED = lazy_pattern(r"""'((?:[^']++|'')*+)'|"((?:[^"`]++|`.)*+)\"""", re.S)
_ESCAPED = lazy_pattern("`(.)", re.S)
_ASSIGNMENT = lazy_pattern(r"\$(\w+)(?:=(.*))?", re.S)
_WRITE_METHOD = lazy_pattern(r"\[(?:System\.)?IO\.File\]::(?:Write|Append)All\w+", re.I)
# Each cmdlet with its built-in aliases, which include the commands of cmd.exe.
_AS_POSIX = {
    name: program
    for program, names in {
        "cat": "get-content gc type cat",
        "cd": "set-location sl cd chdir",
        "pushd": "push-location pushd",
        "popd": "pop-location popd",
        "echo": "write-output write echo",
        "tee": "set-content add-content ac out-file tee-object tee",
        "touch": "new-item ni clear-content",
        "rm": "remove-item ri rm del erase",
        "mv": "move-item mi mv move rename-item rni ren",
        "cp": "copy-item cpi cp copy",
    }.items()
    for name in names.split()
}
_SWITCHES = frozenset(
    "-raw -force -recurse -append -nonewline -passthru -wait -whatif -noclobber -r -f -rf -fo".split()
)


def recognises(command: str) -> bool:
    if _SIGN.match(command):
        return True
    is_possible = "-Content" in command or "-Item" in command or "Out-File" in command
    return is_possible and "<<" not in command and _PIPED_CMDLET.search(command) is not None


def split(command: str) -> Split:
    strings = [body for _, body in _HERE_STRING.findall(command)] if "@" in command else []
    text = _HERE_STRING.sub(f" {_LIFTED} ", command) if strings else command
    text = text[:PARSED_CHARS].replace("\r\n", "\n").replace("`\n", " ")
    unused = iter(strings)
    invocations: list[Invocation | Subshell] = []
    current, last, operator = Invocation([]), None, ""
    for token in (*_TOKEN.findall(text), "\n"):
        if token == "(" and current.words and _WRITE_METHOD.fullmatch(current.words[0]):
            continue
        if token in _SEPARATORS:
            after = token if token in ("|", "&&", "||", "\n") else ";"
            if len(current.words) == 1 and token == "|" and "\n" in current.words[0]:
                current = Invocation([], current.before, input=current.words[0])
            elif current.words:
                current.words, current.after = _as_assignment(current.words), after
                invocations.append(last := current)
                current = Invocation([], after)
            elif last and token == "|":
                last.after = current.before = "|"
        elif token.lstrip("123456*").startswith(">"):
            operator = "" if "&" in token else token
        elif token[0] != "#" and token != "," and (current.words or token.lower() not in _KEYWORDS):
            word = next(unused, "") if token == _LIFTED else _QUOTED.sub(_content, token)
            if operator in (">", ">>", "*>"):
                current.outputs.append(word)
                current.appends = operator == ">>"
            elif not operator:
                current.words.append(word)
            operator = ""
    if last:
        last.after = ""
    return Split(invocations, strings)


def as_posix(words: list[str], invocation: Invocation) -> tuple[str, list[str]]:
    """The POSIX program and words that touch the same files. Text to be written becomes the input."""
    name = words[0].lower() if words else ""
    if _WRITE_METHOD.fullmatch(name):
        return "touch", ["touch", *words[1:2]]
    if name not in _AS_POSIX:
        return name.removesuffix(".exe"), words
    program, (named, operands) = _AS_POSIX[name], _parameters(words[1:])
    given = (named[key] for key in ("-path", "-literalpath", "-filepath") if key in named)
    paths = [*given, *operands]
    if "-whatif" in named or named.get("-itemtype", named.get("-type", "")).lower().startswith("d"):
        return "", words
    if program == "tee":
        invocation.input = named.get("-value") or "".join(paths[1:2]) or invocation.input
        appends = name in ("add-content", "ac") or "-append" in named
        paths = ["-a"] * appends + paths[:1]
    elif program == "touch" and "-name" in named:
        paths = ["/".join([*paths[:1], named["-name"]])]
    elif name in ("rename-item", "rni", "ren") and paths:
        folder = paths[0][: max(paths[0].rfind("/"), paths[0].rfind("\\")) + 1]
        paths = [paths[0], folder + named.get("-newname", paths[-1])]
    elif "-destination" in named:
        paths.append(named["-destination"])
    is_recursive = not named.keys().isdisjoint(("-recurse", "-r", "-rf"))
    return program, [program, *["-r"] * is_recursive, *paths]


def _parameters(words: list[str]) -> tuple[dict[str, str], list[str]]:
    named, operands, waiting = {}, [], ""
    for word in words:
        if word.startswith("-") and word[1:2].isalpha():
            key, colon, value = word.partition(":")
            named[key.lower()] = value
            waiting = "" if colon or key.lower() in _SWITCHES else key.lower()
        elif waiting:
            named[waiting], waiting = word, ""
        # cmd.exe's options look like /q.
        elif not (len(word) == 2 and word[0] == "/"):
            operands.append(word)
    return named, operands


def _as_assignment(words: list[str]) -> list[str]:
    """`$a = 'text'` in Bash's spelling, and `$a = Get-Content f` as the command that it runs."""
    if words[0].startswith("$env:"):
        return ["_=$"]
    target = _ASSIGNMENT.fullmatch(words[0])
    if not target or (target[2] is None and words[1:2] != ["="]):
        return words
    value = [*filter(None, [target[2]]), *words[1 if target[2] is not None else 2 :]]
    return [f"{target[1]}={''.join(value) or '$'}"] if len(value) <= 1 else value


def _content(quoted: re.Match[str]) -> str:
    if quoted[1] is not None:
        return quoted[1].replace("''", "'")
    return _ESCAPED.sub(lambda escape: {"n": "\n", "t": "\t", "r": ""}.get(escape[1], escape[1]), quoted[2])
