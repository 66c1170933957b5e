from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from jb.retrieval.passages import MAX_PASSAGE_CHARS, get_passages
from jb.vault.note import Note

FILLER = "It is serviced every spring. " * 20


def create_note(text, path="Home/Cars.md", dates=()):
    return Note(path, text, (), (), dates, date(2026, 1, 1))


def find_passage(note, text):
    [passage] = [passage for passage in get_passages(note) if text in passage.text]
    return passage


def test_a_passage_names_its_folder_date_and_enclosing_headings():
    text = f"# Volvo\n{FILLER}\n## Tyres\n2.6 bar\n# Skoda\n\n## Service\n\n{FILLER}\n\n## Tyres\n2.2 bar\n"
    note = create_note(text, "Archive/Family/Home/Cars.md", (date(2026, 3, 5),))
    assert find_passage(note, "2.6").heading == "Volvo > Tyres"
    assert find_passage(note, "2.2").context == "Family / Home / Cars (5 March 2026) > Skoda > Tyres"
    assert find_passage(note, "## Service").text.startswith("# Skoda\n\n## Service\n\nIt is")


def test_a_comment_in_a_code_fence_is_not_a_heading():
    note = create_note(f"## Backup\n~~~sh\n# nightly\nrsync\n~~~\n\n{FILLER}\n\n{FILLER}")
    assert {passage.heading for passage in get_passages(note)} == {"Backup"}


def test_every_part_of_a_long_table_has_the_header_and_real_line_numbers():
    header = "| Part | Shelf |\n|---|---|\n"
    note = create_note("Stock.\n\n" + header + "".join(f"| part {n} | shelf {n} |\n" for n in range(200)))
    passages = get_passages(note)
    assert len(passages) > 2 and all(passage.text.count(header) == 1 for passage in passages)
    passage = find_passage(note, "part 150 ")
    line = passage.line + passage.text.count("\n", 0, passage.text.index("part 150 "))
    assert note.text.splitlines()[line - 1] == "| part 150 | shelf 150 |"


def test_leading_blank_lines_count_towards_the_line_number():
    assert get_passages(create_note("\n" * 10 + "The key is in the shed."))[0].line == 11


def test_a_range_keeps_the_headings_that_enclose_it():
    note = create_note("# Skoda\nBlue.\n## Tyres\n2.2 bar\n## Oil\n5W-30")
    [passage] = get_passages(note, note.text.index("## Tyres"), note.text.index("## Oil"))
    assert (passage.heading, passage.text, passage.line) == ("Skoda > Tyres", "## Tyres\n2.2 bar", 3)


def test_a_passage_of_a_pdf_lies_on_one_page():
    note = Note("lease.pdf", "Rent.\n\n\n\nEnds in May.", (), (), (), date(2026, 1, 1), page_starts=(0, 7, 9))
    assert [(note.get_page(p.start), p.text) for p in get_passages(note)] == [(1, "Rent."), (3, "Ends in May.")]


def test_an_empty_note_has_one_empty_passage():
    for text in ("", "\n" * 2000):
        assert [passage.text for passage in get_passages(create_note(text))] == [""]


@given(st.lists(st.sampled_from(["# A\n", "## B\n", "\n", "\n\n", "```\n", "---\n", "| a |\n", "x" * 700, FILLER])))
def test_passages_partition_the_text_within_the_size_limit(parts):
    note = create_note("".join(parts))
    texts = [note.text[passage.start : passage.end] for passage in get_passages(note)]
    assert "".join("".join(texts).split()) == "".join(note.text.split())
    assert max(map(len, texts)) <= MAX_PASSAGE_CHARS
