"""IPython formatters for result types, so that the lower layers need not import the views."""

from typing import Any

from IPython.core.getipython import get_ipython

lazy from jb.views.runs import run_view
lazy from jb.views.studies import study_view
lazy from jb.views.supervisor_evaluation import trial_view


def register_formatters() -> None:
    """Display runs, studies and supervisor evaluations through their views. Registration by name imports nothing."""
    shell: Any = get_ipython()
    if shell is None:
        return
    register_type = shell.display_formatter.mimebundle_formatter.for_type_by_name
    register_type("jb.storage.runs", "Run", lambda run: run_view(run)._repr_mimebundle_())
    register_type("jb.study.analysis.results", "Study", lambda study: study_view(study)._repr_mimebundle_())
    register_type(
        "jb.jobs.compare_supervisors",
        "SupervisorEvaluation",
        lambda evaluation: trial_view(evaluation)._repr_mimebundle_(),
    )
