"""Views of tables, model comparisons and triage proposals."""

import pandas as pd
import plotly.graph_objects as go

from jb.views.charts import Chart, create_figure, escape_label, get_color
from jb.views.html import JOB_MACROS, RUN_MACROS, View, create_view


def table(frame: pd.DataFrame) -> View:
    """Return an HTML table whose text MathJax ignores.

    Args:
        frame: Any DataFrame. Its index is not displayed.
    """
    return create_view(JOB_MACROS.render_table(frame))


def side_by_side(answers: pd.DataFrame) -> View:
    """Return one card for each model's answer.

    Args:
        answers: The result of `jb.compare`.
    """
    return create_view(JOB_MACROS.render_answers(answers.to_dict("records")))


def compare_plot(history: pd.DataFrame, column: str = "seconds") -> Chart:
    """Plot one column for each model, by call. Failed calls and missing values are omitted.

    Args:
        history: The result of `jb.compare_history`.
        column: A numeric column, such as `seconds`, `cost` or `first_token_seconds`.
    """
    successful_calls = history[history["error"] == ""].dropna(subset=column)
    traces = [
        go.Scatter(
            x=list(model_calls.index + 1),
            y=list(model_calls[column]),
            mode="lines+markers",
            name=escape_label(model),
            marker={"color": get_color(index)},
        )
        for index, (model, model_calls) in enumerate(successful_calls.groupby("model"))
    ]
    label = column.replace("_", " ")
    return Chart(create_figure(f"History: {label}", "call", label, traces, showlegend=True, yaxis_rangemode="tozero"))


def triage_view(proposals: pd.DataFrame) -> View:
    """Return a table with a row for each note and a column for each model.

    Args:
        proposals: The result of `jb.triage`.
    """
    notes = [
        (note, rows["agreement"].max(), rows.to_dict("records")) for note, rows in proposals.groupby("note", sort=False)
    ]
    if not notes:
        return create_view(RUN_MACROS.render_notice("There are no new notes."))
    _, _, first_note_rows = notes[0]
    return create_view(JOB_MACROS.render_proposals(notes, [row["model"] for row in first_note_rows]))
