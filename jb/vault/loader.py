"""Loading of a vault's files under one policy: from memory or the cache if unchanged, else from the vault."""

import json
import re
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

from jb.errors import JbError
from jb.vault.cache import SECOND_NS, FileRecord, NoteCache, compute_digest, decode_record, is_settled
from jb.vault.exclusions import Policy, get_base_path
from jb.vault.files import Listing, Signature, check_vault_size, describe_error, read_note_bytes
from jb.vault.formats import MAX_NOTE_BYTES, Document, DocumentParser, InvalidPdfError, is_pdf
from jb.vault.layout import Layout
from jb.vault.links import may_have_links
from jb.vault.masking import Sanitizer, get_hidden_link_names
from jb.vault.names import normalize_name
from jb.vault.redaction import Redactor
from jb.vault.visibility import Candidate, PolicyEvaluator


class NoteLoader:
    """Keeps the records of a vault's files current. A change to any argument needs a new loader.

    Args:
        root: The vault's directory.
        policy: The rules.
        layout: The settings for daily notes and templates.
        redact: The redactor, with the policy's terms.
        key: The placeholder key.
        cache_directory: The vault's cache directory, or None.
    """

    def __init__(
        self, root: Path, policy: Policy, layout: Layout, redact: Redactor, key: bytes, cache_directory: Path | None
    ) -> None:
        self.root = root
        self.policy = policy
        self.layout = layout
        self.redact = redact
        self.base = get_base_path(root)
        self.evaluator = PolicyEvaluator(policy)
        self.listing = Listing(folders=[])
        self.records: dict[str, FileRecord] = {}  # by unredacted path, sorted
        self.skipped: dict[str, str] = {}
        self._key = key
        context = json.dumps([policy, layout, redact.fingerprint], default=_serialize_value)
        self._cache = NoteCache(cache_directory / "notes" if cache_directory else None, key, context)

    def update(self, listing: Listing) -> bool:
        """Make `records` match `listing`, and return whether anything was loaded. After an error they are unchanged."""
        if listing == self.listing and all(record.signature for record in self.records.values()):
            return False
        sizes = (min(signature.size, MAX_NOTE_BYTES) for path, signature in listing.notes.items() if not is_pdf(path))
        text_size = sum(sizes)
        check_vault_size(self.root, text_size)
        records = self._find_unchanged_records(listing)
        documents: dict[str, Document] = {}
        with closing(DocumentParser()) as parser:
            for path in sorted(listing.notes.keys() - records.keys()):
                records[path] = self._classify_file(path, listing.notes[path], parser, documents)
                if path in documents and is_pdf(path):
                    text_size += len(documents[path].text)
                    check_vault_size(self.root, text_size)
            self._check_rules(records.values(), listing)
            skipped = {path: reason for path, reason in listing.skipped.items() if not self.is_path_hidden(path)}
            hidden_names = self._get_hidden_names(records, listing.skipped.keys() - skipped.keys(), skipped)
            names_digest = compute_digest(self._key, repr(sorted(hidden_names)))
            for path in [path for path, record in records.items() if record.names_digest not in (b"", names_digest)]:
                records[path] = self._classify_file(path, listing.notes[path], parser, documents)
        changed_ids = {records[path].cache_id for path in documents}
        sanitizer = Sanitizer(self.base, self.policy.exclusions, hidden_names, self.layout, self.redact)
        linking_paths = {path for path, document in documents.items() if may_have_links(document.text)}
        # Redacting all notes before parsing any keeps the redactor's tables in the CPU cache.
        sanitized = {path: sanitizer.sanitize_document(path, documents.pop(path)) for path in sorted(documents)}
        for path, (redacted_path, document) in sanitized.items():
            note = sanitizer.create_note(path, redacted_path, document, _get_modified_date(listing.notes[path]))
            records[path] = records[path]._replace(
                note=note,
                names_digest=names_digest if path in linking_paths else b"",
                contacts=tuple(self.redact.get_contact_digests(f"{note.path}\n{note.text}").items()),
            )
        self._cache.save(records.values(), changed_ids)
        skipped |= {path: record.error for path, record in records.items() if record.error}
        self.listing, self.records, self.skipped = listing, dict(sorted(records.items())), dict(sorted(skipped.items()))
        return True

    def is_path_hidden(self, path: str) -> bool:
        """Return whether the file or folder at `path` in the vault is hidden whatever its content."""
        return self.evaluator.is_path_hidden(self.base + normalize_name(path))

    def read_document(self, path: str) -> Document:
        """Read the file at `path`, a key of `records`, again. Raise OSError or ValueError if it is unreadable."""
        with closing(DocumentParser()) as parser:
            return self._read_file(path, self.listing.notes[path], parser)

    def load_contact(self, placeholder: str) -> None:
        """Give the redactor the value of `placeholder`, which the cache omits, by redacting a note that has it."""
        paths = (path for path, record in self.records.items() if placeholder in dict(record.contacts))
        if path := min(paths, key=is_pdf, default=None):
            with suppress(OSError, ValueError):
                sanitizer = Sanitizer(self.base, (), set(), self.layout, self.redact)
                sanitizer.sanitize_document(path, self.read_document(path))

    def _read_file(self, path: str, signature: Signature, parser: DocumentParser) -> Document:
        return parser.parse(path, read_note_bytes(f"{self.root}/{path}", signature.size))

    def _find_unchanged_records(self, listing: Listing) -> dict[str, FileRecord]:
        entries = {} if self.records else self._cache.load()
        records = {}
        for path, signature in listing.notes.items():
            record = self.records.get(path)
            if record and record.signature == signature:
                records[path] = record
            elif entries and (cache_id := self._cache.get_id(path, signature)) in entries:
                record = decode_record(signature, cache_id, entries[cache_id])
                if all(self.redact.reserve_placeholder(*contact) for contact in record.contacts):
                    records[path] = record
        return records

    def _classify_file(
        self, path: str, signature: Signature, parser: DocumentParser, documents: dict[str, Document]
    ) -> FileRecord:
        """Read a file and decide its visibility. If it is visible, add it to `documents`, to be sanitized.

        A note that its path hides is read too, for its aliases, unless it is a PDF.
        """
        is_current = is_cacheable = is_settled(signature, time.time_ns())
        document = Document("")
        error = ""
        try:
            if not (is_pdf(path) and self.is_path_hidden(path)):
                document = self._read_file(path, signature, parser)
        except (OSError, ValueError) as exception:
            error = describe_error(exception)
            is_current = is_current and not isinstance(exception, OSError)
            is_cacheable = is_cacheable and isinstance(exception, InvalidPdfError)
        candidate = Candidate(self.base + normalize_name(path), document.text)
        hidden_by, included_by = self.evaluator.evaluate(candidate)
        if error and self.is_path_hidden(path):
            error = ""
        elif error:
            hidden_by = ()
        elif not hidden_by:
            documents[path] = document
        aliases = candidate.find_aliases() if hidden_by else ()
        cache_id = self._cache.get_id(path, signature) if is_cacheable and not aliases else b""
        current_signature = signature if is_current else None
        return FileRecord(current_signature, cache_id, hidden_by, included_by, error, hidden_aliases=aliases)

    def _check_rules(self, records: Iterable[FileRecord], listing: Listing) -> None:
        """Raise JbError for a rule that matches nothing, since it is probably misspelt."""
        results = {(record.hidden_by, record.included_by) for record in records}
        checks = [
            ("exclusion", self.policy.exclusions, {index for hidden_by, _ in results for index in hidden_by}),
            ("inclusion", self.evaluator.inclusions, {index for _, included_by in results for index in included_by}),
        ]
        for kind, rules, matched_indices in checks:
            for index, rule in enumerate(rules):
                if not rule.must_match or index in matched_indices:
                    continue
                paths = (self.base + normalize_name(path) for path in (*listing.folders, *listing.skipped))
                if not any(map(rule.matches_path, paths)):
                    hint = "an included path starts at the vault's root, and " if kind == "inclusion" else ""
                    raise JbError(f"The {kind} {rule} matches nothing in {self.root}. Correct it; {hint}a tag is #tag.")

    def _get_hidden_names(self, records: dict[str, FileRecord], hidden: set[str], visible: Iterable[str]) -> set[str]:
        """Return the link targets to mask. `hidden` and `visible` are the paths of the files that are not notes."""
        hidden = hidden | {path for path, record in records.items() if record.hidden_by}
        aliases = (alias for record in records.values() for alias in record.hidden_aliases)
        return get_hidden_link_names(hidden, aliases, [*visible, *(records.keys() - hidden)])


def _get_modified_date(signature: Signature) -> date:
    try:
        return date.fromtimestamp(signature.modified_ns // SECOND_NS)
    except OSError, OverflowError, ValueError:  # outside the range of `date`
        return date.min


def _serialize_value(value: object) -> object:
    return value.pattern if isinstance(value, re.Pattern) else vars(value)
