"""The part of a vault that relates to a batch of new notes. Its size does not grow with the vault."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from jb.retrieval.text import get_top_terms
from jb.retrieval.vault import Vault
from jb.vault.markdown import strip_markdown
from jb.vault.names import get_path_prefixes, normalize_name
from jb.vault.note import Note

MAX_NEIGHBORS = 8
MAX_FOLDERS = 16
RELATED_FOLDERS_PER_NOTE = 3
EXAMPLES_PER_FOLDER = 3
MAX_TAGS = 20
NOTE_PREVIEW_CHARS = 600


class VaultOutline:
    """The filed notes by folder. `new_notes` and the notes in `inbox` are omitted, to hide their folders."""

    def __init__(self, vault: Vault, new_notes: Sequence[Note], inbox: str = "") -> None:
        self._index = vault.get_index()
        self._new_notes = set(new_notes)
        self._neighbors: dict[Note, list[Note]] = {}
        self.folders: dict[str, list[Note]] = defaultdict(list)
        for note in vault.notes.values():
            is_filed = note.folder and inbox not in get_path_prefixes(normalize_name(note.folder))
            if is_filed and note not in self._new_notes:
                self.folders[note.folder].append(note)
        self._largest_folders = sorted(self.folders, key=lambda folder: -len(self.folders[folder]))[:MAX_FOLDERS]

    def find_neighbors(self, note: Note) -> list[Note]:
        """Return the filed notes that are most similar to `note`, best first."""
        if note not in self._neighbors:
            query = " ".join([note.title, *get_top_terms(note.text)])
            hits, _ = self._index.search(query, 5 * MAX_NEIGHBORS)
            filed = (hit.note for hit in hits if hit.note not in self._new_notes and hit.note.folder in self.folders)
            self._neighbors[note] = list(dict.fromkeys(filed))[:MAX_NEIGHBORS]
        return self._neighbors[note]

    def rank_folders(self, note: Note) -> list[str]:
        """Rank the folders of the neighbors of `note` by reciprocal-rank votes."""
        votes: dict[str, float] = defaultdict(float)
        for rank, neighbor in enumerate(self.find_neighbors(note), 1):
            votes[neighbor.folder] += 1 / rank
        return sorted(votes, key=lambda folder: -votes[folder]) or self._largest_folders[:1]

    def build_prompt(self, batch: Sequence[Note]) -> str:
        neighbors = [neighbor for note in batch for neighbor in self.find_neighbors(note)]
        lines = ["Folders, each with some of its notes:"]
        for folder in self._select_folders(batch):
            examples = [note for note in neighbors if note.folder == folder] + self.folders[folder][
                :EXAMPLES_PER_FOLDER
            ]
            titles = [note.title[:60] for note in dict.fromkeys(examples)]
            lines.append(f"- {folder}: {'; '.join(titles[:EXAMPLES_PER_FOLDER])}")
        tag_counts = Counter(tag[:40] for note in neighbors for tag in note.tags)
        lines.append(f"Tags in use: {', '.join(tag for tag, _ in tag_counts.most_common(MAX_TAGS)) or 'none'}")
        for number, note in enumerate(batch, 1):
            preview = " ".join(strip_markdown(note.text[: 2 * NOTE_PREVIEW_CHARS]).split())[:NOTE_PREVIEW_CHARS]
            lines.append(f"\nNew note {number}: {note.title}\n> {preview}")
        return "\n".join(lines)

    def _select_folders(self, batch: Sequence[Note]) -> list[str]:
        """Return the folders related to `batch`, padded to `MAX_FOLDERS` with the largest ones."""
        related = dict.fromkeys(
            folder for note in batch for folder in self.rank_folders(note)[:RELATED_FOLDERS_PER_NOTE]
        )
        others = [folder for folder in self._largest_folders if folder not in related]
        return [*related, *others][: max(MAX_FOLDERS, len(related))]
