"""Brief models, as worker and as supervisor."""

import pytest

import jb
from jb.records import Message, Reply
from tests.fake_model import FakeModel

QUESTION = "When is the blue kiln fired?"
NOTES = {"Shed.md": "It is cold. The kiln is fired on 14 March. Ours is blue. It is hot."}


def create_rejecting_supervisor():
    return FakeModel("No", brief=True)


def test_revision_without_pointer_narrows_to_best_sentence_then_adds_one(create_vault):
    worker = FakeModel("Soon.", brief=True)
    run = jb.ask(QUESTION, create_vault(NOTES), worker, create_rejecting_supervisor(), jb.Budget(revisions=5))
    evidence = [
        [m.content[: m.evidence].strip() for m in request.messages if m.evidence] for request in worker.requests
    ]
    assert evidence[1:] == [
        ["Shed: The kiln is fired on 14 March."],
        ["Shed: The kiln is fired on 14 March.", "Shed: Ours is blue."],
    ]
    assert run.rounds[-1].decision.reason == "There is nothing new to work from."


@pytest.mark.parametrize("supervisor", [create_rejecting_supervisor, lambda: "rules"])
def test_identical_request_is_not_repeated(create_vault, supervisor):
    worker = FakeModel("In spring.", brief=True)
    run = jb.ask(QUESTION, create_vault({"Shed.md": "The kiln is cold."}), worker, supervisor())
    assert (run.status, len(worker.requests)) == ("unverified", 1)


@pytest.mark.parametrize("notes", [NOTES, {"Shed.md": NOTES["Shed.md"] + " Ask [[Ada]].", "Ada.md": "She has a kiln."}])
def test_self_review_extends_the_draft_prompt(create_vault, notes):
    model = FakeModel("On 14 March.", "Yes", brief=True)
    assert jb.ask(QUESTION, create_vault(notes), model, model).status == "accepted"
    draft, review = model.requests
    assert review.messages[:2] == draft.messages and review.messages[2].content == "On 14 March."
    assert review.max_tokens == 1 and draft.messages[1].content.count("\n\n") == len(notes)


def test_follow_up_prompt_is_identical_for_both_roles(create_vault):
    root, model = create_vault(NOTES), FakeModel("Ada does.", "Yes", brief=True)
    first = jb.ask(QUESTION, root, FakeModel("On 14 March.", brief=True), None)
    jb.ask("And who does it?", root, model, model, after=first)
    draft, review = model.requests
    assert review.messages[:2] == draft.messages and QUESTION in draft.messages[1].content


@pytest.mark.parametrize(
    ("reply_text", "threshold", "verdict"),
    [("Yes", None, "accept"), (" no", None, "more_work"), ("Yes", 0.9, "more_work"), ("The", None, "failed")],
)
def test_only_a_yes_accepts(create_vault, reply_text, threshold, verdict):
    reply = Reply(
        message=Message(role="assistant", content=reply_text), logprobs=((reply_text, {"Yes": -0.5, "No": -1.5}),)
    )
    supervisor = FakeModel(reply, brief=True, threshold=threshold)
    review = (
        jb.ask(QUESTION, create_vault(NOTES), FakeModel("Soon [1]."), supervisor, jb.Budget(revisions=0))
        .rounds[0]
        .review
    )
    assert (review.verdict, review.score) == (verdict, None if verdict == "failed" else pytest.approx(0.73, abs=0.01))


def test_rules_match_dates_across_formats(create_vault):
    root = create_vault({"Kiln.md": "The blue kiln is fired on 14 March 2027."})
    assert jb.ask(QUESTION, root, FakeModel("2027-03-14 [1]"), "rules").status == "accepted"


def test_revision_without_pointer_keeps_linked_passages(create_vault):
    notes = {
        "Kiln.md": "The blue kiln is fired by [[Ada]]. It is hot.",
        "Ada.md": "Ada fires a kiln on Mondays. She is tall.",
        "Glazes.md": "Celadon is green. It takes a day.",
    }
    worker = FakeModel("Soon.", brief=True)
    jb.ask("When is the blue kiln fired for celadon?", create_vault(notes), worker, create_rejecting_supervisor())
    first, second = worker.requests
    assert "It is hot." in first.messages[1].content and "She is tall." in first.messages[1].content
    assert second.messages[:2] == first.messages
    assert second.messages[-1].content.startswith("Glazes: Celadon is green.\n\nQuestion")


def test_rules_send_the_passage_only_after_the_sentence(create_vault):
    root = create_vault({"Shed.md": "It is cold. The blue kiln is fired on 14 March."})
    brief, large = FakeModel("In spring.", brief=True), FakeModel("In spring [1].")
    for worker in brief, large:
        jb.ask(QUESTION, root, worker, "rules")
    assert ["It is cold." in request.messages[-1].content for request in brief.requests] == [False, True]
    assert "Look at [1]: 'The blue kiln is fired on 14 March.'" in large.sent and len(large.requests) == 2
