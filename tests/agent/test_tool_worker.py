import re

import pytest

import jb
from jb.agent.conversation import ANSWER_NOW
from jb.errors import ModelError
from jb.records import Decision, Message, Operation, Reply, Review
from tests.fake_model import ACCEPT, FakeModel, build_more_work_reply, create_call

QUESTION = "When is the boiler due?"
SEARCH = create_call("search_vault", query="pressure")
NOTES = {f"Trip/Day {number}.md": f"Walked {number}0 km." for number in range(1, 5)}
SUMMARY = "Summarise the holiday."
LIST = create_call("list_folder", path="Trip")
READS = [create_call("read_note", name=path) for path in NOTES]


def get_read_count(run):
    return sum(operation.call.name == "read_note" for operation in run.get_events(Operation))


@pytest.mark.parametrize("reads", [READS, [READS]], ids=["sequential", "parallel"])
@pytest.mark.parametrize(
    "create_supervisor",
    [
        lambda: FakeModel(name="reader", info={"chat": False}),
        lambda: FakeModel(ModelError("down")),
        lambda: FakeModel("Yes", brief=True),
        lambda: lambda checkpoint: Review(verdict="skipped"),
    ],
    ids=["skipped", "failed", "drafts only", "function"],
)
def test_supervisor_that_does_not_judge_the_evidence_leaves_the_budget_intact(create_vault, reads, create_supervisor):
    alone, supervised = (FakeModel(LIST, *reads, "We walked.") for _ in range(2))
    jb.ask(SUMMARY, create_vault(NOTES), alone, None)
    run = jb.ask(SUMMARY, create_vault(NOTES), supervised, create_supervisor())
    assert (get_read_count(run), run.batches, run.answer) == (4, 2, "We walked.")
    assert supervised.requests == alone.requests


def test_chat_supervisor_sees_date_conclusions_and_refused_calls_before_a_second_batch(create_vault):
    reads = Reply(message=Message(role="assistant", content="There are four days.", calls=tuple(READS)))
    supervisor = FakeModel(build_more_work_reply(), ACCEPT)
    run = jb.ask(SUMMARY, create_vault(NOTES), FakeModel(LIST, reads, "We walked."), supervisor)
    checkpoint, prompt = run.checkpoints[0], supervisor.requests[0].messages[-1].content
    assert (checkpoint.draft, checkpoint.conclusions) == (None, ("There are four days.",))
    assert [call.arguments for call in checkpoint.refused_calls] == [call.arguments for call in READS[1:]]
    assert all(text in prompt for text in (str(run.started.today), "There are four days.", 'Trip/Day 4.md"}'))
    assert (run.status, get_read_count(run), run.checkpoints[-1].refused_calls) == ("accepted", 4, ())


def test_accepted_evidence_ends_the_research_and_the_answer_states_its_coverage(create_vault):
    root = create_vault(NOTES)
    run = jb.ask(SUMMARY, root, FakeModel(LIST, READS, "We walked."), FakeModel(ACCEPT))
    assert run.get_events(Decision)[0].granted is False and len(run.checkpoints[-1].refused_calls) == 3
    assert run.answer == "We walked.\n\n(This answer covers 1 of the 4 notes that were found.)"
    assert jb.ask("How far?", root, FakeModel("Far."), None, after=run).started.history[0].answer == "We walked."


def test_brief_worker_reads_every_hit_for_a_summary(create_vault):
    worker = FakeModel("We walked.", brief=True)
    assert jb.ask("Summarise what we walked.", create_vault(NOTES), worker, None).answer == "We walked."
    assert all(text in worker.sent for text in NOTES.values()) and "a few sentences" in worker.sent


@pytest.mark.parametrize(
    "calls", [[SEARCH, SEARCH], [create_call("read_note", name="Nope"), create_call("list_folder", path="Nope")]]
)
def test_one_repeat_or_two_fruitless_calls_end_the_research(demo_vault, calls):
    worker = FakeModel(*calls, "March [1].")
    run = jb.ask(QUESTION, demo_vault, worker, None)
    last_request = worker.requests[-1]
    assert (run.operations, run.answer, last_request.tools) == (3, "March [1].", ())
    assert [message.role for message in last_request.messages] == ["system", "user"]
    prompt = last_request.messages[-1].content
    assert all(f"[{excerpt.number}] {excerpt.source}" in prompt for excerpt in run.checkpoints[0].excerpts)
    assert QUESTION in prompt and run.get_events(Operation)[-1].result.summary not in prompt


def test_worker_that_never_stops_calling_tools_fails_early(demo_vault):
    worker = FakeModel(SEARCH)
    run = jb.ask(QUESTION, demo_vault, worker, None)
    assert (run.status, run.operations, len(worker.requests)) == ("failed", 3, 5) and "offered none" in run.reason


@pytest.mark.parametrize("reply", [lambda request: request.messages[-1].content, "I could not find that note."])
def test_reply_about_a_failed_call_is_replaced_by_an_answer_from_the_evidence(demo_vault, reply):
    worker = FakeModel(create_call("list_folder", path="Nope"), reply, "March [1].")
    assert jb.ask(QUESTION, demo_vault, worker, None).answer == "March [1]." and not worker.requests[-1].tools


@pytest.mark.parametrize(("reply", "expected"), [("", "Not found."), (" In March [1].", "In March [1].")])
def test_echoed_instruction_is_removed_from_the_answer(demo_vault, reply, expected):
    worker = FakeModel(ANSWER_NOW + reply)
    assert jb.ask(QUESTION, demo_vault, worker, None).answer == expected


def test_empty_revision_keeps_the_earlier_draft(demo_vault):
    worker = FakeModel("March [1].", "")
    run = jb.ask(QUESTION, demo_vault, worker, lambda checkpoint: Review(verdict="more_work"))
    assert (run.status, run.answer) == ("unverified", "March [1].") and "empty reply" in run.reason


@pytest.mark.parametrize(("context", "is_last"), [(32768, True), (1200, False)])
def test_best_hit_is_next_to_the_question_unless_it_would_be_truncated(create_vault, context, is_last):
    root = create_vault({f"{number}.md": "The boiler is due. " * 35 for number in range(5)})
    worker = FakeModel("Soon.", info={"context": context})
    jb.ask(QUESTION, root, worker, None)
    numbers = re.findall(r"^\[(\d)\]", worker.requests[0].messages[-1].content, re.M)
    assert numbers[-1 if is_last else 0] == "1"
