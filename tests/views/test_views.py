import re

import pytest
from markdown_it import MarkdownIt

import jb
from jb.errors import JbError, ModelError
from jb.views.charts import Chart
from jb.views.notebook_parameters import check_parameters
from jb.views.study_charts import plot_study
from tests.fake_model import ACCEPT, FakeModel, build_more_work_reply

MARKUP_TEXT = "tea <script>x()</script> <img src=x> ![a](a.png) $5 and $6"


@pytest.fixture
def run(create_vault):
    return jb.ask(
        MARKUP_TEXT,
        create_vault({"<b>.md": MARKUP_TEXT}),
        FakeModel("Coffee.", f"{MARKUP_TEXT} [1]"),
        FakeModel(build_more_work_reply(feedback=MARKUP_TEXT, excerpt=1), ACCEPT),
    )


def test_views_and_exports_escape_markup(run, tmp_path):
    frame = jb.compare("Hi", [FakeModel(MARKUP_TEXT)])
    proposals = jb.triage(run.started.vault, [FakeModel(f'{{"folder": "{MARKUP_TEXT}"}}')], since="1d")
    views = [
        jb.views.run_view(run),
        jb.views.history_view(),
        jb.views.side_by_side(frame),
        jb.views.triage_view(proposals),
        jb.views.table(frame),
    ]
    pages = [view.html for view in views] + [jb.views.export(run, tmp_path / "run.html").read_text()]
    assert all("mathjax_ignore" in page for page in pages)
    for page in [*pages, MarkdownIt().render(jb.views.export(run, tmp_path / "run.md").read_text())]:
        assert "&lt;script&gt;" in page and "$5 and $6" in page and not re.search("<script|<img", page)


def test_run_view_links_sources_and_selects_checkpoints(run):
    view = jb.views.run_view(run)
    assert "obsidian://open?vault=vault&amp;file=%3Cb%3E.md" in view.html and "<del>Coffee. </del>" in view.html
    assert set(view._repr_mimebundle_()) == {"text/html", "text/plain"}
    _, round_selector, output, _ = view.widget.children
    assert "MORE WORK" in output.value
    round_selector.value = 1
    assert "ACCEPT" in output.value


def test_panel_raises_on_a_failed_headless_run(demo_vault):
    with pytest.raises(JbError, match="down"):
        jb.views.ask_panel(demo_vault, "boiler", FakeModel(ModelError("down")), "none")


def test_study_renders_charts_report_and_explorer(demo_vault):
    study = jb.run_study(
        "demo", demo_vault, FakeModel("Soon.", "14 March 2027"), [], arms=["oracle", "rules"], progress=False
    )
    assert all(Chart(figure).render_png().startswith(b"\x89PNG") for figure in plot_study(study.summary))
    report = jb.views.report(jb.load_study(study.path)).read_text()
    assert report.count("Plotly.newPlot") >= 4 and "<script src" not in report and "boiler" not in report
    _, _, arms, change, questions, output = jb.views.explorer(study).widget.children
    arms.children[0].label, change.value = "oracle", "fixed"
    assert questions.label == "fixed: When is the boiler due?" and "<h4>oracle</h4>" in output.value
    change.value = "broken"
    assert "No question" in output.value


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("sed = 1", "Did you mean seed"),
        ('memo = "false"', "Write True or False"),
        ('seed = "x"', "seed='x': expected int"),
    ],
)
def test_check_parameters_rejects_unknown_names_and_wrong_types(line, expected_message):
    with pytest.raises(JbError, match=expected_message):
        check_parameters(["seed = 0\nmemo = True", f"# Parameters\n{line}"])
