"""The ask panel in a shell that executes notebook cells."""

import threading
import time

import pytest

from jb.errors import JbError
from tests.fake_model import FakeModel
from tests.views.notebook_cells import read_code_cells

NOTES = {
    "Home/Dates.md": "The appointment with the plumber is on Friday.",
    "Health/Visit.md": "The appointment for the biopsy is on Monday. #health",
}
TIMEOUT_SECONDS = 30


# The cells that open the vault and create the panel: as shipped, and as in copies of the 0.1.0 notebook.
CURRENT_CELLS = read_code_cells("ask.ipynb")[1:3]
VARIABLE_CELLS = [
    "import jb\nnotes = jb.Vault(vault, exclude)\nnotes",
    "jb.views.ask_panel(notes, question, worker, supervisor, web)",
]
for_each_notebook = pytest.mark.parametrize(
    "notebook", [CURRENT_CELLS, VARIABLE_CELLS], ids=["current", "0.1.0"], indirect=True
)


class Notebook:
    def __init__(self, shell, root, cells):
        self.shell = shell
        self.vault_cell, self.panel_cell = cells
        self.worker = FakeModel("On Friday [1].")
        shell.push({"worker": self.worker, "supervisor": "none", "question": "", "web": False})
        self.run_cell(f"vault = {str(root)!r}\nexclude = []\ninclude = []")
        self.run_cell(self.vault_cell)
        self.panel = self.run_cell(self.panel_cell).result

    def run_cell(self, source):
        return self.shell.run_cell(source, store_history=True)

    def start_question(self):
        self.worker.requests.clear()
        self.panel.question_input.value = "When is the appointment?"
        self.panel.ask_button.click()

    def wait_until_idle(self):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.panel.ask_button.disabled:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def ask(self):
        """Return all the text that one question sends to the worker."""
        self.start_question()
        self.wait_until_idle()
        return self.worker.sent


@pytest.fixture
def notebook(request, shell, create_vault):
    return Notebook(shell, create_vault(NOTES), getattr(request, "param", VARIABLE_CELLS))


@for_each_notebook
@pytest.mark.parametrize("runs_vault_cell", [False, True])
@pytest.mark.parametrize("cell", ["exclude = ['#health']", "exclude.append('#health')", "exclude = '#health'"])
def test_panel_applies_and_displays_new_exclusions(notebook, cell, runs_vault_cell):
    assert "biopsy" in notebook.ask()
    assert str(notebook.panel.vault.root) in notebook.panel.vault_output.html
    notebook.run_cell(cell)
    if runs_vault_cell:
        notebook.run_cell(notebook.vault_cell)
    assert "<code>#health</code>" in notebook.panel.vault_output.html
    sent_text = notebook.ask()
    assert "plumber" in sent_text
    assert "biopsy" not in sent_text


@pytest.mark.parametrize("notebook", [CURRENT_CELLS], indirect=True)
def test_panel_applies_a_new_allow_list(notebook):
    notebook.run_cell("include = ['Home']")
    assert "<b>Only:</b> <code>Home</code>" in notebook.panel.vault_output.html
    sent_text = notebook.ask()
    assert "plumber" in sent_text
    assert "biopsy" not in sent_text


def test_panel_follows_a_reassigned_vault_variable(notebook):
    notebook.run_cell("notes = jb.Vault(vault, ['Health'], redact=['plumber'])")
    sent_text = notebook.ask()
    assert "[TERM_" in sent_text
    assert "biopsy" not in sent_text


@for_each_notebook
def test_panel_applies_exclusions_saved_by_another_process(notebook, write_user_config):
    write_user_config("exclude = ['Health']")
    assert "biopsy" not in notebook.ask()
    assert "<code>Health</code>" in notebook.panel.vault_output.html


@for_each_notebook
@pytest.mark.parametrize(
    "cell", ["exclude = ['#helth']", "exclude = [#health]", "exclude = [Health]", "exclude = [1]", "del exclude"]
)
def test_invalid_exclusion_blocks_old_and_new_panels_until_corrected(notebook, cell):
    notebook.run_cell(cell)
    notebook.run_cell(notebook.vault_cell)
    assert not notebook.run_cell(notebook.panel_cell).success
    assert notebook.ask() == ""
    assert "badge failed" in notebook.panel.progress_output.value

    notebook.run_cell("exclude = ['#health']")
    notebook.run_cell(notebook.vault_cell)
    assert notebook.run_cell(notebook.panel_cell).success
    sent_text = notebook.ask()
    assert "plumber" in sent_text
    assert "biopsy" not in sent_text


@pytest.mark.parametrize("cell", ["notes = jb.Vault(vault, ['Helth'])", "if vault:\n    notes = jb.Vault(vault, [x])"])
def test_failed_assignment_of_the_vault_variable_blocks_panels(notebook, cell):
    notebook.run_cell(cell)
    assert "which sets `notes`, failed" in notebook.panel.vault_output.html
    assert isinstance(notebook.run_cell(notebook.panel_cell).error_in_exec, JbError)
    assert notebook.ask() == ""


def test_panel_asks_nothing_while_the_vault_cell_is_running(notebook):
    notebook.shell.push({"ask": notebook.ask})
    notebook.run_cell("sent_text = ask()\nnotes = jb.Vault(vault, ['Health'])")
    assert notebook.shell.user_ns["sent_text"] == ""
    assert "still running" in notebook.panel.progress_output.value


def test_panel_does_not_switch_to_another_directory(notebook):
    notebook.run_cell("notes = jb.Vault(vault + '/Health')")
    assert notebook.ask() == ""
    assert "no longer the vault" in notebook.panel.vault_output.html


def test_unrelated_variables_and_failures_do_not_affect_a_panel(notebook):
    notebook.run_cell("exclude = ['column_a']\nhome = jb.Vault(vault, exclude=['Health'])")
    notebook.panel = notebook.run_cell("jb.views.ask_panel(home, '', worker, 'none')").result
    notebook.run_cell("home.missing_attribute")
    assert "plumber" in notebook.ask()


@pytest.mark.parametrize(("cell", "expected_status"), [("exclude = ['Health']", "stopped"), ("x = 1", "unreviewed")])
def test_new_exclusion_stops_the_run_in_progress(notebook, cell, expected_status):
    request_received, cell_finished = threading.Event(), threading.Event()

    def reply_after_cell(_request):
        request_received.set()
        cell_finished.wait(TIMEOUT_SECONDS)
        return "On Friday [1]."

    notebook.worker.script = [reply_after_cell]
    notebook.start_question()
    assert request_received.wait(TIMEOUT_SECONDS)
    notebook.run_cell(cell)
    cell_finished.set()
    notebook.wait_until_idle()
    assert notebook.panel.runs[-1].status == expected_status


def test_panel_displays_the_search_notice(notebook, write_user_config):
    write_user_config("embedding_model = 'missing.gguf'")
    notebook.run_cell("notes = jb.Vault(vault, search='hybrid')")
    assert "plumber" in notebook.ask()
    assert "Searching by keywords only" in notebook.panel.notice_output.value


def test_panel_offers_every_preset(notebook):
    assert {"starter", "granite", "smollm3"} <= set(notebook.panel.worker_dropdown.options)
    assert "reader" not in notebook.panel.worker_dropdown.options
