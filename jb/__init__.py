"""Supervised research over your own notes, and a study of whether the supervision was worth it."""

import sys

lazy from jb import benchmarks, records, study, supervisors, views
lazy from jb.config import ModelSettings
lazy from jb.errors import JbError
lazy from jb.jobs.ask import CONFIGURED, ask
lazy from jb.jobs.compare import compare, compare_history
lazy from jb.jobs.compare_supervisors import compare_supervisors
lazy from jb.jobs.draft_questions import draft_questions
lazy from jb.jobs.filing_score import score_filing
lazy from jb.jobs.triage import triage
lazy from jb.records import Budget, Review
lazy from jb.retrieval.vault import Vault
lazy from jb.storage.runs import Run, history, load_run
lazy from jb.study.analysis.results import Study, load_study
lazy from jb.study.execution.runner import run_study
lazy from jb.study.grading.grader import grade
lazy from jb.tools.dispatcher import Tools
lazy from jb.tools.web_search import Web

__all__ = [
    "Budget",
    "CONFIGURED",
    "JbError",
    "ModelSettings",
    "Review",
    "Run",
    "Study",
    "Tools",
    "Vault",
    "Web",
    "ask",
    "benchmarks",
    "compare",
    "compare_history",
    "compare_supervisors",
    "draft_questions",
    "grade",
    "history",
    "load_run",
    "load_study",
    "records",
    "run_study",
    "score_filing",
    "study",
    "supervisors",
    "triage",
    "views",
]

if "IPython" in sys.modules:
    views.register_formatters()
