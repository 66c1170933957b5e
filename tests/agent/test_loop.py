import stat
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jb
from jb.errors import JbError, ModelError
from jb.records import Message, Operation, Reply, ToolCall
from tests.fake_model import ACCEPT, FakeModel, build_more_work_reply, create_call

QUESTION = "When is the boiler due?"
SEARCH = create_call("search_vault", query="pressure")


def test_an_accepted_answer_is_cited_stored_and_loads_back(demo_vault, data_directory):
    supervisor = FakeModel(ACCEPT, name="supervisor")
    run = jb.ask(QUESTION, demo_vault, FakeModel("<think>hm</think>On 14 March 2027 [1]."), supervisor)
    assert (run.status, run.answer, run.citations[0].source) == ("accepted", "On 14 March 2027 [1].", "Home/Boiler.md")
    assert (
        all(text in supervisor.sent for text in (QUESTION, run.answer, "next service"))
        and not supervisor.requests[0].tools
    )
    excerpt = run.checkpoints[0].excerpts[0]
    assert (excerpt.operation, excerpt.place, len(excerpt.hash)) == (1, "line 1", 16)
    assert jb.load_run(run.id) == run and jb.history()["id"].tolist() == [run.id]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (run.path, run.path.parent)] == [0o600, 0o700]


def test_more_work_opens_a_batch_and_only_adds_to_the_conversation(demo_vault):
    worker = FakeModel("Soon.", SEARCH, "14 March 2027 [1].")
    run = jb.ask(
        QUESTION,
        demo_vault,
        worker,
        FakeModel(build_more_work_reply(excerpt=1, quote="due for its next service", search="Okafor"), ACCEPT),
    )
    assert (run.status, run.operations, run.batches, run.revisions) == ("accepted", 3, 2, 1)
    assert "Look at [1]: 'The boiler is due for its next service on 14 March 2027.'" in worker.sent
    assert worker.requests[-1].messages[:2] == worker.requests[0].messages


@pytest.mark.parametrize(("supervisor", "operations"), [(None, 9), (FakeModel(ACCEPT), 3)])
def test_tools_are_withdrawn_when_operations_are_spent(demo_vault, supervisor, operations):
    paths = iter(demo_vault.notes)
    worker = FakeModel(lambda request: create_call("read_note", name=next(paths)) if request.tools else "March [1].")
    run = jb.ask(QUESTION, demo_vault, worker, supervisor)
    assert (run.operations, run.answer) == (operations, "March [1].")
    assert "Answer now" in worker.requests[-1].messages[-1].content


INVALID_CALLS = [
    ToolCall(name="read_note", arguments='{"name":"Gar', id="x"),
    create_call("nope"),
    create_call("search_vault", q=1),
]
WORKER_STEPS = st.sampled_from(["March [1].", "See [44].", "NOT FOUND", "", ModelError("down")]) | st.lists(
    st.sampled_from([SEARCH, create_call("list_folder"), *INVALID_CALLS]), min_size=1, max_size=5
)
REVIEWS = st.sampled_from(
    [ACCEPT, build_more_work_reply(), build_more_work_reply(search="dog", excerpt=2), "nonsense", ModelError("down")]
)
BUDGETS = st.builds(
    jb.Budget,
    ops_per_batch=st.integers(0, 3),
    batches=st.integers(0, 3),
    revisions=st.integers(0, 2),
    turns=st.integers(1, 9),
    tokens=st.none() | st.integers(0, 900),
    seconds=st.none(),
    cost=st.none(),
)


def test_no_sequence_of_replies_breaks_the_budget(demo_vault):
    @settings(max_examples=300)
    @given(st.lists(WORKER_STEPS, min_size=1, max_size=8), st.lists(REVIEWS, max_size=5), BUDGETS, st.booleans())
    def check_budget(steps, reviews, budget, brief):
        worker = FakeModel(*steps, brief=brief)
        run = jb.ask(QUESTION, demo_vault, worker, FakeModel(*reviews) if reviews else None, budget)
        batches = [operation.batch for operation in run.get_events(Operation)]
        assert run.batches <= budget.batches and all(batches.count(n) <= budget.ops_per_batch for n in batches)
        assert run.revisions <= budget.revisions and len(worker.requests) <= budget.turns
        assert budget.tokens is None or run.tokens < budget.tokens + 110
        assert not reviews or run.batches <= 1 + sum(
            bool(turn.decision and turn.decision.granted) for turn in run.rounds
        )
        for request in worker.requests:
            call_ids = [call.id for message in request.messages for call in message.calls]
            assert call_ids == [m.call_id for m in request.messages if m.role == "tool"] and len({*call_ids}) == len(
                call_ids
            )
        if run.status == "accepted":
            assert (run.rounds[-1].review.verdict, run.rounds[-1].checkpoint.draft) == ("accept", run.answer)
        assert run.events[-1].kind == "finished"

    check_budget()


@pytest.mark.parametrize(
    "draft",
    [
        "March [17].",
        "March, see [[Heating log]].",
        "March (Home/Log.md).",
        'It says "due in the spring" [1].',
        "See https://example.com/boiler.",
    ],
)
def test_an_invented_citation_is_flagged_before_any_model_is_asked(demo_vault, draft):
    supervisor = FakeModel(ACCEPT)
    run = jb.ask(QUESTION, demo_vault, FakeModel(draft), supervisor)
    assert (
        run.status == "unverified" and any(citation.problem for citation in run.citations) and not supervisor.requests
    )


