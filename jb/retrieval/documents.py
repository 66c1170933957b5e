"""The tantivy schema, and the documents of a note: one for each passage."""

from collections.abc import Iterable
from pathlib import Path

import tantivy

from jb.retrieval.analysis import get_analyzer, normalize_text, split_identifiers
from jb.retrieval.passages import CONTEXT_FOLDER_COUNT, get_passages
from jb.retrieval.text import is_german
from jb.vault.names import get_path_prefixes, normalize_name
from jb.vault.note import Note

WRITER_HEAP_BYTES = 100_000_000
KEY_HEX_DIGITS = 15  # The most that fit a signed 64-bit field.
FOLDER_PREFIX = "/"
TAG_PREFIX = "#"


def build_schema() -> tantivy.Schema:
    """Return the schema. No field is stored: a hit is looked up in the visible notes."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="english", index_option="position")
    builder.add_text_field("title", tokenizer_name="english", index_option="freq")
    builder.add_text_field("german", tokenizer_name="german", index_option="freq")
    builder.add_text_field("scope", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("note", indexed=True, fast=True)
    builder.add_integer_field("passage", fast=True)
    builder.add_integer_field("day", fast=True)
    return builder.build()


def get_note_key(note: Note) -> int:
    """Return the value of the `note` field. It changes with anything that is indexed."""
    return int(note.hash[:KEY_HEX_DIGITS], 16)


def build_index(notes: Iterable[Note], directory: Path | None = None) -> tantivy.Index:
    """Index `notes` in the empty `directory`, or in memory."""
    index = tantivy.Index(build_schema(), str(directory) if directory else None)
    index.config_reader("manual")
    for language in ("english", "german"):
        index.register_tokenizer(language, get_analyzer(language))
    writer = index.writer(WRITER_HEAP_BYTES, 1)
    for note in notes:
        _add_note(writer, note)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def _add_note(writer: tantivy.IndexWriter, note: Note) -> None:
    key = get_note_key(note)
    title = normalize_text(" ".join([note.title, *note.aliases]))
    outer_folders = note.folder.split("/")[:-CONTEXT_FOLDER_COUNT]  # `Passage.context` has the others.
    names = " ".join([*outer_folders, *note.aliases])
    scopes = [FOLDER_PREFIX + folder for folder in get_path_prefixes(normalize_name(note.folder))]
    scopes += [TAG_PREFIX + parent for tag in note.tags for parent in get_path_prefixes(tag)]
    days = [day.toordinal() for day in note.days]
    for number, passage in enumerate(get_passages(note)):
        text = normalize_text(f"{names}\n{passage.context}\n{passage.text}")
        document = tantivy.Document()
        document.add_text("text", f"{text}\n{split_identifiers(text)}")
        document.add_text("title", title)
        document.add_integer("note", key)
        document.add_integer("passage", number)
        if is_german(text):
            document.add_text("german", text)
        for scope in scopes:
            document.add_text("scope", scope)
        for day in days:
            document.add_integer("day", day)
        writer.add_document(document)
