import json

import pytest

import jb
from jb.records import Review
from tests.fake_model import FakeModel

QUESTION = "When is the kiln fired?"
TWO_HOPS = "When was the woman who mended the old gate born?"
NOTES = {
    "Kiln.md": "The kiln is blue. If the weather holds the old kiln is fired on 14 March by Ada and Bo. It is hot."
}


def create_reader(logits):
    """Return a fake reader that predicts each key of `logits` wherever it occurs."""

    def predict_spans(request):
        text = request.messages[1].content
        return json.dumps([[[text.find(s), text.find(s) + len(s), logit] for s, logit in logits.items() if s in text]])

    return FakeModel(predict_spans, name="reader", info={"chat": False})


def test_confident_reader_points_to_the_sentence_then_the_span(create_vault):
    worker, model = FakeModel("In spring.", "On 14 March.", brief=True), create_reader({"14 March": 20})
    run = jb.ask(QUESTION, create_vault(NOTES), worker, model)
    first, second = (request.messages[-1].content for request in worker.requests)
    assert first.startswith("Kiln: If the weather holds the old kiln is fired on 14 March by Ada and Bo.\n\nQuestion")
    assert second == f'{first}\nLook at the words "14 March".'
    assert (run.status, run.answer, len(model.requests)) == ("accepted", "On 14 March.", 1)


def test_passage_replaces_a_sentence_that_fails_twice(create_vault):
    worker = FakeModel("In spring.", "In spring.", "On 14 March.", brief=True)
    run = jb.ask(QUESTION, create_vault(NOTES), worker, create_reader({"14 March": 20}))
    assert ["It is hot." in request.messages[-1].content for request in worker.requests] == [False, False, True]
    assert (run.status, run.answer) == ("accepted", "On 14 March.")


@pytest.mark.parametrize(
    ("draft", "logit", "revisions"), [("In spring.", 9, 1), ("When Ada is there.", 9, 0), ("When Ada is there.", 20, 1)]
)
def test_only_a_confident_reader_overrules_a_lower_ranked_span(create_vault, draft, logit, revisions):
    run = jb.ask(QUESTION, create_vault(NOTES), FakeModel(draft), create_reader({"14 March": logit, "Ada": 6.5}))
    assert (run.status, run.revisions) == ("unverified", revisions)
    assert ("likelier answer in Kiln.md" in run.finished.reason) == (not revisions)


@pytest.mark.parametrize(
    ("draft", "status"),
    [("Ada Frost.", "accepted"), ("Ada J. Frost", "accepted"), ("Bo Frost.", "unverified"), ("Ada.", "unverified")],
)
def test_middle_name_is_optional(create_vault, draft, status):
    root = create_vault({"Kiln.md": "The kiln is fired by Ada Jane Frost, not by Bo."})
    assert jb.ask("Who fired the kiln?", root, FakeModel(draft), create_reader({"Ada Jane Frost": 20})).status == status


def test_an_unsure_reader_changes_nothing(create_vault):
    alone, supervised = (FakeModel("In spring.", brief=True) for _ in range(2))
    jb.ask(QUESTION, create_vault(NOTES), alone, None)
    assert jb.ask(QUESTION, create_vault(NOTES), supervised, create_reader({"14 March": 3})).status == "unverified"
    assert alone.requests == supervised.requests


@pytest.mark.parametrize(
    "draft", ["On 15 March.", "Not on 14 March.", "On 14 March 1999.", "14 March, says the Bishop of Rome's cook."]
)
def test_a_draft_must_agree_and_add_nothing(create_vault, draft):
    run = jb.ask(QUESTION, create_vault(NOTES), FakeModel(draft), create_reader({"14 March": 20}))
    assert (run.status, run.revisions) == ("unverified", 1)


@pytest.mark.parametrize(
    ("draft", "status"), [("2027-03-04", "accepted"), ("March 4th, 2027", "accepted"), ("2027-04-03", "unverified")]
)
def test_dates_match_across_formats(create_vault, draft, status):
    root = create_vault({"Kiln.md": "The kiln is fired on 4 March 2027."})
    assert jb.ask(QUESTION, root, FakeModel(draft), create_reader({"4 March 2027": 20})).status == status


def test_a_large_worker_keeps_all_the_evidence(create_vault):
    worker = FakeModel("On 14 March [1].")
    assert jb.ask(QUESTION, create_vault(NOTES), worker, create_reader({"14 March": 20})).status == "accepted"
    assert "It is hot." in worker.sent and worker.requests[0].max_tokens > 1000


@pytest.mark.parametrize("logit", [17, 20.5, 23])
@pytest.mark.parametrize("suffix", ["", " It was Monday."])
def test_a_later_note_corrects_an_earlier_one(create_vault, logit, suffix):
    root = create_vault(
        {
            "2026-01-01 Kiln.md": "The kiln is fired on Monday.",
            "2026-05-01.md": "From now on, as agreed with all, the kiln is fired on Friday." + suffix,
        }
    )
    model = create_reader({"Monday": 20, "Friday": logit + 7 * bool(suffix)})
    old, new = (jb.ask(QUESTION, root, FakeModel(day), model) for day in ("Monday", "Friday"))
    assert (old.status, old.revisions, new.revisions) == ("unverified", 1, 0)
    assert new.status == "accepted"


@pytest.mark.parametrize(
    "question",
    [
        "Is the kiln blue?",
        "Summarise what is known of the kiln.",
        "Wann wird der kiln gebrannt?",
        "kiln 什么时候烧窑呢",
        "Which is older, the kiln or Ada?",
    ],
)
def test_out_of_scope_question_is_skipped(create_vault, question):
    model = create_reader({"14 March": 20})
    run = jb.ask(question, create_vault(NOTES), FakeModel("14 March.", brief=True), model)
    assert (run.status, run.revisions, model.requests) == ("unreviewed", 0, []) and "cannot check" in run.reason


