import json
import os
import re

import pytest

import jb
from jb.benchmarks.fixtures import WORDS, generate_vault
from jb.errors import JbError, ModelError
from jb.models.client import estimate_token_count
from tests.fake_model import FakeModel

NOTES = {
    "Garden/Beans.md": "beans soil",
    "Home/Roof.md": "slates",
    "Private/Diary.md": "x",
    "Inbox/Peas.md": "peas soil",
    "Inbox/Tiles.md": "slates",
}
PEAS = (
    '{"note": 1, "folder": "garden/", "tags": ["#veg"], "links": ["[[beans]]"], "action": "move", "reason": "=SUM(A1)"}'
)


@pytest.mark.parametrize(
    "reply",
    [
        f'{{"notes": [{PEAS}]}}',
        f"Here you are:\n```json\n[{PEAS},]\n```\nAnything else?",
        f'{{"result": {{"items": [{PEAS.replace("1", chr(34) + "Inbox/Peas.md" + chr(34), 1)}]}}}}',
        f'[{PEAS}, {{"note": 2, "folder": "Ho',
    ],
)
def test_wrapped_and_truncated_replies_are_parsed(create_vault, reply):
    frame = jb.triage(create_vault(NOTES), [FakeModel(reply)])
    assert frame.loc[0, ["note", "folder", "tags", "links", "problem"]].tolist() == [
        "Inbox/Peas.md",
        "Garden",
        ["veg"],
        ["Beans"],
        "",
    ]
    assert frame.loc[1, ["note", "problem"]].tolist() == ["Inbox/Tiles.md", "skipped"]


def test_related_notes_become_links_and_a_tag_has_no_space(create_vault):
    frame = jb.triage(create_vault(NOTES), [FakeModel(PEAS.replace("links", "related").replace("#veg", "green veg"))])
    assert frame.loc[0, ["tags", "links"]].tolist() == [["green-veg"], ["Beans"]]


def test_invented_names_failures_and_agreement_are_reported(create_vault):
    inventing_model = FakeModel('[{"note": 1, "folder": "Private", "links": ["Diary"]}]', name="inventing_model")
    models = [
        FakeModel(PEAS, name="a"),
        FakeModel(PEAS, name="b"),
        inventing_model,
        FakeModel(ModelError("down"), name="dead"),
    ]
    rows = jb.triage(create_vault(NOTES), models, exclude=["Private"]).head(4)
    assert rows["problem"].tolist() == ["", "", "invented folder: Private; invented link: Diary", "failed: down"]
    assert rows["agreement"].tolist()[:3] == [0.5, 0.5, 0.25] and "Private" not in inventing_model.sent


def test_folder_and_since_select_new_notes(create_vault):
    root = create_vault(NOTES)
    for name in list(NOTES)[1:]:
        os.utime(root / name, (0, 0))
    assert jb.triage(root, [FakeModel("{}")], since="7d")["note"].tolist() == ["Garden/Beans.md"]
    (root / "Empty").mkdir()
    assert jb.triage(root, [FakeModel("{}")], "Empty").empty
    with pytest.raises(JbError, match="no folder Inbx"):
        jb.triage(root, [FakeModel("{}")], "Inbx")


@pytest.mark.parametrize("name", ["00 Inbox/New.md", "New.md"])
def test_the_inbox_is_found(create_vault, name):
    assert jb.triage(create_vault({"Home/Roof.md": "a", name: "b"}), [FakeModel("{}")])["note"].tolist() == [name]


def test_exports_and_an_untouched_vault(create_vault, tmp_path):
    root = create_vault(NOTES)

    def snapshot_files():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in root.rglob("*")}

    before, frame = snapshot_files(), jb.triage(root, [FakeModel(PEAS)])
    assert ",'=SUM(A1)," in jb.views.export(frame, tmp_path / "a.csv").read_text()
    assert "- [ ] scripted: move to Garden; tags: veg" in jb.views.export(frame, tmp_path / "a.md").read_text()
    with pytest.raises(JbError, match="inside the vault"):
        jb.views.export(frame, root / "a.md")
    assert snapshot_files() == before


def test_200_new_notes_of_a_large_vault_fit_a_small_context(tmp_path, create_vault):
    root = generate_vault(tmp_path / "vault", 2000, paragraphs=1, words=12)
    create_vault({f"New/{n}.md": " ".join(WORDS[n : n + 300]) for n in range(200)})

    def propose_folders(request):
        return json.dumps(
            [{"note": n, "folder": "Area 1"} for n in re.findall(r"New note (\d+)", request.messages[1].content)]
        )

    model = FakeModel(propose_folders, info={"context": 4096})
    assert jb.triage(root, [model], "New")["problem"].tolist() == [""] * 200
    assert (
        max(estimate_token_count("".join(m.content for m in r.messages)) + r.max_tokens for r in model.requests) <= 4096
        and len(model.requests) < 100
    )


def test_filing_score_hides_the_folders_of_held_out_notes(create_vault):
    root = create_vault(
        {
            f"{folder}/{folder[0]}{n}.md": text
            for folder, text in [("Garden", "soil beans"), ("Home", "roof slates")]
            for n in range(4)
        }
    )
    model = FakeModel(json.dumps([{"note": n, "folder": "Home"} for n in range(1, 5)]))
    assert jb.score_filing(root, [model])[["notes", "right"]].to_numpy().tolist() == [[4, 0.5], [4, 1.0]]
    outline, _, held_out = model.sent.partition("New note")
    assert not any(title in outline for title in re.findall(r"\d: (\w+)", held_out)) and "Garden" not in held_out
