"""HTML from autoescaping templates, and `View`, which pairs a widget with its static form."""

import difflib
import math
import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup
lazy from IPython.core.getipython import get_ipython

from jb.records import Citation
from jb.storage.runs import Run
from jb.views import text

DEFAULT_NUMBER_FORMAT = "{:.2f}"
OBSIDIAN_SUFFIXES = (".md", ".canvas", ".pdf")  # the note formats that Obsidian displays
_PAGE_NUMBER = re.compile(r"\bpage (\d+)$")
STYLESHEET = " ".join(files("jb.views").joinpath("templates", "style.css").read_text(encoding="utf-8").split())


@dataclass(repr=False)
class View:
    """A widget in an interactive session; static HTML under papermill, nbconvert and GitHub."""

    html: str
    widget: Any = None

    def __repr__(self) -> str:
        return "<jb view>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        bundle = {"text/html": self.html, "text/plain": repr(self)}
        if self.widget and is_interactive_session():
            return self.widget._repr_mimebundle_() | bundle
        return bundle


class TimelineBar(NamedTuple):
    """One model call or tool call. `start_percent` and `width_percent` are relative to the run's duration."""

    lane: str
    start_percent: float
    width_percent: float
    seconds: float


def is_interactive_session() -> bool:
    """Return whether the front end allows stdin. JupyterLab does; headless runners do not."""
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(getattr(kernel, "_allow_stdin", False))


def wrap_html(fragment: Markup) -> Markup:
    """Wrap `fragment` in the element that the stylesheet selects and that MathJax ignores."""
    return Markup('<div class="jb tex2jax_ignore mathjax_ignore">{}</div>').format(fragment)


def add_stylesheet(html: str = "") -> str:
    """Return `html` preceded by the stylesheet."""
    return f"<style>{STYLESHEET}</style>{html}"


def create_view(fragment: Markup, widget: Any = None) -> View:
    """Return a view that has `fragment` as its static form and `widget` as its interactive form."""
    return View(add_stylesheet(wrap_html(fragment)), widget)


def render_document(title: str, *html_parts: str) -> str:
    """Return a self-contained HTML document. `title` is escaped; `html_parts` are not."""
    return str(STUDY_MACROS.render_document(title, Markup(add_stylesheet()), map(Markup, html_parts)))


def _format_cell(value: Any, number_format: str = DEFAULT_NUMBER_FORMAT) -> str:
    if value is None or str(value) == "<NA>" or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    if isinstance(value, float):
        return number_format.format(value)
    return str(value)


def _get_source_url(run: Run, citation: Citation) -> str:
    """Return the cited web page, or the Obsidian URI of the cited note or PDF page. Other sources have no URL."""
    target = citation.source
    if target.startswith(("http://", "https://")):
        return target
    if not run.started.vault or not target.lower().endswith(OBSIDIAN_SUFFIXES):
        return ""
    page = _PAGE_NUMBER.search(citation.place)
    if page and target.lower().endswith(".pdf"):
        target += f"#page={page[1]}"
    return f"obsidian://open?vault={quote(Path(run.started.vault).name, safe='')}&file={quote(target, safe='')}"


def _highlight_excerpt(run: Run, citation: Citation) -> Markup:
    """Return the cited excerpt with its supporting sentence in a `mark` element."""
    sentence = text.find_supporting_sentence(run, citation).rpartition("\n")[2]
    if not sentence:
        return Markup.escape(citation.excerpt)
    return Markup("{}<mark>{}</mark>{}").format(*citation.excerpt.partition(sentence))


def _render_diff(old_draft: str, new_draft: str) -> Markup:
    old_words = re.findall(r"\S+\s*", old_draft + " ")
    new_words = re.findall(r"\S+\s*", new_draft + " ")
    parts = []
    matcher = difflib.SequenceMatcher(None, old_words, new_words)
    for opcode, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_text = "".join(old_words[old_start:old_end])
        new_text = "".join(new_words[new_start:new_end])
        if opcode == "equal":
            parts.append(new_text)
        else:
            parts.append(Markup("<del>{}</del><ins>{}</ins>").format(old_text, new_text))
    return Markup("").join(parts)


def _build_timeline(run: Run) -> list[TimelineBar]:
    bars = []
    start_percent = 0.0
    total_seconds = run.seconds or 1
    for event in run.events:
        if event.kind == "call":
            lane, seconds = str(event.role), event.reply.seconds
        elif event.kind == "operation":
            lane, seconds = "tools", event.result.seconds
        else:
            continue
        width_percent = 100 * seconds / total_seconds
        bars.append(TimelineBar(lane, start_percent, width_percent, seconds))
        start_percent += width_percent
    return bars


def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jb.views"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(
        text=text,
        get_source_url=_get_source_url,
        highlight_excerpt=_highlight_excerpt,
        render_diff=_render_diff,
        build_timeline=_build_timeline,
    )
    environment.filters.update(format_cell=_format_cell)
    return environment


_ENVIRONMENT = _create_environment()
RUN_MACROS: Any = _ENVIRONMENT.get_template("run.html").module
JOB_MACROS: Any = _ENVIRONMENT.get_template("jobs.html").module
PRIVACY_MACROS: Any = _ENVIRONMENT.get_template("privacy.html").module
STUDY_MACROS: Any = _ENVIRONMENT.get_template("study.html").module
