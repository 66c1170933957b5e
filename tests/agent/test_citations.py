import pytest

from jb.agent.abstention import is_abstention
from jb.agent.citations import extract_citations
from jb.agent.markers import strip_citation_markers
from jb.records import Excerpt

QUESTION = "When is the boiler due?"
EXCERPTS = [
    Excerpt(source="Boiler.md", text="Halden 24.\n\nThe service is due on 14 March.", place="Care, line 9", number=1),
    Excerpt(source="Script.md", text="The script reads args[1] first.", place="line 1", number=2),
]


def extract(draft):
    return extract_citations(QUESTION, draft, EXCERPTS, EXCERPTS)


@pytest.mark.parametrize(
    "form", ["[{}]", "[^{}]", "【{}】", "［{}］", "[Source {}]", "(excerpt {})", "【{}†L1】", "[[{}]]"]
)
@pytest.mark.parametrize("separator", ["", " "])
def test_each_marker_spelling_is_resolved_or_flagged(form, separator):
    valid, invented = (f"Soon{separator}{form.format(number)}." for number in (2, 7))
    assert [(citation.source, citation.problem) for citation in extract(valid)] == [("Script.md", "")]
    assert [citation.problem for citation in extract(invented)] == ["There is no excerpt [7]."]
    assert strip_citation_markers(valid) == "Soon."


@pytest.mark.parametrize("marker", ["[1-2]", "[1–2]", "[1, 2]", "[1][2]", "[Source 1; Source 2]", "【1，2】"])
def test_ranges_and_lists_cite_each_number(marker):
    assert [citation.number for citation in extract(f"Soon {marker}.")] == [1, 2]


def test_each_number_of_an_invented_range_is_flagged():
    assert [citation.source for citation in extract("Soon [7-9].") if citation.problem] == ["[7]", "[8]", "[9]"]


@pytest.mark.parametrize(
    "code",
    [
        "`sys.argv[0]`",
        "sys.argv[9]",
        "args[1]",
        "`x = [7]`",
        '`print("hello world")`',
        '\n```py\nopen("notes.md")[7]  # [[Link]] https://example.com\n```\n',
        '\n- step\n  ~~~\n  a = [8]\n  b = "text"\n  ~~~\n',
    ],
)
def test_code_is_neither_a_citation_nor_a_quotation(code):
    draft = f"Use {code} as shown [2]."
    assert [(citation.number, citation.problem) for citation in extract(draft)] == [(2, "")]
    assert strip_citation_markers(draft, EXCERPTS[1].text) == f"Use {code} as shown."


@pytest.mark.parametrize(
    ("draft", "sources"), [("Paris is lovely in spring.", []), ("It is due on 14 March.", ["Boiler.md"])]
)
def test_uncited_draft_is_attributed_only_to_an_excerpt_that_supports_it(draft, sources):
    assert [citation.source for citation in extract(draft)] == sources


def test_citation_names_the_line_of_the_answer():
    assert extract("On 14 March [1].")[0].place == "Care, line 11"


@pytest.mark.parametrize(
    "draft",
    [
        "NOT FOUND",
        "**Not found.**",
        "NOT FOUND. The excerpts are about the boiler [1].",
        "Not found in the notes.",
        "NOT FOUND: no excerpt names a date.",
        "It is not recorded. NOT FOUND",
        "The excerpts are about the boiler [1]. NOT FOUND.",
        "The notes do not mention it.",
        "The notes do not mention it [1].",
        "The provided excerpts don't explicitly say when it is due. They describe the boiler [1].",
        "The date is not specified in the given context.",
        "There is no information about that.",
        "I'm sorry, but I couldn't find the date. However, I can search again.",
        "I don't know.",
        "I cannot determine that.",
        "None of the excerpts gives a date.",
        "Nicht gefunden.",
        "Dazu gibt es keine Angaben.",
        "Les notes ne le mentionnent pas.",
        "No encontrado.",
        "未找到。",
    ],
)
def test_abstention_is_detected_in_any_wording(draft):
    assert is_abstention(draft) and extract(draft) == ()


@pytest.mark.parametrize(
    "draft",
    [
        "Not found in the loft: the tent is in the shed [1].",
        "The tent was not found in the loft.",
        "The notes do not give a day, but it is due in March [1].",
        "It is due on 14 March [1]. The notes do not say who comes.",
        "It is due on 14 March [1], and the time is not specified.",
        "If a title is not specified, it is untitled.",
        "No, the meeting was not recorded.",
        "The password is not recorded in git [1].",
        "The server answers 404 Not Found [2].",
        "Notes do not contain front matter by default.",
    ],
)
def test_negative_answer_is_not_an_abstention(draft):
    assert not is_abstention(draft)
