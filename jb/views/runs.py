"""Views of one run and of the stored runs."""

from typing import Any

import ipywidgets as widgets

from jb.storage.runs import Run, history, load_run
from jb.views.html import JOB_MACROS, RUN_MACROS, View, add_stylesheet, create_view, wrap_html
from jb.views.text import format_round_title

MAX_LABEL_QUESTION_CHARS = 100
STATIC_HISTORY_ROW_COUNT = 10


def run_view(run: Run) -> View:
    """Return a view of the answer, its citations, the timeline, each checkpoint and every model call.

    Args:
        run: The result of `jb.ask` or `jb.load_run`.
    """
    options = [(format_round_title(index + 1, review_round), index) for index, review_round in enumerate(run.rounds)]
    round_selector = widgets.ToggleButtons(options=options, style={"button_width": "auto"})
    checkpoint_output = widgets.HTML()

    def show_checkpoint(_: Any = None) -> None:
        if run.rounds:
            checkpoint_output.value = wrap_html(RUN_MACROS.render_checkpoint(run, round_selector.value))

    round_selector.observe(show_checkpoint, "value")
    show_checkpoint()
    children = [
        widgets.HTML(add_stylesheet(wrap_html(RUN_MACROS.render_answer(run)))),
        round_selector,
        checkpoint_output,
        widgets.HTML(wrap_html(RUN_MACROS.render_calls(run))),
    ]
    return create_view(RUN_MACROS.render_run(run), widgets.VBox(children))


def history_view(limit: int = 200) -> View:
    """Return a selector over the stored runs. The static form lists the most recent.

    Args:
        limit: The maximum number of runs to list.
    """
    runs = history(limit).dropna(subset="question")
    if runs.empty:
        return create_view(RUN_MACROS.render_notice("No run is stored yet."))
    options = [(_format_history_label(row), row["id"]) for row in runs.to_dict("records")]
    run_selector = widgets.Select(options=options, rows=6, layout={"width": "auto"})
    run_box = widgets.VBox()

    def show_run(_: Any = None) -> None:
        run_box.children = [run_view(load_run(run_selector.value)).widget]

    run_selector.observe(show_run, "value")
    show_run()
    recent_runs = runs[["question", "answer", "status", "seconds"]].head(STATIC_HISTORY_ROW_COUNT)
    return create_view(JOB_MACROS.render_table(recent_runs), widgets.VBox([run_selector, run_box]))


def _format_history_label(row: dict[Any, Any]) -> str:
    local_time = row["time"].to_pydatetime().astimezone()
    return f"{local_time:%Y-%m-%d %H:%M}  {row['status']}  {row['question'][:MAX_LABEL_QUESTION_CHARS]}"
