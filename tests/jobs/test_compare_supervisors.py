import math
import time
import tomllib

import pytest

import jb
from jb.config import Settings, load_config
from jb.errors import JbError
from jb.records import Message, Reply
from jb.study.datasets.review_cases import load_review_cases
from tests.fake_model import ACCEPT, FakeModel


def test_the_built_in_scenarios_beside_always_accept():
    evaluation = jb.compare_supervisors(["rules", FakeModel("I cannot say", name="mute")], progress=False)
    summary = evaluation.summary.set_index("supervisor")
    assert evaluation.grid.shape == (10, 3) and evaluation.grid.loc["invented citation", "rules"] == 1
    assert summary.loc["always accept", ["false_accepts", "false_alarms"]].tolist() == [1, 0]
    assert summary.loc["mute", "false_accepts"] == 0 and summary.loc["mute", "unreadable"] > 0.8


def test_a_threshold_is_fitted_on_one_half_and_reported_on_the_other(create_vault):
    def accept_with_score(request):
        probability = 0.9 if "good" in request.messages[1].content else 0.7
        top_logprobs = {"ACCEPT": math.log(probability), "MORE": math.log(1 - probability)}
        return Reply(
            message=Message(role="assistant", content=ACCEPT), logprobs=(('{"verdict":"', {}), ("ACCEPT", top_logprobs))
        )

    scenarios = "".join(
        f"- {{question: Why, excerpts: [note {n}], draft: {draft}, expected: {expected}}}\n"
        for n in range(20)
        for draft, expected in [("good", "ACCEPT"), ("no", "MORE WORK")]
    )
    evaluation = jb.compare_supervisors(
        [FakeModel(accept_with_score, name="j")], create_vault({"own.yaml": scenarios}) / "own.yaml", progress=False
    )
    row = evaluation.summary.iloc[1]
    assert row[["false_accepts", "auroc", "held_out_false_accepts", "held_out_false_alarms"]].tolist() == [1, 1, 0, 0]
    assert 0.7 < Settings(**tomllib.loads(evaluation.toml)).models["j"].threshold <= 0.9


@pytest.mark.parametrize(
    ("text", "cause"), [("- question: Why", "excerpts"), ("a: [", "not valid YAML"), ("", "no case")]
)
def test_bad_scenarios(create_vault, text, cause):
    with pytest.raises(JbError, match=cause):
        load_review_cases(create_vault({"own.yaml": text}) / "own.yaml", None, 0, load_config())


def test_a_studys_checkpoints_obey_todays_exclusions(create_vault):
    root = create_vault({"Diary/a.md": "The parcel came from Timbuktu.", "b.md": "Stamps are in the drawer."})
    questions = [
        {"question": "Whence the parcel?", "answer": "Timbuktu"},
        {"question": "Where are stamps?", "answer": "drawer"},
    ]
    study_directory = jb.run_study(questions, root, FakeModel("The drawer."), [], arms=[], progress=False).path
    assert [case.should_accept for case in load_review_cases(study_directory, None, 0, load_config())] == [False, True]
    assert "Timbuktu" not in str(load_review_cases(study_directory, None, 0, load_config(), ["Diary"]))
    included_rows = jb.compare_supervisors("rules", study_directory, include=["b.md"], progress=False).rows
    assert set(included_rows["question"]) == {"Where are stamps?"}


def test_the_public_files(shared_data):
    assert {
        case.scenario for case in load_review_cases(shared_data / "wice" / "oracle_dev.jsonl", 60, 0, load_config())
    } >= {
        "supported",
        "partially_supported",
    }
    assert {
        case.should_accept
        for case in load_review_cases(shared_data / "squad2" / "dev-v2.0-half.json", 60, 0, load_config())
    } == {
        True,
        False,
    }


def test_functions_and_objects_are_compared_under_their_names():
    def rejects_all(checkpoint):
        return jb.Review(verdict="more_work", score=0.1)

    class Lenient:
        name = "lenient"

        def review(self, checkpoint, client):
            return jb.Review(verdict="accept")

    evaluation = jb.compare_supervisors([rejects_all, Lenient()], progress=False)
    summary = evaluation.summary.set_index("supervisor")
    assert summary.loc["rejects_all", ["false_accepts", "false_alarms"]].tolist() == [0, 1]
    assert summary.loc["lenient", "false_accepts"] > 0.5 and summary.loc["lenient", "seconds"] > 0
    assert evaluation.toml == ""


def test_reviewing_a_study_does_not_cache_the_notes_that_it_excluded(create_vault):
    root = create_vault({"Diary.md": "SECRET entry.", "b.md": "Stamps are in the drawer."})
    time.sleep(0.1)  # a note is not cached within the timestamp resolution of its last change
    questions = [{"question": "Where are stamps?", "answer": "drawer"}]
    study = jb.run_study(questions, root, FakeModel("The drawer."), [], arms=[], exclude=["Diary"], progress=False)
    assert len(jb.compare_supervisors("rules", study.path, progress=False).rows) == 2
    cached_bytes = b"".join(file.read_bytes() for file in load_config().cache_directory.rglob("*") if file.is_file())
    assert b"Stamps" in cached_bytes and b"SECRET" not in cached_bytes
