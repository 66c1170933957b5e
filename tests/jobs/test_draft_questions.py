import json

import pytest

import jb
from jb.errors import JbError
from tests.fake_model import FakeModel


def test_drafted_questions_are_checked_and_marked(demo_vault, tmp_path):
    def draft_question(request):
        word = max(filter(str.isalpha, request.messages[1].content.split("\n", 1)[1].split()), key=len)
        return json.dumps({"question": f"What is number {len(request.messages[1].content)}?", "answer": word})

    invented = json.dumps({"question": "What is it?", "answer": "not in the note"})
    frame = jb.draft_questions(
        demo_vault, FakeModel(invented, "garbage", draft_question), 3, path=tmp_path / "drafted.csv"
    )
    assert len(frame) == 3 and "What is it?" not in set(frame["question"])
    assert jb.run_study(
        tmp_path / "drafted.csv", demo_vault, FakeModel("x"), [], arms=[], progress=False
    ).plan.model_labelled
    with pytest.raises(JbError, match="exists already"):
        jb.draft_questions(demo_vault, FakeModel(draft_question), path=tmp_path / "drafted.csv")


def test_only_included_notes_reach_the_model(create_vault):
    vault = create_vault({"Work/a.md": "The lathe is old. " * 20, "Diary.md": "SECRET is here. " * 20})
    model = FakeModel("{}")
    jb.draft_questions(vault, model, include=["Work"])
    assert "lathe" in model.sent and "SECRET" not in model.sent
