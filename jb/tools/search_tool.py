"""The handler of `search_vault`: ranked passages, or the list or period that the query asks for."""

import re
from collections.abc import Sequence
from copy import replace
from datetime import date
from itertools import chain, zip_longest

from jb.records import Result
from jb.retrieval.dates import Period, find_period, normalize_dates, parse_period
from jb.retrieval.embeds import expand_embeds
from jb.retrieval.filters import SearchFilters
from jb.retrieval.intents import Listing, infer_listing
from jb.retrieval.listings import Row, omit_templates
from jb.retrieval.passages import Passage
from jb.retrieval.text import extract_keywords, extract_topic_keywords
from jb.retrieval.vault import Vault
from jb.tools.formatting import create_listing_result, create_passage_result
from jb.vault.note import Note

MAX_HITS = 5
MAX_HITS_AFTER_LISTING = 3
MAX_PERIOD_PASSAGES = 8
RECENT_PERIOD = "the past 7 days"

_RECENTLY = re.compile(r"\b(?:recent(?:ly)?|lately)\b", re.I)


def search_vault(vault: Vault, query: str, filters: SearchFilters, today: date) -> Result:
    """Search `vault`. The `filters` always hold, whereas a period in the `query` only adds or promotes passages.

    Args:
        vault: The vault.
        query: Keywords or a question.
        filters: The filters that the caller gave as arguments.
        today: The date that relative periods refer to.
    """
    index = vault.get_index()
    period, remainder = find_period(query, today)
    if not period and _RECENTLY.search(query) and not extract_topic_keywords(_RECENTLY.sub("", query)):
        period, remainder = parse_period(RECENT_PERIOD, today), _RECENTLY.sub("", query)
    if filters.has_period:
        period = Period(filters.since, filters.until)
    scope = SearchFilters(filters.folder, filters.tag)
    if listing := infer_listing(remainder, period or Period(), scope, index):
        return _create_listing_result(vault, listing, query, filters)
    remark = ""
    if period:
        dated_filters = filters._replace(since=period.first, until=period.last)
        is_about_period = not extract_topic_keywords(remainder)
        dated_notes = _find_dated_notes(vault, dated_filters)
        if dated_notes and is_about_period:
            return _summarize_period(vault, period, dated_notes)
        if dated_notes and not filters.has_period:
            hits, total = _search_with_period(vault, query, remainder, dated_filters, dated_notes, today)
            return create_passage_result(_summarize_hits(vault, hits, total), hits)
        if not dated_notes and (is_about_period or filters.has_period) and period.first <= today:
            remark = f"No note is dated {period}. "
    hits, total = vault.search(query, MAX_HITS, filters)
    if not hits and scope != SearchFilters() and not index.find_notes(filters=scope):
        remark = "No note has that folder or tag. "
    return create_passage_result(remark + _summarize_hits(vault, hits, total), hits)


def _create_listing_result(vault: Vault, listing: Listing, query: str, filters: SearchFilters) -> Result:
    """Return `listing`, followed by the best passages if `query` could also be an ordinary question."""
    result = create_listing_result(f"{len(listing.rows)} {listing.description}", "/", listing.rows)
    if not listing.is_ambiguous:
        return result
    listed_notes = {row.note for row in listing.rows}
    hits, _ = vault.search(query, MAX_HITS, filters)
    # A note with another value of the property would contradict the list.
    hits = [hit for hit in hits if hit.note in listed_notes or listing.keys.isdisjoint(hit.note.properties)]
    return _append_excerpts(result, create_passage_result("", hits[:MAX_HITS_AFTER_LISTING]))


def _append_excerpts(result: Result, other: Result) -> Result:
    notes = tuple(dict.fromkeys(result.notes + other.notes))
    return replace(result, excerpts=result.excerpts + other.excerpts, notes=notes)


def _summarize_hits(vault: Vault, hits: Sequence[Passage], total: int) -> str:
    if hits:
        return f"{max(total, len(hits))} passages match; the best {len(hits)} follow."
    skipped_count = sum(vault.skipped_counts.values())
    return f"0 passages match; {skipped_count} files could not be read." if skipped_count else "0 passages match."


def _find_dated_notes(vault: Vault, filters: SearchFilters) -> list[Note]:
    """Return the matching notes: daily notes, then others that state a date, then those dated by their files."""
    notes = omit_templates(vault.get_index().find_notes(filters=filters))
    return sorted(notes, key=lambda note: (not note.dates, not any(map(str.isdigit, note.path)), note.days, note.path))


def _summarize_period(vault: Vault, period: Period, notes: list[Note]) -> Result:
    """Return the start of as many `notes` as fit, and a listing of the others."""
    index = vault.get_index()
    passages_by_note = [index.get_passages(note) for note in notes[:MAX_PERIOD_PASSAGES]]
    selected = set(_interleave_rankings(*passages_by_note)[:MAX_PERIOD_PASSAGES])
    passages = [passage for passage in chain(*passages_by_note) if passage in selected]
    is_complete = len(notes) <= MAX_PERIOD_PASSAGES and len(passages) == sum(map(len, passages_by_note))
    coverage = "all follow" if is_complete else f"the start of {len(passages_by_note)} follows"
    summary = f"{len(notes)} notes are dated {period}; {coverage}."
    result = create_passage_result(
        summary, expand_embeds(passages, index.resolve_link)[: MAX_PERIOD_PASSAGES + MAX_HITS]
    )
    others = create_listing_result("", "/", [Row(note) for note in notes[MAX_PERIOD_PASSAGES:]])
    return _append_excerpts(result, others)


def _search_with_period(
    vault: Vault, query: str, remainder: str, filters: SearchFilters, notes: list[Note], today: date
) -> tuple[list[Passage], int]:
    """Interleave the best passages of the period's `notes` with the best of any date.

    A date in a question can be that of the note, that of an event in another note, or beside the point.
    """
    dated_hits, _ = vault.search(remainder, MAX_HITS, filters)
    hits, total = vault.search(query, MAX_HITS, SearchFilters(filters.folder, filters.tag))
    if not dated_hits and notes[0].dates and len(notes) <= MAX_PERIOD_PASSAGES:
        dated_hits = [vault.get_index().get_passages(note)[0] for note in notes]
    keywords = extract_topic_keywords(remainder)
    date_keywords = extract_keywords(normalize_dates(query)) - extract_keywords(normalize_dates(remainder))

    def count_matches(hit: Passage) -> int:
        """Count the keywords in `hit`. A past period counts as one, matched by the note's date or in the text."""
        hit_keywords = extract_keywords(normalize_dates(f"{hit.context} {hit.text}"))
        has_date = filters.matches(hit.note) or date_keywords <= hit_keywords
        if has_date and filters.until < today:
            return len(keywords & hit_keywords) + 1
        return len(keywords & hit_keywords)

    if dated_hits and (not hits or count_matches(dated_hits[0]) >= count_matches(hits[0])):
        return _interleave_rankings(dated_hits, hits)[:MAX_HITS], total
    return _interleave_rankings(hits, dated_hits[:1])[:MAX_HITS], total


def _interleave_rankings(*rankings: Sequence[Passage]) -> list[Passage]:
    return list(dict.fromkeys(passage for passages in zip_longest(*rankings) for passage in passages if passage))
