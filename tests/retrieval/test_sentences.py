import pytest

from jb.records import Excerpt
from jb.retrieval.sentences import find_best_sentence

ROWS = "| Oven | 2 May |\n| Kiln | Soon. On 14 March |"


@pytest.mark.parametrize(
    ("text", "header"),
    [
        (f"Intro.\n| Thing | Fired |\n|---|:-:|\n{ROWS}\n\nMore.", "| Thing | Fired |\n"),
        (f"| Old | Table |\n|-|-|\n| a | b |\n\n| Thing | Fired |\n| --- | --- |\n{ROWS}", "| Thing | Fired |\n"),
        (ROWS, ""),
    ],
)
def test_pointer_quotes_one_row_with_its_header(text, header):
    overlap, pointer = find_best_sentence("14 March", [Excerpt(source="a.md", text=text)])
    assert (overlap, pointer.quote) == (1, f"{header}| Kiln | Soon. On 14 March |")


def test_ties_are_broken_by_excerpt_rank():
    texts = "", "It rains. The kiln is hot.", "The kiln is cold."
    pointer = find_best_sentence("kiln", [Excerpt(source="a.md", text=t, number=n) for n, t in enumerate(texts)])[1]
    assert (pointer.number, pointer.quote) == (1, "The kiln is hot.")
