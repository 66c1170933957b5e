"""`supervisor lab` in a real browser, with mock model servers."""

import json
import os
import re
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import jb
from tests.fake_model import ACCEPT, FakeModel, build_more_work_reply
from tests.mock_server import RawResponse
from tests.servers import find_free_port, wait_until_up
from tests.views.notebook_cells import read_code_cells

pytestmark = pytest.mark.real
CHROMIUM_OFFLINE_OPTIONS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
JUPYTER_OFFLINE_OPTIONS = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def generate_slow_stream():
    for index in range(600):
        yield f"data: {json.dumps({'choices': [{'delta': {'content': f'word{index} '}}]})}\n\n".encode()
        time.sleep(0.1)


class Lab:
    """A JupyterLab page that opens, edits and saves one notebook."""

    def __init__(self, page, url, directory):
        self.page = page
        self.url = url
        self.path = directory / "test.ipynb"

    def run_notebook(self, cells):
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(
            nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=metadata), self.path
        )
        self.page.goto(f"{self.url}/lab/tree/test.ipynb?token=t")
        self.page.get_by_text("| Idle").wait_for()
        self.select_menu_item("Run", "Run All Cells")

    def select_menu_item(self, menu, item):
        self.page.get_by_role("menuitem", name=menu, exact=True).click()
        self.page.locator(".lm-Menu").get_by_text(item, exact=True).click()

    def get_output(self, cell_index):
        return self.page.locator(".jp-CodeCell").nth(cell_index).locator(".jp-Cell-outputArea")

    def run_cell(self, cell_index, source=None):
        """Execute a cell, after replacing its content with `source` if that is given, and wait until it finishes."""
        cell = self.page.locator(".jp-CodeCell").nth(cell_index)
        prompt = cell.locator(".jp-InputPrompt")
        old_prompt = prompt.inner_text()
        editor = cell.locator(".cm-content")
        editor.click()
        if source is not None:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("ControlOrMeta+Enter")
        expect(prompt).to_have_text(re.compile(rf"(?!{re.escape(old_prompt)})\[\d+\]:"))

    def save_with_widget_state(self):
        """Save the notebook, and return the text of its file."""
        self.select_menu_item("Settings", "Save Widget State Automatically")
        self.page.wait_for_timeout(1000)  # the setting is applied asynchronously
        with self.page.expect_response(
            lambda response: response.request.method == "PUT" and "/contents/" in response.url
        ):
            self.select_menu_item("File", "Save Notebook")
        return self.path.read_text()


@pytest.fixture
def lab(tmp_path, find_program):
    port, lab_directory = find_free_port(), tmp_path / "lab"
    options = [f"--port={port}", "--ip=127.0.0.1", "--no-browser", "--allow-root", "--IdentityProvider.token=t"]
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(tmp_path / "jupyter"),
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
    }
    command = [sys.executable, "-m", "jb", "lab", lab_directory, *options, *JUPYTER_OFFLINE_OPTIONS]
    server = psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL)
    try:
        wait_until_up(f"http://127.0.0.1:{port}/api")
        with sync_playwright() as playwright:
            executable_path = find_program("chromium", "chromium-browser", "google-chrome")
            browser = playwright.chromium.launch(executable_path=executable_path, args=CHROMIUM_OFFLINE_OPTIONS)
            page = browser.new_page(viewport={"width": 1300, "height": 2000})
            page.set_default_timeout(60_000)
            expect.set_options(timeout=60_000)
            yield Lab(page, f"http://127.0.0.1:{port}", lab_directory)
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()


