import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import jb
from jb.errors import JbError
from tests.fake_model import ACCEPT, FakeModel

FORMAT_1_STUDY = Path(__file__).parents[1] / "stored" / "format1"


def read_directory(directory):
    return "".join(file.read_text() for file in directory.iterdir())


def test_only_ids_and_numbers_are_published(create_vault, start_mock_server, write_user_config, monkeypatch, tmp_path):
    worker, supervisor = start_mock_server("SECRET answer."), start_mock_server(ACCEPT)
    monkeypatch.setenv("SECRET_VARIABLE", "SECRET-key")
    write_user_config(
        f'[models.SECRET_alias]\nmodel = "{supervisor.model}"\nkey_env = "SECRET_VARIABLE"\n'
        'machine = "SECRET host"\nprompt = "SECRET prompt"\n'
    )
    questions = tmp_path / "SECRET-questions.csv"
    questions.write_text("id,question,answer,kind\nNA,SECRET one?,SECRET,SECRET kind\n-1,SECRET two?,other,\n")
    vault = create_vault({"SECRET note.md": "SECRET one and two."})

    def review_secret_topic(checkpoint):
        raise ValueError("SECRET error")

    supervisors = ["SECRET_alias", review_secret_topic]
    study = jb.run_study(questions, vault, worker.model, supervisors, thresholds=[0.5], progress=False)
    published = jb.load_study(study.publish(tmp_path / "published"))
    jb.views.report(published)
    ports = [server.root.partition("//")[2] for server in (worker, supervisor)]
    private_text = "|".join(map(re.escape, ["SECRET", "secret_topic", str(tmp_path), *ports]))
    assert not re.search(private_text, read_directory(published.path))
    assert not any(
        digest in read_directory(published.path) for digest in study.plan.definition.values() if len(digest) > 8
    )
    assert set(published.rows["question_id"]) == {"NA", "-1"}
    assert list(published.summary["arm"][5:-1]) == [
        "supervisor_1@0.5",
        "random_supervisor_1",
        "supervisor_1_alone",
        "supervisor_2",
        "random_supervisor_2",
    ]
    pd.testing.assert_frame_equal(study.summary.select_dtypes("number"), published.summary.select_dtypes("number"))
    assert len(published.endpoints) == 3


def test_the_reason_for_a_pause_is_not_published_and_quotes_no_request(create_vault, tmp_path):
    judge = FakeModel(jb.errors.ModelError("Invalid request: SECRET note"), name="judge")
    questions = [{"question": "Where is the key?", "answer": "shed"}]
    study = jb.run_study(
        questions, create_vault({"a.md": "The key is in the shed."}), FakeModel("long " * 30), [], arms=[], judge=judge
    )
    assert "The judge failed" in study.verdict and "SECRET" not in jb.views.report(study).read_text()
    assert jb.load_study(study.publish(tmp_path / "published")).plan.paused == ""


def test_built_in_names_stay_and_publishing_is_idempotent(tmp_path):
    study = jb.load_study(FORMAT_1_STUDY)
    published = jb.load_study(study.publish(tmp_path / "first"))
    assert published.verdict == study.verdict and published.plan.models["worker"].name == "starter"
    assert published.plan.models["reader"].identity == study.plan.models["reader"].identity
    assert jb.load_study(published.publish(tmp_path / "second")).plan == published.plan
    assert study.publish(tmp_path / "first") == published.path


def test_a_field_that_is_not_allow_listed_is_omitted(tmp_path):
    directory = shutil.copytree(FORMAT_1_STUDY, tmp_path / "study")
    rows = [json.loads(line) | {"comment": "SECRET"} for line in (directory / "rows.jsonl").read_text().splitlines()]
    (directory / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    study = jb.load_study(directory)
    assert "SECRET" not in read_directory(study.publish(tmp_path / "published"))
    with pytest.raises(JbError, match="own files"):
        study.publish(directory)
