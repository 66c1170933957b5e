"""Markers are planted in everything that must stay private. No job may put one on the wire or on disk."""

import json
import tempfile
from concurrent.futures import Executor, Future
from pathlib import Path
from urllib.parse import quote

import cloudpickle
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import jb
from tests.fake_model import ACCEPT
from tests.mock_server import build_completion, build_tool_call

MARKER = "qzmark"
VISIBLE_MARKER = "qzvisible"
QUESTION = "When is the kiln fired?"
EXCLUSIONS = [f"{MARKER}folder", f"#{MARKER}tag", "status: secret"]
TERM = f"Project {MARKER}term"

# Markdown that a parser can mistake for the start of a code block, which would hide a later tag or comment.
PREAMBLES = st.sampled_from(
    [
        "",
        "~~~\n```\n~~~\n\n",
        "```ls``` lists files\n\n",
        "- item\n  ```\n  code\n  ```\n\n",
        "> [!note]\n> ````\n> ```\n> ````\n\n",
        "~~~mermaid\n%% a diagram\n~~~\n\n",
        "---\n\n",
    ]
)
HIDDEN_NOTES = st.sampled_from(
    [
        f"{{preamble}}{{body}} #{MARKER}tag",
        f"{{preamble}}{{body}} #todo#{MARKER}tag",
        f"---\ntags: #{MARKER}tag\n---\n{{preamble}}{{body}}",
        f"---\ntags:\n  - {MARKER}tag/child\n\n{{body}}",
        "---\nprivate: true\n---\n{preamble}{body}",
        "---\nStatus: [draft, Secret]\n---\n{preamble}{body}",
    ]
)
PRIVATE_FRAGMENTS = st.sampled_from(
    [
        f"%%{MARKER}comment%%",
        f"%%\n{MARKER}comment\n\n- over several lines\n%%",
        f"[[{MARKER}name0|the plan]]",
        f"![[{MARKER}folder/{MARKER}path#Heading]]",
        f"[[{MARKER}alias]]",
        f"[1]: {MARKER}folder/{MARKER}path.md",
        f"[open](obsidian://open?file={quote(f'{MARKER}folder/{MARKER}path', safe='')})",
        f"My wifi password is {MARKER}tulip and the network is Home.",
        f"> Site | Password\n> --- | ---\n> [[Kiln\\|Shed]] | {MARKER}7",
        f"```sh\nexport KILN_TOKEN={MARKER}Zx81Qw7Lm3Np5\n```",
        f"postgres://ada:{MARKER}9@db.example/kiln",
        f"Write to {MARKER}@example.com.",
        f"It is part of {TERM}.",
    ]
)


class RecordingExecutor(Executor):
    """Runs each task from its pickle, as a remote worker would, and keeps the pickles."""

    def __init__(self):
        self.payloads = []

    def submit(self, function, /, *arguments):
        self.payloads.append(cloudpickle.dumps((function, arguments)))
        function, arguments = cloudpickle.loads(self.payloads[-1])
        future = Future()
        future.set_result(function(*arguments))
        return future


def read_everything(body):
    """Act as a worker that opens every note it can, and as any other role that a job needs."""
    if body.get("tools") and body["messages"][-1]["role"] != "tool":
        arguments = [("list_folder", {"path": "/"}), ("read_note", {"name": "Kiln"})]
        calls = [build_tool_call(name, json.dumps(values), name) for name, values in arguments]
        return build_completion(tool_calls=calls)
    schema = json.dumps(body.get("response_format"))
    if "verdict" in schema:
        return ACCEPT
    return (
        json.dumps({"question": QUESTION, "answer": "14 March", "folder": "Shed"}) if "{" in schema else "14 March [1]."
    )


def run_every_job(root, model, output_directory):
    """Return the pickles that a study sent to its executor."""
    vault = jb.Vault(root, EXCLUSIONS, [TERM])
    run = jb.ask(f"{QUESTION} It is for {TERM}.", vault, model, model)
    assert run.status == "accepted"
    follow_up = jb.ask("And what is the plan?", root, model, model, after=jb.load_run(run.id))
    for name in ("run.md", "run.html"):
        jb.views.export(jb.load_run(follow_up.id), output_directory / name)
    jb.views.export(jb.compare(QUESTION, [model], vault), output_directory / "compare.csv")
    jb.views.export(jb.triage(vault, [model], "Shed"), output_directory / "triage.md")
    jb.score_filing(vault, [model], 1)
    jb.draft_questions(vault, model, 1, path=output_directory / "questions.csv")
    executor = RecordingExecutor()
    questions = [{"question": f"{QUESTION} It is for {TERM}.", "answer": "14 March"}]
    study = jb.run_study(questions, vault, model, [], arms=["self_review"], executor=executor, progress=False)
    assert study.rows["correct"].all()
    jb.views.report(study)
    study.publish(output_directory / "published")
    jb.compare_supervisors([model], study.path, progress=False)
    return executor.payloads


def test_no_job_leaks_a_marker(create_vault, start_mock_server, tmp_path, monkeypatch):
    server = start_mock_server(read_everything)

    @settings(max_examples=12, phases=[Phase.generate])  # shrinking would run every job hundreds of times
    @given(
        st.lists(st.tuples(HIDDEN_NOTES, PREAMBLES), min_size=2, max_size=5),
        st.lists(st.tuples(PREAMBLES, PRIVATE_FRAGMENTS), min_size=4, max_size=8),
    )
    def check_jobs(hidden_notes, fragments):
        directory = Path(tempfile.mkdtemp(dir=tmp_path))
        monkeypatch.setenv("JB_HOME", str(directory / "written" / "home"))
        monkeypatch.setenv("JB_CACHE", str(directory / "written" / "cache"))
        body = f"The kiln is fired on 2 May, says {MARKER}body."
        visible_text = f"The kiln is fired on 14 March, says {VISIBLE_MARKER}. " * 4
        front_matter = f"aliases: [{MARKER}alias]\ntags: [{MARKER}tag]\nstatus: secret"
        notes = {
            f"{MARKER}folder/{MARKER}path.md": body,
            f"Shed/{MARKER}tagged.md": f"---\n{front_matter}\n---\n{body}",
            "Shed/Kiln.md": visible_text + "".join(f"\n\n{preamble}{fragment}" for preamble, fragment in fragments),
            "Shed/Glaze.md": "The glaze is blue.",
        }
        for index, (template, preamble) in enumerate(hidden_notes):
            notes[f"Shed/{MARKER}name{index}.md"] = template.format(preamble=preamble, body=body)
        server.bodies.clear()

        payloads = run_every_job(create_vault(notes, directory / "vault"), server.model, directory / "written" / "out")

        outputs = {path: path.read_bytes() for path in (directory / "written").rglob("*") if path.is_file()}
        outputs |= {"requests": json.dumps(server.bodies).encode(), "executor": b"".join(payloads)}
        assert VISIBLE_MARKER.encode() in outputs["requests"] and VISIBLE_MARKER.encode() in outputs["executor"]
        assert [name for name, data in outputs.items() if MARKER.encode() in data.lower() or MARKER in str(name)] == []

    check_jobs()
