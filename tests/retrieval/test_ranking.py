from datetime import date

from jb.retrieval.passages import get_passages
from jb.retrieval.ranking import Candidate, drop_unrelated, fuse_scores, promote_second_hop
from jb.retrieval.windows import split_windows
from jb.vault.note import Note


def create_passage(title, text="Text."):
    return get_passages(Note(f"{title}.md", text, (), (), (), date(2026, 1, 1)))[0]


def get_titles(candidates):
    return [candidate.passage.note.title for candidate in candidates]


def test_keywords_decide_only_when_they_cover_the_query():
    def rank(coverage):
        literal = Candidate(create_passage("literal"), 1.0, coverage, [0.3])
        return get_titles(fuse_scores([literal, Candidate(create_passage("paraphrase"), 0.0, 0.0, [0.1, 0.5])], set()))

    assert rank(1.0) == ["literal", "paraphrase"]
    assert rank(0.25) == ["paraphrase", "literal"]


def test_a_neighbour_is_kept_only_if_a_model_finds_it_related():
    candidates = [
        Candidate(create_passage("keyword"), 1.0, 1.0, [0.0]),
        Candidate(create_passage("similar"), 0.0, 0.0, [0.5]),
        Candidate(create_passage("reranked"), 0.0, 0.0, [0.1], logit_margin=3.0),
        Candidate(create_passage("unrelated"), 0.0, 0.0, [0.1], logit_margin=0.5),
    ]
    assert get_titles(drop_unrelated(candidates)) == ["keyword", "similar", "reranked"]


def test_a_note_that_the_best_hit_names_follows_the_second_result():
    titles = ["Film", "B", "C", "D", "E", "Actor"]
    candidates = [Candidate(create_passage(title, title), 0.5, 0.8, []) for title in titles]

    def find_named_notes(text):
        return {candidates[-1].passage.note} if text == "Film" else set()

    assert get_titles(promote_second_hop(candidates, set(), find_named_notes)) == ["Film", "B", "Actor", "C", "D", "E"]


def test_each_window_has_the_context_and_the_table_header_without_markup():
    rows = "".join(f"| [part {n}](https://example.com/a/b)    | **{n}** |\n" for n in range(25))
    rows = rows.replace("part", "a spare part")
    windows = split_windows(create_passage("Stock", f"| Part | Shelf |\n|------|------|\n{rows}"))
    assert len(windows) == 2
    assert all(window.startswith("Stock\n| Part | Shelf |") for window in windows)
    assert windows[1].endswith("| a spare part 24 | 24 |")
