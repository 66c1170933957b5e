"""Widgets, charts and exports. Each widget has a static form."""

lazy from jb.views.ask import ask_panel
lazy from jb.views.exports import export, report
lazy from jb.views.formatters import register_formatters
lazy from jb.views.jobs import compare_plot, side_by_side, table, triage_view
lazy from jb.views.notebook_parameters import check_parameters
lazy from jb.views.privacy import visibility
lazy from jb.views.runs import history_view, run_view
lazy from jb.views.studies import explorer, figures, study_view
lazy from jb.views.supervisor_evaluation import calibration, trial_view

__all__ = [
    "ask_panel",
    "calibration",
    "check_parameters",
    "compare_plot",
    "explorer",
    "export",
    "figures",
    "history_view",
    "register_formatters",
    "report",
    "run_view",
    "side_by_side",
    "study_view",
    "table",
    "triage_view",
    "trial_view",
    "visibility",
]
