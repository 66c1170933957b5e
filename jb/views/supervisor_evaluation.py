"""Views of supervisors evaluated on frozen checkpoints."""

import plotly.graph_objects as go

from jb.jobs.compare_supervisors import SupervisorEvaluation
from jb.views.charts import GREY, Chart, create_figure, escape_label, get_color
from jb.views.html import JOB_MACROS, View, create_view


def trial_view(trial: SupervisorEvaluation) -> View:
    """Return a view of each supervisor's accuracy by scenario, error rates and latency.

    Args:
        trial: The result of `jb.compare_supervisors`.
    """
    rate_columns = [name for name in trial.summary if "false" in name or name in ("unreadable", "skipped")]
    return create_view(JOB_MACROS.render_evaluation(trial, dict.fromkeys(rate_columns, "{:.0%}")))


def calibration(trial: SupervisorEvaluation) -> Chart:
    """Plot each supervisor's scores against the fraction of drafts that should be accepted.

    Args:
        trial: The result of `jb.compare_supervisors`.
    """
    ideal_trace = go.Scatter(
        x=[0, 1], y=[0, 1], mode="lines", name="ideal", line={"dash": "dot", "color": GREY}, marker={"color": GREY}
    )
    traces = [
        go.Scatter(
            x=list(bins["score"]),
            y=list(bins["deserved"]),
            mode="lines+markers",
            name=escape_label(name),
            marker={"color": get_color(index)},
        )
        for index, (name, bins) in enumerate(trial.calibration.groupby("supervisor"))
    ]
    return Chart(create_figure("Calibration", "score", "share that deserved acceptance", [ideal_trace, *traces]))
