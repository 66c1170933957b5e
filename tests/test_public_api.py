"""Exercises each documented name, with positional arguments in their documented order."""

import json
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pandas as pd
import pytest

import jb
from jb.config import RESOURCE_DIRECTORY, Settings, load_config
from tests.fake_model import ACCEPT, FakeModel

QUESTION = "When is the boiler due?"
ANSWER = "On 14 March 2027 [1]."
NOTES = {
    "Home/Boiler.md": "The boiler is due on 14 March 2027. " + "It stands in the cellar behind the tins. " * 4,
    "Home/Roof.md": "Project Falcon renews the slates.",
    "Private/Diary.md": "The boiler is a secret.",
    "Inbox/Flue.md": "The flue needs a sweep.",
}
QUESTIONS = [
    {"id": "a", "question": QUESTION, "answers": "14 March 2027", "sources": "Boiler", "kind": "fact"},
    {"id": "b", "question": "Who sold the boiler?", "unanswerable": True},
]


@pytest.fixture
def vault(create_vault):
    return jb.Vault(create_vault(NOTES), ["Private"], ["Project Falcon"])


def test_submodules_are_attributes_after_a_plain_import():
    names = "jb.supervisors.Supervisor, jb.study.evouna.agreement, jb.records.Checkpoint, jb.benchmarks.harness"
    code = f"import jb; print(*(item.__name__ for item in ({names})))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "Supervisor",
        "agreement",
        "Checkpoint",
        "harness",
    ]


@pytest.mark.parametrize("package", ["jb", "jb.views", "jb.benchmarks"])
def test_every_export_resolves(package):
    namespace = {}
    exec(f"import {package}; from {package} import *", namespace)
    assert set(sys.modules[package].__all__) <= namespace.keys()


def test_ask_and_the_attributes_of_a_run(vault, start_mock_server, write_user_config):
    write_user_config(f"supervisor = '{start_mock_server(ACCEPT).model}'")
    worker = jb.ModelSettings(model=start_mock_server(ANSWER).model, max_tokens=50)
    budget = jb.Budget(ops_per_batch=3, batches=2, revisions=1, turns=4, tokens=9000, seconds=60, cost=1)
    events, chunks = [], []
    first = jb.ask(QUESTION, vault, worker, jb.CONFIGURED, budget, web=False, on_event=events.append)
    run = jb.ask(
        QUESTION, vault, worker, None, after=first, exclude=["Roof"], on_text=chunks.append, stop=threading.Event()
    )
    assert isinstance(run, jb.Run) and tuple(events) == first.events and "".join(chunks) == ANSWER
    assert (first.status, run.status, run.answer) == ("accepted", "unreviewed", ANSWER)
    assert run.reason == "There was no supervisor." and run.citations[0].source == "Home/Boiler.md"
    assert (len(first.checkpoints), len(first.rounds), len(first.calls)) == (1, 1, 2)
    assert (run.operations, run.batches, run.revisions, run.tokens, run.cost) == (1, 1, 0, 0, None) and run.seconds > 0
    assert set(jb.history()["id"]) == {first.id, run.id} and jb.load_run(run.id).answer == ANSWER
    with pytest.raises(jb.JbError):
        jb.load_run("missing")


def test_a_supervisor_object_can_call_a_model_through_the_gate(vault):
    model = FakeModel("yes")

    class Custom:
        name, screens, checks = "custom", False, True

        def review(self, checkpoint, gate):
            assert isinstance(checkpoint, jb.records.Checkpoint)
            request = jb.records.Request(messages=(jb.records.Message(role="user", content=checkpoint.draft),))
            reply = yield from gate.call("supervisor", model, request)
            return jb.records.Review(
                verdict="accept", feedback=gate.redact(f"{reply.message.content} password: a1b2c3")
            )

    run = jb.ask(QUESTION, vault, FakeModel(ANSWER), Custom())
    assert isinstance(Custom(), jb.supervisors.Supervisor)
    assert (run.status, run.reason) == ("accepted", "yes password: [PASSWORD]")


