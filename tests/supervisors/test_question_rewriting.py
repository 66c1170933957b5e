import pytest

from jb.supervisors.extractive.question_rewriting import extract_main_clause


@pytest.mark.parametrize(
    ("question", "clause"),
    [
        ("When was the woman who mended the gate born?", "When was the woman born?"),
        ("  in what YEAR was the shed in which Ada keeps bees painted ", "in what YEAR was the shed painted?"),
        ("What did the man who borrowed the Blue Ladder do for a living?", "What did the man do for a living?"),
        ("When does the firm, which fixed our roof, close?", "When does the firm close?"),
        ("Who wrote the book recommended by Aunt Hilary?", "Who wrote the book?"),
        ("Ada bought her kiln from a firm that is in which town?", "is in which town?"),
        ("Ada fires pots on Mondays. Where is her kiln?", "Where is her kiln?"),
    ],
)
def test_relative_clauses_are_removed(question, clause):
    assert extract_main_clause(question) == clause


@pytest.mark.parametrize(
    "question",
    ["When is the kiln fired?", "What is that blue glaze made of?", "Who has the key that fits?", "Name a glaze.", ""],
)
def test_question_with_few_removable_keywords_is_unchanged(question):
    assert extract_main_clause(question) == question
