"""The ask panel. A run executes in a background thread, because a busy kernel receives no widget events."""

import threading
import time
from typing import Any

import ipywidgets as widgets

from jb.config import load_config
from jb.errors import JbError
from jb.jobs.ask import ask
from jb.models.reasoning import strip_thinking
from jb.models.registry import BUILT_IN_MODELS
from jb.records import Budget, Event
from jb.retrieval.vault import Vault, VaultLike
from jb.storage.runs import Run
from jb.views.html import PRIVACY_MACROS, RUN_MACROS, View, add_stylesheet, is_interactive_session, wrap_html
from jb.views.notebook_vault import NotebookVault, VaultSelection
from jb.views.runs import run_view
from jb.views.transient import TransientHTML

REDRAW_INTERVAL_SECONDS = 0.08
MAX_BUDGET_VALUE = 999


class AskPanel(View):
    """A question box with model and budget controls. `runs` holds the current conversation."""

    def __init__(self, vault: VaultLike, question: str, worker: str | None, supervisor: str | None, web: Any) -> None:
        config = load_config()
        self._notebook_vault = NotebookVault(vault if isinstance(vault, Vault) else Vault(vault, config=config))
        self.vault = self._notebook_vault.open(config)
        self._selection: VaultSelection | None = self._notebook_vault.get_selection()
        self.runs: list[Run] = []
        self._web = web
        self._budget = config.settings.budget
        self._stop_event = threading.Event()

        model_names = [*BUILT_IN_MODELS, *config.settings.models]
        worker_names = [name for name in model_names if name != "reader"]
        supervisor_names = [*model_names, "rules", "none"]
        self.worker_dropdown = _create_dropdown("Bertie", worker or config.settings.worker, worker_names)
        self._supervisor_dropdown = _create_dropdown(
            "Jeeves", supervisor or config.settings.supervisor, supervisor_names
        )
        self._operations_input = _create_limit_input("Operations", self._budget.ops_per_batch)
        self._batches_input = _create_limit_input("Batches", self._budget.batches)
        self._revisions_input = _create_limit_input("Revisions", self._budget.revisions)
        self.question_input = widgets.Text(
            question, placeholder="Ask your notes", continuous_update=True, layout={"width": "auto", "flex": "1"}
        )
        self.ask_button = widgets.Button(description="Ask", button_style="primary", layout={"width": "80px"})
        self._stop_button = widgets.Button(description="Stop", disabled=True, layout={"width": "80px"})
        self._reset_button = widgets.Button(description="New conversation", disabled=True)
        self.vault_output = TransientHTML()
        self._conversation_output = widgets.HTML()
        self.progress_output = widgets.HTML()
        self.notice_output = widgets.HTML()
        self._result_box = widgets.VBox()

        self.ask_button.on_click(self._start_run)
        self.question_input.on_msg(self._on_input_message)
        self._stop_button.on_click(lambda _: self._stop_event.set())
        self._reset_button.on_click(self._reset_conversation)
        self._update_selection()
        self._notebook_vault.observe_cells(self._update_selection)
        self.widget = self._build_layout()
        self.html = add_stylesheet(wrap_html(RUN_MACROS.render_notice("The ask panel is live in JupyterLab.")))
        if question and not is_interactive_session():  # headless: ask immediately, and fail the notebook on an error
            self._ask_question(question)
            if self.runs[-1].status == "failed":
                raise JbError(self.runs[-1].reason)

    def _build_layout(self) -> widgets.VBox:
        controls = [
            self.worker_dropdown,
            self._supervisor_dropdown,
            self._operations_input,
            self._batches_input,
            self._revisions_input,
        ]
        return widgets.VBox(
            [
                widgets.HTML(add_stylesheet()),
                self.vault_output,
                widgets.HBox(controls, layout={"flex_flow": "row wrap"}),
                widgets.HBox([self.question_input, self.ask_button, self._stop_button, self._reset_button]),
                self._conversation_output,
                self.notice_output,
                self.progress_output,
                self._result_box,
            ]
        )

    def _update_selection(self) -> None:
        """Display the notebook's current vault and rules. A change stops the run in progress."""
        try:
            selection = self._notebook_vault.get_selection()
            html = PRIVACY_MACROS.render_selection(selection)
        except JbError as error:
            selection = None
            html = RUN_MACROS.render_notice(str(error), "failed")
        if selection != self._selection:
            self._selection = selection
            self._stop_event.set()
        self.vault_output.set_html(wrap_html(html))

    def _on_input_message(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if message.get("event") == "submit":
            self._start_run()

    def _start_run(self, _: Any = None) -> None:
        question = self.question_input.value
        if question.strip() and not self.ask_button.disabled:
            self._stop_event = threading.Event()
            self._set_busy(True)
            threading.Thread(target=self._ask_in_background, args=[question], daemon=True).start()

    def _ask_in_background(self, question: str) -> None:
        try:
            self._ask_question(question)
            self.question_input.value = ""
        except Exception as error:  # the front end does not display a background thread's traceback
            message = str(error) if isinstance(error, JbError) else repr(error)
            self.progress_output.value = wrap_html(RUN_MACROS.render_notice(message, "failed"))
        finally:
            self._set_busy(False)

    def _ask_question(self, question: str) -> None:
        self.vault = self._notebook_vault.open(load_config())
        self.vault_output.set_html(wrap_html(PRIVACY_MACROS.render_selection(VaultSelection(self.vault))))
        self._events: list[Event] = []
        self._streamed_text = ""
        self._is_streaming = False
        self._last_redraw_time = 0.0
        self._conversation_output.value = wrap_html(RUN_MACROS.render_conversation(self.runs))
        self._result_box.children = []
        self.progress_output.value = wrap_html(RUN_MACROS.render_notice("Loading the models…"))
        run = ask(
            question,
            self.vault,
            self.worker_dropdown.value,
            self._supervisor_dropdown.value,
            self._get_budget(),
            web=self._web,
            after=self.runs[-1] if self.runs else None,
            on_event=self._on_event,
            on_text=self._on_text,
            stop=self._stop_event,
        )
        self.runs.append(run)
        view = run_view(run)
        self.html = view.html
        self.progress_output.value = wrap_html(RUN_MACROS.render_meters(run))
        self._result_box.children = [view.widget]

    def _get_budget(self) -> Budget:
        return Budget(
            **self._budget.model_dump(exclude={"ops_per_batch", "batches", "revisions"}),
            ops_per_batch=self._operations_input.value,
            batches=self._batches_input.value,
            revisions=self._revisions_input.value,
        )

    def _on_event(self, event: Event) -> None:
        self._events.append(event)
        self._is_streaming = False
        self._show_search_notice()
        self._redraw_progress()

    def _on_text(self, text: str) -> None:
        if not self._is_streaming:  # the previous draft stays visible until the next one starts
            self._streamed_text = ""
        self._streamed_text += text
        self._is_streaming = True
        if time.monotonic() - self._last_redraw_time > REDRAW_INTERVAL_SECONDS:
            self._redraw_progress()

    def _redraw_progress(self) -> None:
        draft = self.vault.redact.restore(strip_thinking(self._streamed_text))
        self.progress_output.value = wrap_html(RUN_MACROS.render_progress(Run(tuple(self._events)), draft))
        self._last_redraw_time = time.monotonic()

    def _show_search_notice(self) -> None:
        notice = self.vault.search_notice
        self.notice_output.value = wrap_html(RUN_MACROS.render_notice(notice, "notice")) if notice else ""

    def _set_busy(self, is_busy: bool) -> None:
        self.ask_button.disabled = is_busy
        self._stop_button.disabled = not is_busy
        self._reset_button.disabled = is_busy or not self.runs
        self.question_input.placeholder = "Ask a follow-up" if self.runs else "Ask your notes"

    def _reset_conversation(self, _: Any) -> None:
        self.runs = []
        self._result_box.children = []
        self._conversation_output.value = ""
        self.notice_output.value = ""
        self.progress_output.value = ""
        self._set_busy(False)


def _create_dropdown(label: str, selected_name: str, names: list[str]) -> widgets.Dropdown:
    options = list(dict.fromkeys([selected_name, *names]))
    return widgets.Dropdown(options=options, description=label, layout={"width": "230px"})


def _create_limit_input(label: str, value: int) -> widgets.BoundedIntText:
    return widgets.BoundedIntText(value, max=MAX_BUDGET_VALUE, description=label, layout={"width": "150px"})


def ask_panel(
    vault: VaultLike = None,
    question: str = "",
    worker: str | None = None,
    supervisor: str | None = None,
    web: Any = False,
) -> AskPanel:
    """Return a panel that asks questions and displays each run as it progresses.

    The panel displays its vault and exclusions, and follows the notebook: when a cell changes the `Vault` variable
    that was passed, or the `exclude` or `include` that it was built from, the panel applies the change. While such a
    cell has failed, the panel asks nothing and this function raises JbError.

    Args:
        vault: A `Vault` or its directory. None is the configured vault, or else the demo.
        question: The initial question. A headless session asks it immediately.
        worker: The initially selected worker. None is the configured one.
        supervisor: The initially selected supervisor. None is the configured one.
        web: True or a `Web` to enable the web tools.
    """
    return AskPanel(vault, question, worker, supervisor, web)
