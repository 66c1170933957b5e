import json
from datetime import date

import openpyxl
import pandas as pd
import pytest

import jb
from jb.config import load_config
from jb.errors import JbError
from jb.study.datasets.loaders import load_question_set
from jb.study.datasets.sampling import sample_questions
from tests.fake_model import FakeModel

EXPECTED = [("When, then?", ("2027-03-14", "spring"), False), ("Who?", (), True)]


def load_questions(source):
    return [
        (question.question, question.answers, question.unanswerable)
        for question in load_question_set(source, load_config()).questions
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.csv", 'question,answers,unanswerable\n"When, then?",2027-03-14|spring,\nWho?,,true\n'),
        (
            "q.CSV",
            "\ufeffsep=;\r\nMy questions;;\r\n;;\r\n Question ;ANSWER;Unanswerable;\r\n"
            "When, then?;2027-03-14 | spring;FALSE;\r\n;;\r\nWho?;;Yes",
        ),
        ("q.tsv", "Answer\tQuestion\tAnswer\tunanswerable\n14-Mar-27\tWhen, then?\tspring\n\tWho?\t\t1"),
        (
            "q.csv",
            ",question,answers,unanswerable\n0,\"When, then?\",\"['2027-03-14', 'spring']\",False\n1,Who?,[],True\n",
        ),
        (
            "q.jsonl",
            '{"Question": "When, then?", "answers": ["2027-03-14", "spring"]}\r\n\r\n'
            '{"question": "Who?", "unanswerable": true}',
        ),
    ],
)
def test_files_as_people_save_them(create_vault, name, text):
    assert load_questions(create_vault({name: text}) / name) == EXPECTED


def test_excel_and_data_frames(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet()
    for row in [
        ["Title"],
        [],
        ["Question", "Answer", "Answer", "Unanswerable"],
        ["When, then?", date(2027, 3, 14), "spring"],
        ["Who?", None, None, True],
        ["How much?", 0.15, 12.0],
    ]:
        sheet.append(row)
    sheet["B6"].number_format = "0%"
    workbook.save(tmp_path / "q.xlsx")
    assert load_questions(tmp_path / "q.xlsx") == [*EXPECTED, ("How much?", ("15%", "12"), False)]
    assert (
        load_questions(
            pd.DataFrame(
                [
                    {"question": "When, then?", "answers": ["2027-03-14", "spring"]},
                    {"question": "Who?", "unanswerable": True},
                ]
            )
        )
        == EXPECTED
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "no header row"),
        ("question,answer\nWhen, then?,May", "row 2 has more cells"),
        ("question,answer\nWho?,", "row 2 needs either"),
        ('question,answer\nWho?,"Ann\nWhen?,May\n', "never closed"),
        ("id,question,answer\n1,Who?,Ann\n1,When?,May", "repeats the id"),
        ("question,answer,unanswerable\nWho?,Ann,maybe", "Write true or false"),
        ("question,answer\nWhen?,3/4/2027", "day or month first"),
        ("question,answer\n", "no questions"),
        (b"question,answer\nWho?,Ren\xe9", "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_cause(create_vault, text, cause):
    with pytest.raises(JbError, match=cause):
        load_questions(create_vault({"q.csv": text}) / "q.csv")


def build_squad_article(title, count):
    answerable = [{"id": f"{title}{n}", "question": "Who rang?", "answers": [{"text": "Ann"}]} for n in range(count)]
    unanswerable = {"id": f"{title}-no", "question": "Who sang?", "answers": [], "is_impossible": True}
    return {"title": title, "paragraphs": [{"context": f"Ann rang in {title}.", "qas": [*answerable, unanswerable]}]}


def test_squad_from_a_url_is_sampled_across_articles_with_unanswerable_ones_apart(start_mock_server):
    server = start_mock_server(
        routes={"/dev.json": {"data": [build_squad_article("../Big_one", 30), build_squad_article("Small", 2)]}}
    )
    study = jb.run_study(
        f"{server.root}/dev.json",
        worker=FakeModel("Ann."),
        supervisors=[],
        arms=[],
        n=4,
        unanswerable=1,
        progress=False,
    )
    assert sum(name.startswith("Small") for name in study.rows.query("not apart")["question_id"]) == 2
    assert study.summary.loc[0, ["questions", "right", "abstention_apart", "evidence_recall"]].tolist() == [4, 1, 1, 1]


def test_official_hotpotqa(create_vault):
    item = {
        "_id": "a",
        "question": "Who?",
        "answer": "Ann",
        "type": "bridge",
        "supporting_facts": [["AC/DC", 0]],
        "context": [["AC/DC", ["One.", " Two."]], ["ac dc", ["Other."]]],
    }
    question_set = load_question_set(create_vault({"dev.json": json.dumps([item])}) / "dev.json", load_config())
    notes = jb.Vault(question_set.vault).notes
    assert len(notes) == 2 and notes[question_set.questions[0].sources[0]].text == "One. Two."


def test_the_public_files(shared_data):
    assert (
        len(
            sample_questions(
                load_question_set(shared_data / "squad2" / "dev-v2.0-half.json", load_config()).questions, 200, 0
            )
        )
        == 200
    )
    assert all(
        len(question.sources) == 2
        for question in load_question_set(shared_data / "hotpotqa" / "dev500_questions.jsonl", load_config()).questions
    )