def test_a_correction_is_read_however_low_it_ranks(create_vault):
    notes = {f"2026-01-0{n} Kiln.md": "The kiln is fired on Monday." for n in range(1, 5)}
    root = create_vault(notes | {"2026-05-01.md": "From now on, as agreed with all, the kiln is fired on Friday."})
    assert (
        jb.ask(QUESTION, root, FakeModel("Monday"), create_reader({"Monday": 20, "Friday": 22})).status == "unverified"
    )


@pytest.mark.parametrize("row", ["| Kiln | 14 March |", "|[[Shed\\|Kiln]]|14 March|", "| Kiln | 14 March | |"])
def test_a_table_row_is_read_as_a_sentence_and_comes_with_its_header(create_vault, row):
    worker, model = FakeModel("14 March.", brief=True), create_reader({"2 May": 25, "14 March": 20})
    root = create_vault({"a.md": f"Fire at dawn.\n\n| Thing | Fired |\n|:--|--:|\n| Oven | 2 May |\n{row}\n"})
    assert jb.ask(QUESTION, root, worker, model).status == "accepted"
    assert [request.messages[1].content for request in model.requests] == ["For the Thing Kiln, the Fired is 14 March."]
    assert "a: | Thing | Fired |\n" in worker.sent and "Oven" not in worker.sent


def test_nothing_is_confirmed_from_a_row_that_the_question_does_not_name(create_vault):
    root = create_vault({"Kiln.md": "| Thing | Fired |\n|---|---|\n| Oven | 2 May |\n"})
    assert jb.ask(QUESTION, root, FakeModel("2 May."), create_reader({"2 May": 25})).status == "unverified"


@pytest.mark.parametrize(
    ("line", "expected_value"),
    [
        ("fired: 14 March", "14 March"),
        ("Fired:   '14 March' ", "14 March"),
        ('fired:\n  - "[[2 May]]"\n  - "[[14 March]]"', "2 May, 14 March"),
        ("fired: [2 May, 14 March] # or so", "2 May, 14 March"),
        ("fired: >\n  14 March", "14 March"),
        ("fired:\n- -2 days\n- 14 March", "-2 days, 14 March"),
    ],
)
def test_a_property_that_is_asked_about_is_read_as_a_sentence(create_vault, line, expected_value):
    worker, model = FakeModel("14 March.", brief=True), create_reader({"14 March.": 20})
    root = create_vault({"Kiln.md": f"---\ncolour: blue é😀\n{line}\nwhen_fired: []\n---\nIt is hot."})
    assert jb.ask(QUESTION, root, worker, model).status == "accepted"
    assert [request.messages[1].content for request in model.requests[1:]] == [
        f"The {line[:5]} of Kiln is {expected_value}."
    ]
    assert f"Kiln: {line[:6]}" in worker.sent and "blue" not in worker.sent


def test_a_later_note_is_no_correction_just_for_being_linked(create_vault):
    table = "| Thing | Fired |\n|---|---|\n| Kiln | 14 March |\n\nSee [[Gate]]."
    root = create_vault(
        {"2026-01-01 Kiln.md": table, "Gate.md": "---\ndate: 2026-05-01\n---\nBy the kiln. Hung on 2 May."}
    )
    assert (
        jb.ask(QUESTION, root, FakeModel("14 March."), create_reader({"2 May": 25, "14 March": 20})).status
        == "accepted"
    )


def test_property_of_an_unnamed_note_is_not_verbalized(create_vault):
    model = create_reader({"2 May.": 25})
    run = jb.ask(
        QUESTION, create_vault({"Oven.md": "---\nfired: 2 May\n---\nBy the kiln."}), FakeModel("2 May."), model
    )
    assert (run.status, len(model.requests)) == ("unverified", 1)


@pytest.mark.parametrize(
    ("texts", "expected_question"),
    [
        (("[[Ada]] mended the old gate.", "She was born in 1970."), "When was the woman born?"),
        (("Someone mended the old gate.", "She was born in 1970."), TWO_HOPS),
        (("A woman born in 1970 mended the old gate with [[Ada]].", "She has a gate."), TWO_HOPS),
    ],
)
def test_only_a_question_split_over_linked_notes_is_read_for_its_main_clause(create_vault, texts, expected_question):
    model = create_reader({"1970": 20})
    run = jb.ask(
        TWO_HOPS, create_vault(dict(zip(("Gate.md", "Ada.md"), texts, strict=True))), FakeModel("1970."), model
    )
    assert {request.messages[0].content for request in model.requests} == {expected_question} and run.answer == "1970."


def test_unlinked_note_is_penalized_in_a_two_hop_question(create_vault):
    texts = {"Ada.md": "This woman mended the old gate.", "Bo.md": "Born 1980. A woman.", "Diary.md": "Ada: born 1970."}
    run = jb.ask(TWO_HOPS, create_vault(texts), FakeModel("Long ago."), create_reader({"1980": 22, "1970": 20}))
    assert run.get_events(Review)[0].pointers[0].words == "1970"


@pytest.mark.parametrize("question", ["What are my open tasks?", "List my open tasks on the roof"])
def test_listing_reaches_a_brief_worker_and_is_not_reviewed(create_vault, question):
    root = create_vault({"Roof.md": "- [ ] Fix the roof\n", "Shed.md": "- [ ] Tar the roof\n"})
    worker = FakeModel("Fix the roof.", brief=True)
    assert jb.ask(question, root, worker, create_reader({"Fix the roof": 25})).status == "unreviewed"
    assert "Fix the roof" in worker.sent and "Tar the roof" in worker.sent
