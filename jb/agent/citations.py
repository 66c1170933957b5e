"""Extracts a draft's citations and quotations, and validates them against the evidence."""

import re
from collections.abc import Iterator, Sequence

from jb.agent.abstention import is_abstention
from jb.agent.markers import CITATION_MARKER, find_citation_markers, mask_code, strip_citation_markers
from jb.models.client import ZERO_WIDTH
from jb.records import Citation, Excerpt
from jb.retrieval.analysis import extract_stems
from jb.retrieval.text import compute_overlap, extract_comparable_terms
from jb.vault.markdown import extract_links, strip_markdown
from jb.vault.names import normalize_name

MIN_ATTRIBUTION_OVERLAP = 0.5  # the fraction of an uncited draft's own terms that its source must contain

_SOURCE_NAME = re.compile(r"https?://[^\s<>\[\]\"\0]{1,2000}|(?<![\w/-])[\w/-]{1,200}\.md\b")
_QUOTE = re.compile(r'(?<!\d)"([^"\n]{1,2000})"|“([^“”\n]{1,2000})”|„([^“„\n]{1,2000})“')
_QUOTE_GAP = re.compile(r"\.\.\.|…|\0+")  # an ellipsis, or masked code
_LINE_NUMBER = re.compile(r"(?<=\bline )\d+$")
_POLAR_TERMS = extract_comparable_terms("yes no not")


def extract_citations(
    question: str, draft: str, excerpts: Sequence[Excerpt], seen_excerpts: Sequence[Excerpt]
) -> tuple[Citation, ...]:
    """Return the draft's citations. An invalid one has a `problem`. Nothing in code is a citation or a quotation.

    Args:
        question: The question, whose names and words the draft may repeat.
        draft: The draft.
        excerpts: Everything that the tools returned.
        seen_excerpts: What the worker read. A draft that cites nothing is attributed to the one that supports it.
    """
    if is_abstention(draft):
        return ()
    draft = draft.replace(ZERO_WIDTH, "")
    prose = mask_code(draft)
    context = " ".join([question, *(excerpt.text for excerpt in excerpts)])
    references = list(_resolve_markers(draft, context, excerpts))
    references += _resolve_names(prose, context, excerpts, references)
    cited = [reference for reference in references if isinstance(reference, Excerpt)]
    invalid = [reference for reference in references if isinstance(reference, Citation)]
    invalid += _find_invalid_quotes(prose, question, excerpts, cited)
    terms = extract_comparable_terms(strip_citation_markers(draft, context)) - extract_comparable_terms(question)
    if not cited and seen_excerpts:
        closest = _find_closest_excerpt(draft, seen_excerpts)
        cited = [closest] if _is_supported(terms - _POLAR_TERMS, closest) else []
    originals = {excerpt.number: excerpt for excerpt in excerpts}  # a brief worker reads only part of one
    valid = [
        Citation(
            source=excerpt.source,
            excerpt=excerpt.text,
            number=excerpt.number,
            place=_locate_terms(terms, originals.get(excerpt.number, excerpt)),
        )
        for excerpt in dict.fromkeys(cited)
    ]
    return tuple(dict.fromkeys([*valid, *invalid]))


def _find_closest_excerpt(text: str, excerpts: Sequence[Excerpt]) -> Excerpt:
    """Return the first excerpt with the highest word overlap with `text`."""
    return max(excerpts, key=lambda excerpt: compute_overlap(text, f"{excerpt.source} {excerpt.text}"))


def _resolve_markers(draft: str, context: str, excerpts: Sequence[Excerpt]) -> Iterator[Excerpt | Citation]:
    """Yield the excerpt of each cited number, or an invalid citation unless the marker is copied from `context`."""
    by_number = {excerpt.number: excerpt for excerpt in excerpts}
    for marker in find_citation_markers(draft, context):
        for number in marker.numbers:
            if number in by_number:
                yield by_number[number]
            elif draft[marker.start : marker.end].strip() not in context:
                yield Citation(source=f"[{number}]", excerpt="", problem=f"There is no excerpt [{number}].")


def _resolve_names(
    prose: str, context: str, excerpts: Sequence[Excerpt], references: Sequence[Excerpt | Citation]
) -> list[Excerpt | Citation]:
    """Resolve the links, file names and URLs that `references` does not already cover."""
    names = [name for name in extract_links(prose) if not CITATION_MARKER.fullmatch(f"[[{name}]]")]
    names += [name.rstrip(".,;:)*") for name in _SOURCE_NAME.findall(prose)]
    resolved: list[Excerpt | Citation] = []
    for name in dict.fromkeys(names):
        if candidates := [excerpt for excerpt in excerpts if _matches_source(name, excerpt.source)]:
            if not any(excerpt in references for excerpt in candidates):
                resolved.append(_find_closest_excerpt(prose, candidates))
        elif normalize_name(name).removesuffix(".md") not in normalize_name(context):
            resolved.append(Citation(source=name, excerpt="", problem=f"No tool returned {name}."))
    return resolved


def _find_invalid_quotes(
    prose: str, question: str, excerpts: Sequence[Excerpt], cited: Sequence[Excerpt]
) -> Iterator[Citation]:
    """Yield a citation for each quotation that is in neither the question nor a cited source."""
    quotes = dict.fromkeys(map("".join, _QUOTE.findall(prose)))
    if not quotes:
        return
    sources = {excerpt.source for excerpt in cited or excerpts}
    texts = [question]
    for excerpt in excerpts:
        if excerpt.source in sources:
            texts += [f"{excerpt.source} {excerpt.text}", strip_markdown(excerpt.text)]
    stemmed_texts = [join_stems(text) for text in texts]
    for quote in quotes:
        parts = [join_stems(part) for part in _QUOTE_GAP.split(CITATION_MARKER.sub("", quote))]
        if not all(part.isspace() or any(part in text for text in stemmed_texts) for part in parts):
            words = re.sub(r"\0+", "…", quote)
            source = cited[0].source if cited else "quotation"
            yield Citation(source=source, excerpt=words, problem=f'The words "{words}" are not in the source.')


def _is_supported(terms: frozenset[str], excerpt: Excerpt) -> bool:
    shared_terms = terms & extract_comparable_terms(f"{excerpt.source} {excerpt.date} {excerpt.text}")
    return len(shared_terms) >= MIN_ATTRIBUTION_OVERLAP * len(terms)


def _locate_terms(terms: frozenset[str], excerpt: Excerpt) -> str:
    """Return the excerpt's `place`, with its line number advanced to the line that has most of `terms`."""
    if "\n" not in excerpt.text:
        return excerpt.place
    counts = [len(terms & extract_comparable_terms(line)) for line in excerpt.text.split("\n")]
    return _LINE_NUMBER.sub(lambda line: str(int(line[0]) + counts.index(max(counts))), excerpt.place)


def _matches_source(name: str, source: str) -> bool:
    name, source = (normalize_name(text).removesuffix(".md").strip("/") for text in (name, source))
    return source == name or source.endswith((f"/{name}", f" {name}"))


def join_stems(text: str) -> str:
    """Return the stems of `text` between spaces, so that `in` tests for a phrase."""
    return f" {' '.join(extract_stems(text))} "