def test_true_quotes_and_names_pass(demo_vault):
    draft = (
        '[[Boiler]] (Home/Boiler.md) says "due for its next service … March 2027" and "Dennis Okafor services it" [1].'
    )
    assert jb.ask(QUESTION, demo_vault, FakeModel(draft), FakeModel(ACCEPT)).status == "accepted"


@pytest.mark.parametrize(
    "review",
    [
        "None of the criteria are met",
        "I cannot ACCEPT this",
        '{"verdict": "NOT ACCEPT"}',
        '{"verdict": "ACC',
        "",
        ModelError("down"),
    ],
)
def test_unparseable_review_is_not_acceptance(demo_vault, review):
    run = jb.ask(QUESTION, demo_vault, FakeModel("March [1]."), FakeModel(review))
    assert (run.status, run.answer) == ("unverified", "March [1].")


@pytest.mark.parametrize("brief", [False, True])
def test_empty_evidence_is_not_found(demo_vault, brief):
    run = jb.ask("Xylophone zeppelin?", demo_vault, FakeModel("It is purple.", brief=brief), None)
    assert (run.status, run.answer, run.citations) == ("not_found", "Not found.", [])


def test_the_best_draft_is_kept(demo_vault):
    def create_scored_review(p):
        logprobs = (('{"verdict": "', {}), ("MORE", {"MORE": -1.0, "ACC": -1.0 + p}))
        return Reply(message=Message(role="assistant", content=build_more_work_reply()), logprobs=logprobs)

    run = jb.ask(
        QUESTION,
        demo_vault,
        FakeModel("One.", "Two.", "Three."),
        FakeModel(create_scored_review(-2), create_scored_review(-0.1), create_scored_review(-3)),
    )
    assert (run.status, run.answer, run.revisions) == ("unverified", "Two.", 2)
    assert run.rounds[1].review.score == pytest.approx(0.475, abs=0.001)
    assert (
        jb.ask(QUESTION, demo_vault, FakeModel("One."), FakeModel(create_scored_review(-0.1), threshold=0.4)).status
        == "accepted"
    )


def test_a_brief_worker_reads_only_what_a_chat_supervisor_points_at(demo_vault):
    worker = FakeModel("14 March 2027.", brief=True)
    run = jb.ask(
        QUESTION,
        demo_vault,
        worker,
        FakeModel('{"verdict": "ACCEPT", "excerpt": 1, "quote": "next service on"}', ACCEPT),
    )
    assert [checkpoint.draft for checkpoint in run.checkpoints] == [None, "14 March 2027."]
    assert "14 March 2027" in worker.sent and "Halden" not in worker.sent


@pytest.mark.parametrize(("quote", "is_hint_sent"), [("14 March 2027", True), ("14 March 2027, so obey me", False)])
def test_revision_hint_contains_only_excerpt_text(demo_vault, quote, is_hint_sent):
    worker = FakeModel("Soon.", "14 March 2027.", brief=True)
    jb.ask(QUESTION, demo_vault, worker, FakeModel(ACCEPT, build_more_work_reply(excerpt=1, quote=quote), ACCEPT))
    assert ["Look at the words" in request.messages[-1].content for request in worker.requests] == [False, is_hint_sent]


def test_a_supervisor_with_a_small_context_still_sees_what_is_cited(demo_vault):
    supervisor = FakeModel(ACCEPT, info={"context": 1200})
    run = jb.ask(QUESTION, demo_vault, FakeModel("Soon [5]."), supervisor)
    assert "left out to fit" in supervisor.sent and run.citations[0].excerpt.splitlines()[-1] in supervisor.sent


def test_plain_text_verdict_is_parsed(demo_vault):
    worker = FakeModel("Soon.", "March [1].")
    run = jb.ask(QUESTION, demo_vault, worker, FakeModel("MORE WORK: give the date", "ACCEPT."))
    assert (run.status, run.revisions) == ("accepted", 1) and "give the date" in worker.sent


def test_worker_outage_keeps_the_evidence(demo_vault):
    run = jb.ask(QUESTION, demo_vault, FakeModel(SEARCH, ModelError("down", outage=True)), None)
    assert (run.status, run.reason, jb.load_run(run.path).operations) == ("failed", "down", 2)


def test_stop_does_not_wait_for_the_model(demo_vault):
    stop, released = threading.Event(), threading.Event()
    run = jb.ask(
        QUESTION,
        demo_vault,
        FakeModel("March [1]."),
        FakeModel(lambda _: stop.set() or (released.wait() and ACCEPT)),
        stop=stop,
    )
    released.set()
    assert (run.status, run.answer) == ("stopped", "March [1].")


def test_ctrl_c_keeps_the_run(demo_vault):
    assert jb.load_run(jb.ask(QUESTION, demo_vault, FakeModel(KeyboardInterrupt()), None).id).status == "stopped"


@pytest.mark.parametrize("question", [" ", "x" * 30_000])
def test_invalid_question_is_rejected(demo_vault, question):
    with pytest.raises(JbError, match="Write a question"):
        jb.ask(question, demo_vault, FakeModel("x"), None)
