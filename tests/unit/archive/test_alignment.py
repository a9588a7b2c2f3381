"""What makes a record the same record, and when two sequences of them overlap."""

import pytest

from compactd.archive import log
from compactd.archive.alignment import find_overlap
from compactd.archive.entries import Entries
from compactd.conversation.identity import identify
from compactd.conversation.model import AssistantMessage, Record, UserMessage


@pytest.mark.parametrize(
    ("raw", "entry_id", "hashes"),
    [
        ({"role": "user", "content": "ok"}, None, "ff964310966ad7 4dd16ad3f192cd 0"),
        (
            {
                "role": "user",
                "content": [{"type": "text", "text": "ok"}, {"type": "image", "id": "i1"}],
                "timestamp": 5,
            },
            None,
            "80346b94e03b0a 73dc7800b1529e db477b28245374",
        ),
        ({"role": "user", "content": "ok"}, "e1", "ff964310966ad7 2c781838f8918b c737e52317a7e5"),
        (
            {"role": "assistant", "id": "m1", "content": [{"type": "tool_use", "id": "c1"}]},
            "e1",
            "4b3bfdb108c85d 230398976cdcbf 1e920fa63c53c9",
        ),
        (
            {"role": "assistant", "tool_calls": [{"type": "function", "id": "c1"}]},
            None,
            "8ddbba03fecc75 230398976cdcbf 1e920fa63c53c9",
        ),
        (
            {"role": "tool", "tool_call_id": "c1", "content": "ok"},
            None,
            "5bfeb332cf92b7 ed12853a537cbf 1e920fa63c53c9",
        ),
        (
            {"uuid": "u1", "timestamp": "t", "message": {"role": "user", "content": "ok"}},
            None,
            "9b247e07959787 5df4d7230427a6 bf80eee481cc97",
        ),
        (
            {"payload": {"type": "reasoning", "id": "r1"}},
            None,
            "122050cacd06c8 b8dfcc78256212 fd20f466850682",
        ),
        ("a summary", None, "3efc937bbc1da5 3efc937bbc1da5 0"),
    ],
)
def test_identities_are_those_that_released_versions_stored(raw, entry_id, hashes):
    assert " ".join(f"{each:x}" for each in identify(raw, entry_id)) == hashes


def records(letters, *, with_ids=False):
    """A capital is the user's message, and any other the assistant's. None has a time."""
    made = []
    for letter in letters:
        raw = {"role": "user" if letter.isupper() else "assistant", "content": letter}
        entry_id = letter if with_ids else None
        message = (UserMessage if letter.isupper() else AssistantMessage)(letter)
        made.append(Record(raw, [message], entry_id=entry_id, identity=identify(raw, entry_id)))
    return made


def branch(checkpoints, sent, *, is_whole=False, with_ids=False):
    """The branch up to the last record that both have, or None. A bar ends a checkpoint."""
    archived = checkpoints.replace("|", "")
    entries = [log.unnumbered(record, "openai") for record in records(archived, with_ids=with_ids)]
    ends = [len(checkpoints[:n].replace("|", "")) for n, each in enumerate(checkpoints) if each == "|"]
    overlap = find_overlap(
        Entries.hashes([Entries(entries)]), ends, records(sent, with_ids=with_ids), is_whole=is_whole
    )
    return overlap and "".join(
        archived[n] if isinstance(n, int) else n.raw["content"] for n in overlap.merged
    )


@pytest.mark.parametrize(
    ("checkpoints", "sent", "expected"),
    [
        # One or two equal records at the archive's end may be chance, and three are not.
        ("AbCdEf|", "fGh", None),
        ("AbCdEf|", "EfGh", None),
        ("AbCdEf|", "dEfGh", "AbCdEf"),
        # A whole checkpoint that comes again is no chance, however short.
        ("AbCd|Ef|", "EfGh", "AbCdEf"),
        # Behind an edited opening, it takes six different records.
        ("AbCdEf|", "xbCdEf", None),
        ("AbCdEfG|", "xbCdEfG", "AbCdEfG"),
        ("AbCdEf|", "", None),
    ],
)
def test_an_overlap_needs_evidence(checkpoints, sent, expected):
    assert branch(checkpoints, sent) == expected


def test_an_id_with_no_time_is_no_proof_since_hosts_number_their_messages_anew():
    assert branch("AbCdEf|", "CxYz", with_ids=True) is None


def test_a_whole_history_keeps_the_archived_replies_that_its_host_has_dropped():
    assert branch("AbcDe|", "AcDeF", is_whole=True, with_ids=True) == "AbcDe"
