import subprocess
import sys

import pytest

import jb
from jb.errors import JbError
from jb.study.fingerprint import describe_code
from tests.fake_model import FakeModel

SOURCE = """
from functools import partial
LIMITS = {"words": 5}
def count_words(text): return len(text.split())
def review(checkpoint, slack=1):
    return any(count_words(line) < LIMITS["words"] + slack for line in checkpoint if line in {"a", "b", "c"})
class Base:
    def check(self): return 7
class Reviewer(Base):
    def __init__(self, level): self.level, self.cycle = level, [self]
    def review(self, checkpoint): return review(checkpoint) and self.check()
def create_closure(factor): return lambda checkpoint: factor
extensions = [review, Reviewer(2), partial(review, slack=3), create_closure(4)]
"""


def describe_extensions(source):
    namespace = {"__name__": "notebook"}
    exec(source, namespace)
    return [describe_code(extension) for extension in namespace["extensions"]]


@pytest.mark.parametrize(
    ("old", "new", "changed_indices"),
    [
        ("LIMITS =", "# A comment.\n\nLIMITS =", []),
        ('"words": 5', '"words": 6', [0, 1, 2]),
        ("text.split()", "text", [0, 1, 2]),
        ("slack=1", "slack=2", [0, 1, 2]),
        ("return 7", "return 8", [1]),
        ("Reviewer(2)", "Reviewer(3)", [1]),
        ("slack=3", "slack=4", [2]),
        ("create_closure(4)", "create_closure(5)", [3]),
    ],
)
def test_the_description_changes_with_behavior_only(old, new, changed_indices):
    pairs = zip(describe_extensions(SOURCE), describe_extensions(SOURCE.replace(old, new)), strict=True)
    assert [index for index, (before, after) in enumerate(pairs) if before != after] == changed_indices


def test_the_description_is_the_same_in_another_process():
    script = f"{SOURCE}\nfrom jb.study.fingerprint import describe_code\nprint(list(map(describe_code, extensions)))"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.strip() == str(describe_extensions(SOURCE))


def test_a_function_without_a_module_does_not_describe_the_modules_that_it_uses():
    namespace = {}
    exec("import jb\ndef accept_draft(checkpoint): return jb.Review(verdict='accept')", namespace)
    assert "jb" in describe_code(namespace["accept_draft"])[-1]


def create_supervisor(verdict):
    def check(checkpoint):
        return jb.Review(verdict=verdict)

    return check


def create_tool(result):
    def look_up(word: str) -> str:
        """Look a word up."""
        return result

    return look_up


@pytest.mark.parametrize(
    ("changed_input", "change"),
    [
        ("notes", {"include": ["a.md"]}),
        ("models", {"worker": FakeModel("Here.", prompt="Be terse.")}),
        ("supervisors", {"supervisors": [create_supervisor("more_work")]}),
        ("tools", {"tools": [create_tool("two")]}),
        ("search", {}),
    ],
)
def test_a_change_that_affects_replies_prevents_a_resume(create_vault, tmp_path, monkeypatch, changed_input, change):
    def run_study(**overrides):
        options = {
            "worker": FakeModel("Here."),
            "supervisors": [create_supervisor("accept")],
            "tools": [create_tool("one")],
        }
        questions = [{"question": "Where?", "answer": "here"}]
        return jb.run_study(questions, vault, arms=["check"], output_dir=tmp_path / "out", **options | overrides)

    vault = create_vault({"a.md": "Here.", "b.md": "There."})
    assert run_study().path == run_study().path
    if changed_input == "search":
        monkeypatch.setattr(jb.Vault, "get_search_identity", lambda self: "hybrid embedder reranker")
    with pytest.raises(JbError, match=rf"\(changed: {changed_input}\)"):
        run_study(**change)