def test_tools_and_web(vault):
    dates = {"since": "2000-01-01", "until": "2999-01-01"}
    tools = jb.Tools(vault)
    assert "14 March" in tools.call("search_vault", {"query": "boiler", "folder": "Home", "tag": ""} | dates)
    assert "[TERM_" in tools.call("read_note", '{"name": "Roof", "page": 1}')
    assert "Home/Roof.md" in tools.call("list_folder", {"path": "Home", "tag": "", "page": 1} | dates)
    web = jb.Web(lambda query: [{"url": "https://a.example/", "title": "A", "content": query}], lambda url: "A page.")
    web_tools = jb.Tools(None, web)
    assert "oak" in web_tools.call("web_search", {"query": "oak"})
    assert "A page." in web_tools.call("fetch_page", {"url": "https://a.example/", "page": 1})
    assert jb.ask(QUESTION, False, FakeModel(ANSWER), None, web=web).citations[0].source == "https://a.example/"
    assert jb.Web.configured(approve=bool).approve is bool


def test_a_study_with_every_parameter_and_its_views(vault, tmp_path):
    (tmp_path / "ids.txt").write_text("a\nb")
    with ThreadPoolExecutor(1) as executor:
        study = jb.run_study(
            QUESTIONS,
            vault,
            FakeModel(ANSWER),
            [FakeModel(ACCEPT, name="small")],
            arms=None,
            exclude=["Roof"],
            n=2,
            ids=tmp_path / "ids.txt",
            unanswerable=0,
            seed=1,
            repeats=1,
            budgets=[{"revisions": 1}],
            thresholds=[],
            judge=FakeModel('{"correct": true}', name="judge"),
            web=False,
            today="2027-01-08",
            memo=True,
            max_cost=1,
            min_gain=0.05,
            max_overhead=2,
            margin=0.01,
            output_dir=tmp_path / "study",
            executor=executor,
            progress=False,
        )
    arms = "alone always_more closed_book rules self_review small random small_alone oracle".split()
    assert isinstance(study, jb.Study) and study.summary["arm"].tolist() == arms
    overhead = {f"{cause}_{unit}" for cause in ("jeeves", "caused") for unit in ("seconds", "tokens", "cost")}
    assert overhead | {"outages", "abstention_apart"} <= set(study.summary)
    assert study.against("small", "random").value == 0 and "small" in set(study.endpoints["model"])
    assert study.rows.query("arm == 'alone'")["correct"].tolist() == [True, False]
    assert len(jb.load_study(folder=study.publish(folder=tmp_path / "published")).rows) == 18
    assert jb.views.report(study) == study.path / "report.html"
    assert "small" in jb.views.study_view(study).html and jb.views.explorer(study).widget
    assert jb.views.figures(study) is None


def test_grade_and_grader_agreement(tmp_path):
    grade = jb.grade(QUESTION, "14 March 2027", ["14 March 2027"])
    assert (grade.exact, grade.f1, grade.correct) == (True, 1, True)
    item = {"question": "Who?", "golden_answer": "Ann", "improper": False}
    for system in ("fid", "gpt35", "chatgpt", "gpt4", "newbing"):
        item |= {f"answer_{system}": "Ann", f"judge_{system}": True}
    (tmp_path / "judged.json").write_text(json.dumps([item]))
    assert jb.study.evouna.agreement(tmp_path / "judged.json")["agreement"].tolist() == [1, 1]


def test_draft_questions(vault, tmp_path):
    model = FakeModel(json.dumps({"question": QUESTION, "answer": "14 March 2027"}))
    jb.draft_questions(vault, model, 1, path=tmp_path / "questions.csv", exclude=["Roof"], seed=1)
    assert pd.read_csv(tmp_path / "questions.csv")["question"].tolist() == [QUESTION]


def test_compare_supervisors_and_its_views():
    trial = jb.compare_supervisors(["rules"], "scenarios", 20, seed=1, exclude=[], progress=False, max_cost=1)
    assert set("supervisor scenario question draft score accepted should_accept".split()) <= set(trial.rows)
    assert set(trial.rows["supervisor"]) == {"always accept", "rules"}
    assert "always accept" in jb.views.trial_view(trial).html
    assert "image/png" in jb.views.calibration(trial)._repr_mimebundle_()


def test_compare_and_its_views(vault, tmp_path):
    answers = jb.compare(QUESTION, [FakeModel(ANSWER)], vault, quantization=[], max_cost=1, exclude=["Roof"])
    columns = "model answer error prompt_tokens completion_tokens cost seconds first_token_seconds provider"
    assert {*columns.split(), "quantization", "run"} <= set(answers)
    assert "14 March" in jb.views.side_by_side(answers).html and "14 March" in jb.views.table(answers).html
    assert "image/png" in jb.views.compare_plot(jb.compare_history(), "seconds")._repr_mimebundle_()
    assert ANSWER in jb.views.export(answers, tmp_path / "answers.csv").read_text()


