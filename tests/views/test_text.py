import subprocess
import sys
from copy import replace

import pytest

import jb
from jb.records import Citation
from jb.views.text import format_destinations, format_run
from tests.fake_model import ACCEPT, FakeModel, create_call

QUESTION = "When is the boiler due?"


@pytest.mark.parametrize(
    ("worker_info", "expected"),
    [
        ({}, "Text stayed on this machine."),
        ({"endpoint": "http://127.0.0.1:8080/v1", "machine": "attic"}, "Text stayed on this machine."),
        ({"endpoint": "http://box.test:8080/v1"}, "Text went to box.test (Bertie), this machine (Jeeves)."),
        (
            {"endpoint": "http://localhost:11434/v1", "destination": "cloud.test", "hosted": True},
            "Text went to cloud.test (Bertie), this machine (Jeeves).",
        ),
    ],
)
def test_every_form_of_an_answer_names_its_destinations(demo_vault, tmp_path, worker_info, expected):
    run = jb.ask(QUESTION, demo_vault, FakeModel("On 14 March 2027 [1].", info=worker_info), FakeModel(ACCEPT))
    assert expected in format_run(jb.load_run(run.id)).splitlines()
    assert expected in jb.views.run_view(run).html
    assert expected in jb.views.run_view(run).widget.children[0].value
    assert expected in jb.views.export(run, tmp_path / "run.md").read_text()
    assert expected in jb.views.export(run, tmp_path / "run.html").read_text()


def test_web_tools_are_destinations():
    url = "https://boilers.test/service"
    web = jb.Web(lambda _: [{"url": url, "title": "Boilers", "content": "Yearly."}], lambda _: "Service it yearly.")
    worker = FakeModel(create_call("web_search", query="boiler"), create_call("fetch_page", url=url), "Yearly [1].")
    description = format_destinations(jb.ask(QUESTION, False, worker, None, web=web))
    assert description.startswith("Text went to ")
    assert "the web search provider (queries)" in description
    assert "boilers.test (page requests)" in description


@pytest.mark.parametrize(
    ("source", "location", "expected_file"),
    [
        ("Home/Lease 1.pdf", "page 3", "Home%2FLease%201.pdf%23page%3D3"),
        ("Lease.PDF", "", "Lease.PDF"),
        ("Book.md", "page 3", "Book.md"),
        ("get_weather", "tool result", None),
        ("lease.txt", "line 1", None),
        ("Home/", "listing", None),
    ],
)
def test_citation_links_to_what_obsidian_can_open(demo_vault, source, location, expected_file):
    run = jb.ask(QUESTION, demo_vault, FakeModel("Soon [1]."), None)
    citation = Citation(source=source, excerpt="Soon.", number=1, place=location)
    run = replace(run, events=(run.started, replace(run.finished, citations=(citation,))))
    html = jb.views.run_view(run).html
    if expected_file:
        assert f'href="obsidian://open?vault=vault&amp;file={expected_file}"' in html
    else:
        assert "href" not in html


def test_text_module_imports_no_widget_or_table_library():
    code = "import sys, jb.views.text; print(*{'pandas', 'ipywidgets', 'plotly', 'jinja2'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
