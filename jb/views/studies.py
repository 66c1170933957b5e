"""Views of a study: the verdict and summary table, the figures, and the explorer."""

from typing import Any

import ipywidgets as widgets
import pandas as pd
import plotly.graph_objects as go
from IPython.display import display

from jb.study.analysis.results import Study
from jb.study.analysis.verdict import describe_rule
from jb.views.charts import Chart
from jb.views.html import JOB_MACROS, RUN_MACROS, STUDY_MACROS, View, add_stylesheet, create_view, wrap_html
from jb.views.study_charts import get_arm_labels, plot_quality, plot_study

_QUALITY_COLUMNS = (
    "exact f1 citation_precision evidence_recall right_abstention abstention_apart wrong_when_accepted right_accepted"
).split()
_OVERHEAD_COLUMNS = (
    "jeeves_seconds caused_seconds jeeves_tokens caused_tokens jeeves_cost caused_cost seconds_per_right"
).split()
MAX_LISTED_QUESTIONS = 500
STATIC_EXPLORER_ROW_COUNT = 20


def study_view(study: Study) -> View:
    """Return a view of the verdict and the summary of each arm.

    Args:
        study: The result of `jb.run_study` or `jb.load_study`.
    """
    detail_tables: dict[str, Any] = {}
    if not study.summary.empty:
        detail_tables = {
            "Overhead for a question: Jeeves's own work, and the work that he caused": (
                study.summary[["arm", "budget", *_OVERHEAD_COLUMNS]],
                dict.fromkeys(["jeeves_cost", "caused_cost"], "${:.5f}"),
            ),
            "Other measures of quality": (
                study.summary[["arm", "budget", *_QUALITY_COLUMNS]],
                dict.fromkeys(_QUALITY_COLUMNS, "{:.1%}"),
            ),
            "Busy seconds of each endpoint, and loading": (study.endpoints, {}),
        }
    return create_view(STUDY_MACROS.render_summary(study, describe_rule(study.plan.rule), detail_tables))


def figures(study: Study) -> None:
    """Display quality against overhead, fixed against broken answers, time by role, and gain by budget.

    Args:
        study: The result of `jb.run_study` or `jb.load_study`.
    """
    display(*map(Chart, plot_study(study.summary)))


def explorer(study: Study) -> View:
    """Return a view that filters an arm's questions and displays its transcript beside another arm's.

    Args:
        study: The result of `jb.run_study` or `jb.load_study`.
    """
    summary = study.summary
    if summary.empty or "transcript" not in study.rows:
        return create_view(RUN_MACROS.render_notice("This study has no transcripts to explore."))
    arm_options = [(label, index) for index, label in enumerate(get_arm_labels(summary))]
    first_supervised_index = int((summary["kind"] == "supervisor").argmax())
    arm_dropdown = widgets.Dropdown(options=arm_options, value=first_supervised_index, description="Arm")
    baseline_dropdown = widgets.Dropdown(options=arm_options, description="Beside")
    change_filter = widgets.ToggleButtons(
        options=["all", "fixed", "broken", "right", "wrong"], style={"button_width": "80px"}
    )
    question_selector = widgets.Select(rows=6, layout={"width": "auto"})
    transcript_output = widgets.HTML()
    quality_plot = go.FigureWidget(plot_quality(summary))

    def get_selected_rows() -> pd.DataFrame:
        return study.get_paired_rows(*summary.loc[arm_dropdown.value, ["arm", "budget"]])

    def list_questions(_: Any = None) -> None:
        rows = get_selected_rows()
        if change_filter.value != "all":
            rows = rows[rows["change"] == change_filter.value]
        question_selector.options = [
            (f"{row.change}: {row.question}", (row.question_id, row.repeat, row.gold))
            for row in rows.head(MAX_LISTED_QUESTIONS).itertuples()
        ]
        question_selector.index = 0 if question_selector.options else None
        show_transcripts()

    def show_transcripts(_: Any = None) -> None:
        if question_selector.value is None:
            transcript_output.value = wrap_html(RUN_MACROS.render_notice("No question is of that kind."))
            return
        question_id, repeat, gold = question_selector.value
        runs = []
        for dropdown in (baseline_dropdown, arm_dropdown):
            arm, budget = summary.loc[dropdown.value, ["arm", "budget"]]
            if study.get_transcript_path(question_id, arm, budget, repeat):
                runs.append((arm, study.load_run(question_id, arm, budget, repeat)))
        transcript_output.value = wrap_html(RUN_MACROS.render_run_pair(runs, gold))

    def select_clicked_arm(trace: Any, points: Any, _: Any) -> None:
        if points.point_inds:
            arm_dropdown.value = int(trace.customdata[points.point_inds[0]])

    _pareto_front, *arm_traces = quality_plot.data
    for trace in arm_traces:
        trace.on_click(select_clicked_arm)
    arm_dropdown.observe(list_questions, "value")
    change_filter.observe(list_questions, "value")
    baseline_dropdown.observe(show_transcripts, "value")
    question_selector.observe(show_transcripts, "value")
    list_questions()
    changed_rows = get_selected_rows().query("change in ['fixed', 'broken']").head(STATIC_EXPLORER_ROW_COUNT)
    static_table = JOB_MACROS.render_table(changed_rows[["change", "question", "gold", "answer_alone", "answer"]])
    children = [
        widgets.HTML(add_stylesheet()),
        quality_plot,
        widgets.HBox([arm_dropdown, baseline_dropdown]),
        change_filter,
        question_selector,
        transcript_output,
    ]
    return create_view(static_table, widgets.VBox(children))