def test_panel_asks_and_stops_and_explorer_selects_an_arm(lab, start_mock_server, demo_vault):
    worker = start_mock_server(
        RawResponse(200, generate_slow_stream(), content_type="text/event-stream"),
        "Soon <img src=x> $5 and $6.",
        "On 14 March 2027 [1].",
    )
    supervisor = start_mock_server(build_more_work_reply(feedback="Give the date."), ACCEPT)
    study = jb.run_study("demo", demo_vault, FakeModel("Soon.", "14 March 2027"), [], arms=["oracle"], progress=False)
    lab.run_notebook(
        [
            f"import jb\njb.views.ask_panel(worker={worker.model!r}, supervisor={supervisor.model!r})",
            f"jb.views.explorer(jb.load_study({str(study.path)!r}))",
        ]
    )
    panel, explorer = lab.get_output(0), lab.get_output(1)

    panel.get_by_placeholder("Ask your notes").fill("Tell me about the boiler")
    panel.get_by_role("button", name="Ask", exact=True).click()
    expect(panel).to_contain_text("word3")
    expect(panel).to_contain_text("Operations 1/9")
    panel.get_by_role("button", name="Stop").click()
    expect(panel).to_contain_text("Stopped by the user")
    assert jb.history().loc[0, ["status", "operations"]].tolist() == ["stopped", 1]

    panel.get_by_placeholder("Ask a follow-up").fill("When is the boiler due?")
    panel.get_by_placeholder("Ask a follow-up").press("Enter")
    expect(panel.locator(".badge.accepted")).to_be_visible()
    expect(panel.locator(".card")).to_contain_text("Soon <img src=x> $5 and $6.")
    panel.get_by_role("button", name="2. Draft: accept").click()
    expect(panel.locator("ins").first).to_contain_text("On 14 March 2027")
    assert panel.locator("img, mjx-container").count() == 0

    point = explorer.locator(".scatterlayer .trace .point").last.bounding_box()  # the last arm is oracle
    lab.page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, delay=50)
    expect(explorer.locator(".card h4", has_text="oracle")).to_be_visible()
    explorer.get_by_role("button", name="fixed").click()
    expect(explorer.locator("select").last).to_have_text("fixed: When is the boiler due?")
    explorer.locator("summary", has_text="Bertie").last.click()
    expect(explorer.get_by_text("A reviewer says").last).to_be_visible()


def test_panel_on_screen_applies_new_exclusions_and_blocks_a_mistyped_one(lab, start_mock_server, create_vault):
    root = create_vault({"Plumber.md": "The appointment is on Friday.", "Visit.md": "Biopsy appointment. #health"})
    worker = start_mock_server("On Friday [1].")
    defaults, import_cell, panel_cell, *_ = read_code_cells("ask.ipynb")
    parameters = f"{defaults}\nvault, worker, supervisor = {str(root)!r}, {worker.model!r}, 'none'"
    lab.run_notebook([parameters, import_cell, panel_cell])
    panel = lab.get_output(2)

    def ask_question(question):
        panel.locator("input[type=text]").fill(question)
        panel.get_by_role("button", name="Ask", exact=True).click()

    expect(panel).to_contain_text(f"Vault: {root}")
    ask_question("When is the appointment?")
    expect(panel).to_contain_text("Text stayed on this machine.")
    expect(panel.get_by_role("button", name="New conversation")).to_be_enabled()
    assert "Biopsy" in json.dumps(worker.bodies)

    worker.bodies.clear()
    lab.run_cell(0, f"{parameters}\nexclude = ['#health']")
    expect(panel.locator("code", has_text="#health")).to_be_visible()
    ask_question("Which day is the appointment?")
    expect(panel.get_by_text("Which day is the appointment?", exact=True)).to_be_visible()
    expect(panel.get_by_role("button", name="New conversation")).to_be_enabled()
    assert "Friday" in json.dumps(worker.bodies)
    assert "Biopsy" not in json.dumps(worker.bodies)

    worker.bodies.clear()
    lab.run_cell(0, f"{parameters}\nexclude = ['#health', 'Plumbr']")
    ask_question("Who comes to the appointment?")
    expect(panel).to_contain_text("matches nothing")
    lab.run_cell(2)
    expect(panel).to_contain_text("JbError")
    assert panel.get_by_role("button", name="Ask", exact=True).count() == 0
    assert worker.bodies == []


def test_privacy_notebook_saves_exclusions_in_one_click_and_stores_no_name(lab, create_vault):
    notes = {"Biopsy.md": "Monday. #health", "Wifi.md": "password: bluetulip77", "Shed.md": "A tent."}
    root = create_vault(notes)
    defaults, *cells = read_code_cells("privacy.ipynb")
    lab.run_notebook([f"{defaults}\nvault = {str(root)!r}\nexclude = ['#health']", *cells])
    view = lab.get_output(2)

    expect(view.locator("tr", has_text="Biopsy.md")).to_contain_text("#health")
    view.get_by_role("button", name="Save the exclusions above to jb.toml").click()
    expect(view.locator(".badge.saved")).to_be_visible()
    assert list(jb.Vault(root).notes) == ["Shed.md", "Wifi.md"]

    view.get_by_role("button", name="Redacted").click()
    view.get_by_label("Show originals").check()
    expect(view.locator("del")).to_have_text("bluetulip77")
    saved_notebook = lab.save_with_widget_state()
    assert "widget-state+json" in saved_notebook
    assert [text for text in ("Biopsy", "Wifi", "bluetulip77") if text in saved_notebook] == []

    view.locator("tr", has_text="Wifi.md").get_by_role("button", name="Exclude").click()
    expect(view).to_contain_text("Redacted: none")
    assert list(jb.Vault(root).notes) == ["Shed.md"]
