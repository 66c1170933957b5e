import pytest

from jb.vault import files, formats
from jb.vault.repository import NoteRepository
from tests.vault.builders import create_pdf

LEASE = create_pdf([["Lease", "password: hunter22", "100%% of the rent"], [], ["It ends in June.", "ann@example.com"]])


def test_pdf_is_redacted_and_maps_offsets_to_pages(create_vault):
    note = NoteRepository(create_vault({"lease.PDF": LEASE})).notes["lease.PDF"]
    assert note.text.startswith("Lease\npassword: [PASSWORD]\n100%% of the rent\n\n\n\nIt ends in June.\n[EMAIL_")
    assert [note.get_page(note.text.index(word)) for word in ("Lease", "rent", "It ends", "[EMAIL")] == [1, 1, 3, 3]


def test_text_formats_are_sanitized_and_keep_line_numbers(create_vault):
    text = "%%a\r\nb%%\r\n-----BEGIN PRIVATE KEY-----\r\nabc\r\n-----END PRIVATE KEY-----\r\nJune"
    notes = NoteRepository(create_vault({"b.markdown": text, "lease.txt": text})).notes.values()
    assert [note.title for note in notes] == ["b", "lease.txt"]
    for note in notes:
        assert note.text.split() == ["[PRIVATE_KEY]", "June"]
        assert (note.get_line(note.text.index("June")), note.get_page(0)) == (6, None)


def test_exclusions_apply_to_every_format(create_vault):
    contents = {"lease.pdf": LEASE, "lease.txt": "", "lease.markdown": "", "scan.pdf": create_pdf([["#health"]])}
    root = create_vault(contents | {"b.txt": "`#health`", "a.md": "[[lease.pdf#page=2]] [[scan.pdf]]"})
    vault = NoteRepository(root, ["lease", "#health"])
    assert {path: note.text for path, note in vault.notes.items()} == {"a.md": "[hidden link] [hidden link]"}


def test_skipped_files_are_listed_and_counted(create_vault, tmp_path):
    contents = {"scan.pdf": create_pdf([[]]), "bad.pdf": "text", "good.pdf": LEASE, "a.docx": "", "b.png": ""}
    root = create_vault(contents | {"Private/x.png": "", "Private/bad.md": b"\xff", ".git/config": ""})
    (root / "Linked").symlink_to(create_vault({"far.md": "far"}, tmp_path / "outside"))
    vault = NoteRepository(root, ["Private"])
    assert list(vault.notes) == ["good.pdf"]
    assert vault.skipped == {
        "Linked": "it is a symbolic link",
        "a.docx": "its file type is not supported",
        "b.png": "its file type is not supported",
        "bad.pdf": "it is not a valid PDF",
        "scan.pdf": "it is a PDF without text, such as a scan",
    }
    assert vault.skipped_counts["its file type is not supported"] == 2
    assert repr(vault) == "Vault('vault': 1 notes visible, 1 excluded, 5 files skipped)"


@pytest.mark.parametrize(
    ("module", "limit", "value", "reason"),
    [
        (files, "MAX_PDF_BYTES", 100, "it is larger than"),
        (formats, "MAX_NOTE_BYTES", 10, "it has more than 10 characters"),
        (formats, "PDF_TIMEOUT_SECONDS", 0, "parsing it exceeded the timeout"),
    ],
)
def test_pdf_past_a_limit_is_skipped(create_vault, monkeypatch, module, limit, value, reason):
    monkeypatch.setattr(module, limit, value)
    vault = NoteRepository(create_vault({"lease.pdf": LEASE, "a.md": "a"}))
    assert list(vault.notes) == ["a.md"]
    assert vault.skipped["lease.pdf"].startswith(reason)
