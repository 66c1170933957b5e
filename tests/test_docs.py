"""The docs' commands, code and settings are run unmodified, with the demo vault as `~/Notes`."""

import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from jb.config import RESOURCE_DIRECTORY, Settings, load_config
from jb.study.datasets.loaders import load_question_set
from jb.study.datasets.review_cases import load_review_cases
from tests.fake_model import ACCEPT

README = RESOURCE_DIRECTORY / "README.md"
PAGES = [README, *sorted((RESOURCE_DIRECTORY / "docs").glob("*.md"))]


def extract_code_blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


@pytest.mark.real
def test_readme_commands_give_accepted_answers(demo_vault_copy, start_mock_server):
    server = start_mock_server(lambda body: ACCEPT if body["model"] == "jeeves" else "On 14 March 2027 [1].")
    text = "".join(extract_code_blocks("sh", [README])).replace("\\\n", "").replace("~/Notes", str(demo_vault_copy))
    commands = re.findall(r"\bjeeves (ask .*)", re.sub(r"http://[\w.]+:9931", server.root, text))
    assert len(commands) == 2
    for command in commands:
        output = subprocess.check_output([sys.executable, "-m", "jb", *shlex.split(command)], text=True)
        assert "14 March 2027" in output and "Status: accepted" in output


@pytest.mark.real
@pytest.mark.parametrize("code", extract_code_blocks("python"))
def test_python_examples_run(code, demo_vault_copy, capsys):
    exec(code.replace("~/Notes", str(demo_vault_copy)), {})
    expected_status = "unreviewed" if "supervisor=None" in code else "accepted"
    assert (expected_status in capsys.readouterr().out) == (".status" in code)


def test_file_examples_parse(create_vault):
    assert all(Settings(**tomllib.loads(block)).model_fields_set for block in extract_code_blocks("toml"))
    directory = create_vault({"a.csv": extract_code_blocks("csv")[0], "a.yaml": extract_code_blocks("yaml")[0]})
    assert (
        len(load_question_set(directory / "a.csv", load_config()).questions) == 2
        and len(load_review_cases(directory / "a.yaml", None, 0, load_config())) == 1
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in [
            title.lower().replace(" ", "-") for title in re.findall(r"# (.*)", target.read_text())
        ]
