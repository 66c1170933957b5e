"""Expands `![[embeds]]` when passages are returned.

An embedded passage keeps its own note and line, so citations stay exact. No index stores it under the embedding note,
so excluding a note leaves no copy of it.
"""

from collections.abc import Callable, Iterable, Iterator

from jb.retrieval.passages import Passage, get_passages
from jb.vault.links import find_links
from jb.vault.markdown import find_section
from jb.vault.note import Note
from jb.vault.structure import Structure

MAX_EMBED_DEPTH = 3
MAX_EMBED_COUNT = 100

type LinkResolver = Callable[[str, str], Note | None]


def expand_embeds(passages: Iterable[Passage], resolve_link: LinkResolver) -> list[Passage]:
    """Return `passages`, each followed by the passages that it embeds. No passage appears twice.

    Args:
        passages: The passages to expand.
        resolve_link: Returns the visible note for a link target and the linking note's folder, or None.
    """
    expanded_targets: set[tuple[Note, str]] = set()

    def expand(passage: Passage, depth: int) -> Iterator[Passage]:
        yield passage
        if depth == MAX_EMBED_DEPTH:
            return
        for target, anchor in _find_embeds(passage.text):
            note = resolve_link(target, passage.note.folder)
            if note is None or (note, anchor) in expanded_targets or len(expanded_targets) == MAX_EMBED_COUNT:
                continue
            expanded_targets.add((note, anchor))
            bounds = find_section(note.text, anchor) if anchor else (0, len(note.text))
            for embedded in get_passages(note, *bounds) if bounds else ():
                yield from expand(embedded, depth + 1)

    return list(dict.fromkeys(result for passage in passages for result in expand(passage, 0)))


def _find_embeds(text: str) -> list[tuple[str, str]]:
    if "![" not in text:
        return []
    structure = Structure(text)
    links = find_links(text)
    return [(link.target, link.anchor) for link in links if link.is_embed and not structure.is_code(link.start)]
