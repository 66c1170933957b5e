"""nbval runs every notebook. These tests run the fastest ones under papermill."""

import pandas as pd
import papermill
import pytest

from tests.views.notebook_cells import NOTEBOOK_DIRECTORY, read_code_cells


def test_study_notebook_runs_under_papermill(start_mock_server, tmp_path):
    parameters = {
        "worker": start_mock_server("14 March 2027").model,
        "supervisors": "none",
        "arms": "rules",
        "n": 3,
        "output_dir": str(tmp_path / "out"),
    }
    notebook = papermill.execute_notebook(
        NOTEBOOK_DIRECTORY / "study.ipynb", tmp_path / "out.ipynb", parameters, progress_bar=False
    )
    outputs = [output.data for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert sum("image/png" in data for data in outputs) == 4
    assert any("Inconclusive" in data.get("text/html", "").title() for data in outputs)
    assert len(pd.read_csv(tmp_path / "out" / "results.csv")) == 6
    assert (tmp_path / "out" / "report.html").exists()


@pytest.mark.parametrize(
    ("parameters", "expected_message"), [({"vualt": "x"}, "Did you mean vault"), ({"web": "false"}, "True or False")]
)
def test_invalid_parameter_fails_the_notebook(tmp_path, parameters, expected_message):
    with pytest.raises(papermill.PapermillExecutionError, match=expected_message):
        papermill.execute_notebook(
            NOTEBOOK_DIRECTORY / "ask.ipynb", tmp_path / "out.ipynb", parameters, progress_bar=False
        )


def test_privacy_notebook_runs_on_any_vault_and_stores_only_counts(create_vault, write_user_config, tmp_path):
    write_user_config("exclude = ['Affair']")
    notes = {"Home/Affair.md": "Dinner.", "Home/Wifi.md": "password: bluetulip77", "Work/Salary.md": "91000"}
    parameters = {"vault": str(create_vault(notes)), "include": ["Home"]}
    output_path = tmp_path / "out.ipynb"
    papermill.execute_notebook(NOTEBOOK_DIRECTORY / "privacy.ipynb", output_path, parameters, progress_bar=False)
    saved_notebook = output_path.read_text()
    assert "1 visible to a model, 2 hidden" in saved_notebook
    assert [text for text in ("Affair", "Salary", "Wifi", "bluetulip77") if text in saved_notebook] == []


@pytest.mark.parametrize("name", ["ask", "compare", "privacy", "study", "supervisors", "triage"])
def test_notebook_passes_include_wherever_it_passes_exclude(name):
    parameters, *cells = read_code_cells(f"{name}.ipynb")
    assert "\ninclude = []" in parameters
    cells_with_rules = [cell for cell in cells if "exclude" in cell]
    assert cells_with_rules
    assert all("include" in cell for cell in cells_with_rules)