def test_triage_and_filing_score(vault):
    model = FakeModel('{"note": 1, "folder": "Home"}')
    proposals = jb.triage(vault, [model], "Inbox", "7d", max_cost=1, exclude=["Roof"])
    assert set("note model folder tags links action reason problem agreement".split()) <= set(proposals)
    assert "Inbox/Flue.md" in jb.views.triage_view(proposals).html
    scores = jb.score_filing(vault, [model], 1, inbox="Inbox", max_cost=1, exclude=[], seed=1)
    assert scores["right"].tolist() == [1, 1]


def test_run_views(vault, start_mock_server, tmp_path):
    panel = jb.views.ask_panel(vault, QUESTION, start_mock_server(ANSWER).model, "rules", False)
    run = jb.load_run(jb.history()["id"][0])
    pages = [panel.html, jb.views.run_view(run).html, jb.views.history_view().html]
    pages += [jb.views.export(run, tmp_path / name).read_text() for name in ("run.md", "run.html")]
    assert all("14 March 2027" in page for page in pages)
    assert "visible" in jb.views.visibility(vault).html
    with pytest.raises(jb.JbError, match="Did you mean vault"):
        jb.views.check_parameters(["vault = None", "# Parameters\nvalut = 1"])


def test_every_configuration_key_is_accepted():
    settings = Settings(
        **tomllib.loads("""
        vault = 'a'
        exclude = ['b']
        redact = ['c']
        worker = 'box'
        supervisor = 'none'
        vaults.d = {exclude = ['e'], redact = ['f']}
        web = {searxng = 'g', engine = 'h'}
        budget = {ops_per_batch = 1, batches = 1, revisions = 1, turns = 1, tokens = 1, seconds = 1, cost = 1}
        models.box = {
            model = 'starter', key_env = 'KEY', context = 512, tools = 'schema', max_tokens = 1, temperature = 1,
            think = false, brief = true, threshold = 0.5, price_in = 1, price_out = 1, timeout = 1, retries = 1,
            concurrency = 2, machine = 'm', threads = 1, gpu_layers = 0,
        }
        """)
    )
    assert len(settings.models["box"].model_fields_set) == 17 and len(settings.budget.model_fields_set) == 7


def test_environment_variables_set_the_directories(monkeypatch, tmp_path):
    for name in ("JB_HOME", "JB_CACHE", "JB_REPLAY"):
        monkeypatch.setenv(name, str(tmp_path / name))
    config = load_config()
    directories = config.data_directory, config.cache_directory, config.replay_directory
    assert [directory.name for directory in directories] == ["JB_HOME", "JB_CACHE", "JB_REPLAY"]


@pytest.mark.parametrize(
    ("notebook", "parameters"),
    {
        "ask": "question vault exclude worker supervisor web",
        "privacy": "vault exclude",
        "study": """questions vault exclude n ids unanswerable seed repeats worker supervisors arms budgets thresholds
            judge memo max_cost max_overhead min_gain output_dir""",
        "supervisors": "supervisors cases n seed exclude",
        "compare": "prompt models quantization question vault exclude max_cost",
        "triage": "vault exclude models folder since n output",
        "benchmarks": "notes repeats model",
    }.items(),
)
def test_notebooks_define_their_parameters(notebook, parameters):
    cells = nbformat.read(RESOURCE_DIRECTORY / "notebooks" / f"{notebook}.ipynb", 4).cells
    defaults = {}
    exec(next(cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])), defaults)
    assert set(parameters.split()) <= defaults.keys()


@pytest.mark.parametrize(
    ("command", "options"),
    {
        "ask": "--vault --exclude --worker --supervisor --web --json",
        "tool": "--vault --exclude --web",
        "compare": "--model --quantization --vault --exclude --max-cost --json",
        "triage": "--vault --model --folder --since --exclude --max-cost --json",
        "lab": "DIR",
        "doctor": "--model --json",
    }.items(),
)
def test_commands_list_their_options(command, options):
    help_text = subprocess.check_output([sys.executable, "-m", "jb", command, "--help"], text=True)
    assert [option for option in options.split() if option not in help_text] == []
