"""Tells the user when an answer over several notes covers only some of those that were found."""

import re

from jb.agent.evidence import LISTING, EvidenceCollector
from jb.agent.question_kinds import is_multi_note_question
from jb.records import Excerpt

COVERAGE_NOTICE = re.compile(r"\n\n\(This answer covers \d+ of the \d+ notes that were found\.\)$")


def format_coverage_notice(question: str, evidence: EvidenceCollector, seen_excerpts: list[Excerpt]) -> str:
    """Return the text to append to the answer. It is empty if no note is unread, or if one note can answer."""
    search_results = (operation.result for operation in evidence.operations if operation.call.name == "search_vault")
    has_overflowed = any(excerpt.place == LISTING for result in search_results for excerpt in result.excerpts)
    if not (has_overflowed or evidence.refused_calls or is_multi_note_question(question)):
        return ""
    results = (operation.result for operation in evidence.operations if operation.result.excerpts)
    found_notes = {note for result in results for note in result.notes}
    read_notes = found_notes & {excerpt.source for excerpt in seen_excerpts if excerpt.place != LISTING}
    if not read_notes or read_notes == found_notes:  # with none read, the listing itself is the answer
        return ""
    return f"\n\n(This answer covers {len(read_notes)} of the {len(found_notes)} notes that were found.)"
