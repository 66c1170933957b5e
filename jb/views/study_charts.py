"""The four figures of a study. Each function takes `Study.summary`."""

from itertools import cycle

import pandas as pd
import plotly.graph_objects as go

from jb.views.charts import (
    BLUE,
    GREEN,
    GREY,
    MARKER_SYMBOLS,
    ORANGE,
    RED,
    create_error_bars,
    create_figure,
    escape_label,
    get_color,
)

_GROUP_BY_KIND = {"alone": "alone", "supervisor": "supervised"}
_GROUP_COLORS = {"alone": GREEN, "supervised": ORANGE, "control": BLUE}
_SERIES_OFFSET = 0.06  # horizontal distance between series, so that their error bars do not overlap


def get_arm_labels(summary: pd.DataFrame) -> pd.Series:
    """Return the arm of each row of `summary`, followed by its budget if the study has several."""
    if summary["budget"].nunique() > 1:
        return summary["arm"] + " " + summary["budget"]
    return summary["arm"]


def plot_quality(summary: pd.DataFrame) -> go.Figure:
    """Plot accuracy against relative time. A point's `customdata` is its row index in `summary`.

    The color is the arm's group and the symbol is the arm. In a budget sweep each point is labelled with its budget.
    """
    rows = summary.assign(
        label=get_arm_labels(summary).map(escape_label),
        group=summary["kind"].map(_GROUP_BY_KIND).fillna("control"),
        accuracy=100 * summary["right"],
    )
    mode = "markers+text" if summary["budget"].nunique() > 1 else "markers"
    traces = [_create_pareto_trace(rows)]
    for group, color in _GROUP_COLORS.items():
        arms = rows[rows["group"] == group].groupby("arm", sort=False)
        for (arm, arm_rows), symbol in zip(arms, cycle(MARKER_SYMBOLS)):
            accuracy = arm_rows["accuracy"]
            traces.append(
                go.Scatter(
                    x=list(arm_rows["time"]),
                    y=list(accuracy),
                    error_x=create_error_bars(arm_rows["time"], arm_rows["time_low"], arm_rows["time_high"]),
                    error_y=create_error_bars(accuracy, 100 * arm_rows["right_low"], 100 * arm_rows["right_high"]),
                    text=list(arm_rows["budget"]),
                    textposition="top right",
                    hovertext=list(arm_rows["label"]),
                    customdata=list(arm_rows.index),
                    mode=mode,
                    marker={"color": color, "symbol": symbol, "size": 12},
                    name=escape_label(arm if group == "alone" else f"{arm} ({group})"),
                    hovertemplate="%{hovertext}: %{y:.1f}% at %{x:.2f}x<extra></extra>",
                )
            )
    return create_figure(
        "Quality against overhead",
        "time, as a multiple of alone",
        "right answers, % (95% interval)",
        traces,
        xaxis_range=[0, 1.2 * rows["time"].max()],
    )


def _create_pareto_trace(rows: pd.DataFrame) -> go.Scatter:
    rows = rows.sort_values(["time", "accuracy"], ascending=[True, False])
    best_faster_accuracy = rows["accuracy"].cummax().shift(fill_value=-1)
    front = rows[rows["accuracy"] > best_faster_accuracy]
    return go.Scatter(
        x=list(front["time"]),
        y=list(front["accuracy"]),
        mode="lines",
        name="Pareto front",
        line={"dash": "dot", "color": GREY},
        marker={"color": GREY},
        hoverinfo="skip",
    )


def _plot_bars(
    summary: pd.DataFrame, title: str, x_title: str, bar_mode: str, series: dict[str, tuple[pd.Series, str]]
) -> go.Figure:
    labels = list(get_arm_labels(summary).map(escape_label))
    traces = [
        go.Bar(y=labels, x=list(values), name=name, orientation="h", marker={"color": color})
        for name, (values, color) in series.items()
    ]
    return create_figure(
        title, x_title, "", traces, barmode=bar_mode, yaxis_autorange="reversed", legend_traceorder="normal"
    )


def plot_changes(summary: pd.DataFrame) -> go.Figure:
    """Plot how many answers each arm of `summary` fixed and broke, relative to `alone`."""
    series = {"broken": (-summary["broken"], RED), "fixed": (summary["fixed"], BLUE)}
    return _plot_bars(summary, "Fixed against broken", "answers, compared with alone", "relative", series)


def plot_time_spent(summary: pd.DataFrame) -> go.Figure:
    """Plot the seconds per question of the worker, the supervisor and the tools in each arm of `summary`."""
    worker_seconds = summary["worker_seconds"]
    supervisor_seconds = summary["supervisor_seconds"]
    series = {
        "Bertie": (worker_seconds, BLUE),
        "Jeeves": (supervisor_seconds, ORANGE),
        "tools": (summary["seconds"] - worker_seconds - supervisor_seconds, GREEN),
    }
    return _plot_bars(summary, "Where the time goes", "seconds for a question", "stack", series)


def plot_gain_by_budget(summary: pd.DataFrame) -> go.Figure:
    """Plot each reviewing arm's gain over `alone` at each budget of `summary`."""
    rows = summary[summary["kind"].isin(["supervisor", "rules", "always_more", "oracle"])]
    budgets = list(summary["budget"].unique())
    middle_index = (rows["arm"].nunique() - 1) / 2
    traces = [
        go.Scatter(
            x=[budgets.index(budget) + _SERIES_OFFSET * (index - middle_index) for budget in arm_rows["budget"]],
            y=list(100 * arm_rows["gain"]),
            error_y=create_error_bars(100 * arm_rows["gain"], 100 * arm_rows["gain_low"], 100 * arm_rows["gain_high"]),
            mode="lines+markers",
            marker={"color": get_color(index), "size": 9},
            name=escape_label(arm),
        )
        for index, (arm, arm_rows) in enumerate(rows.groupby("arm", sort=False))
    ]
    x_axis = {
        "tickvals": list(range(len(budgets))),
        "ticktext": budgets,
        "range": [-0.5, len(budgets) - 0.5],
        "zeroline": False,
    }
    return create_figure(
        "Gain by budget", "operations × batches + revisions", "gain over alone, points", traces, xaxis=x_axis
    )


def plot_study(summary: pd.DataFrame) -> list[go.Figure]:
    """Return all four figures, or none if `summary` is empty."""
    if summary.empty:
        return []
    return [plot_quality(summary), plot_changes(summary), plot_time_spent(summary), plot_gain_by_budget(summary)]
