"""Spec texts for the parser's and the editor's tests."""

from hypothesis import strategies as st

from compactd.spec.parse import parse_spec
from support.needs import REPOSITORY

SPEC = """\
extracts:
  decisions:
    description: Decisions made
    persist: .pi/session-state/decisions.json
    format: "Array of { decision: string }"
    strategy: llm
  plan:
    description: The plan
    persist: .pi/session-state/plan.json
    format: any
    strategy: mechanical
reassemble:
  budget: 1000
  overflow: trim-lowest
  sources:
    - source: .pi/session-state/decisions.json
      as: "Task state:"
      wrap: decisions
    - source: .pi/session-state/plan.json
      as: "Plan:"
"""
SHORT = """\
extends: summary
extracts:
  tickets:
    match:
      pattern: '(?P<id>PAY-\\d+)'
      role: [user, call]
      key: id
  questions:
    description: Questions that nobody has answered
  user-messages:
    maxTokens: 3000
  file-awareness: null
reassemble:
  budget: 8000
  sources:
    - { source: tickets, as: Open tickets, render: json }
"""
BUNDLED = [path.read_text(encoding="utf-8") for path in sorted((REPOSITORY / "specs").glob("*.yaml"))]

_PIECES = [
    *"\"'{}[]:,-#&*!|>?%@`\\ \t\n\r\x00\x0c\x85\xa0\u2028\ufeff\ud83d😀한",
    *(
        "\r\n",
        ": ",
        "\n  ",
        "\n    - ",
        "&a ",
        "*a",
        "<<: ",
        "---\n",
        "!!str ",
        "!%ff ",
        "null",
        "0",
        "1e999",
    ),
    *(
        "extends: default",
        "extracts:",
        "match:\n      pattern: ",
        "priority: critical",
        "source: ",
        "budget: 1",
        "[]",
        "{}",
    ),
]


def changed(*old_and_new, text=SPEC):
    """`text` with the first of each `old` replaced."""
    for old, new in zip(old_and_new[::2], old_and_new[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


def matching(pattern):
    """`SPEC`, with a `match` whose pattern is written as given."""
    return changed("mechanical\n", f"mechanical\n    match:\n      pattern: {pattern}\n")


def found(text, workspace=None):
    """Each problem's code, with the text that it underlines."""
    return [(p.code, p.span.of(text.removeprefix("\ufeff"))) for p in parse_spec(text, workspace).problems]


def at_caret(text, *origin):
    """The text without its `‸`, parsed, and where that stood."""
    return parse_spec(text.replace("‸", ""), *origin), text.index("‸")


@st.composite
def edited_specs(draw):
    """A bundled spec after a few random edits, and the place of the last."""
    text, random = draw(st.sampled_from([SPEC, SHORT, *BUNDLED])), draw(st.randoms(use_true_random=True))
    return randomly_edited(text, random)


def randomly_edited(text, random):
    for _ in range(random.randint(1, 5)):
        start = random.randint(0, len(text))
        if random.random() < 0.3:
            start = text.find(": ", start) + 2
        cut = random.choice([0, 0, 1, 2, 8, 40, max(0, text.find("\n", start) - start)])
        text = text[:start] + "".join(random.choices(_PIECES, k=random.randint(0, 2))) + text[start + cut :]
    return text, min(start, len(text))
