import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import jb
from tests.fake_model import FakeModel, create_call

NOTES = {
    "Affair/Letter.md": "The stamps came from Timbuktu.",
    "Home/Desk.md": "The stamps of Project Falcon are in the drawer.",
    "Work/Post.md": "The stamps cost ninety pence.",
}
QUESTION = "Where are the stamps?"


def ask(vault=None, *script, **options):
    worker = FakeModel(*script, "In the drawer.")
    return jb.ask(QUESTION, vault, worker, None, **options), worker


def assert_restricted(text):
    assert "drawer" in text
    assert not any(secret in text for secret in ("Affair", "Timbuktu", "Falcon", "ninety"))


@pytest.fixture
def root(create_vault):
    return create_vault(NOTES)


@pytest.fixture
def restricted_run(root):
    return ask(jb.Vault(root, redact=["Project Falcon"]), exclude=["Affair"], include=["Home", "Affair"])[0]


@pytest.mark.parametrize("create_argument", [lambda root: None, str, jb.Vault])
def test_follow_ups_inherit_exclusions_allow_lists_and_terms(root, restricted_run, create_argument):
    run = restricted_run
    for history_length in (1, 2):
        run, worker = ask(create_argument(root), after=jb.load_run(run.id))
        assert_restricted(worker.sent)
        assert_restricted(run.path.read_text())
        assert (run.started.vault, len(run.started.history)) == (str(root), history_length)


def test_follow_up_in_another_process_and_directory_keeps_the_rules_of_jb_toml(root, tmp_path):
    Path("jb.toml").write_text('exclude = ["Affair"]\nredact = ["Project Falcon"]')
    first, _ = ask(root, exclude=["Work"])
    code = (
        "import jb; from tests.fake_model import FakeModel; worker = FakeModel('Here.');"
        f"jb.ask({QUESTION!r}, worker=worker, supervisor=None, after=jb.load_run({first.id!r})); print(worker.sent)"
    )
    code = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r}); {code}"
    assert_restricted(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True))


def test_later_allow_list_only_narrows(restricted_run):
    assert_restricted(ask(after=restricted_run, include=["Home", "Work"])[1].sent)


def test_rules_survive_a_web_only_question(restricted_run):
    web = jb.Web(lambda query: [{"url": "https://example.com", "title": "A", "content": "Project Falcon drawer"}], str)
    run, worker = ask(False, after=restricted_run, web=web)
    assert_restricted(worker.sent)
    assert_restricted(ask(after=run)[1].sent)


@pytest.mark.parametrize("restrictions", [None, "gAAAAABnot-a-token"])
def test_unknown_rules_fail_closed_until_a_vault_states_them(root, restricted_run, restrictions):
    started, *events = restricted_run.path.read_text().splitlines()
    restricted_run.path.write_text(
        "\n".join([json.dumps(json.loads(started) | {"restrictions": restrictions}), *events])
    )
    run = jb.load_run(restricted_run.id)
    for vault in (None, root):
        with pytest.raises(jb.JbError, match="are unknown"):
            ask(vault, after=run)
    assert len(ask(jb.Vault(root, ["Affair"]), after=run)[0].started.history) == 1


def test_renamed_excluded_folder_fails_closed(root, restricted_run):
    (root / "Affair").rename(root / "Home" / "Old")
    with pytest.raises(jb.JbError, match="matches nothing"):
        ask(after=restricted_run)


def test_restricted_conversation_cannot_move_to_another_vault(root, restricted_run):
    with pytest.raises(jb.JbError, match="Start a new conversation"):
        ask(root / "Affair", after=restricted_run)


def test_exchange_that_repeats_a_heading_from_an_error_is_dropped(create_vault):
    root = create_vault({"d.md": "# Biopsy results\nx", "b.md": "Stamps are in the drawer."})
    first, _ = ask(root, create_call("read_note", name="d#nope"), "See the biopsy heading.")
    assert "biopsy" in first.answer and "biopsy" not in ask(after=first, exclude=["d"])[1].sent.lower()


def test_exchange_that_repeats_a_link_to_a_newly_hidden_note_is_dropped(create_vault):
    root = create_vault({"Biopsy.md": "x", "b.md": "Stamps are beside [[Biopsy]]."})
    first = jb.ask("Stamps?", root, FakeModel("Beside Biopsy [1]."), None, exclude=[])
    assert "Biopsy" not in ask(after=first, exclude=["Biopsy"])[1].sent


def test_history_keeps_subscripts_and_drops_markers(root):
    first, _ = ask(root, "Use args[1] or `x [2]` 【1】.")
    assert ask(after=first)[0].started.history[0].answer == "Use args[1] or `x [2]`."


def test_a_follow_up_keeps_the_conversation_but_not_what_is_now_excluded(create_vault):
    root = create_vault({"Diary/a.md": "The parcel came from Timbuktu.", "b.md": "Stamps are in the drawer."})
    first = jb.ask("Where is the parcel from?", root, FakeModel("Timbuktu [1]."), None)
    for exclude, is_in_history in [([], True), (["Diary"], False)]:
        worker = FakeModel("In the drawer.")
        jb.ask("And the stamps?", root, worker, None, after=jb.load_run(first.id), exclude=exclude)
        assert ("Timbuktu" in worker.sent) == is_in_history


def test_follow_up_drops_exchange_that_listed_an_excluded_folder(create_vault):
    root = create_vault({"Affair/a.md": "x", "b.md": "Stamps are in the drawer."})
    first = jb.ask("Which folders?", root, FakeModel(create_call("list_folder"), "Affair."), None)
    jb.ask("And the stamps?", root, worker := FakeModel("In the drawer."), None, after=first, exclude=["Affair"])
    assert first.answer == "Affair." and "Affair" not in worker.sent


def test_follow_up_of_a_run_on_a_pickled_vault_fails_closed(root):
    first, _ = ask(pickle.loads(pickle.dumps(jb.Vault(root, ["Affair"]))))
    with pytest.raises(jb.JbError, match="are unknown"):
        ask(after=first)


def test_inherited_terms_apply_to_a_snapshot(root):
    first, _ = ask(jb.Vault(root, redact=["Project Falcon"]))
    sent = ask(jb.Vault(root).create_snapshot(), after=first)[1].sent
    assert "drawer" in sent and "Falcon" not in sent
