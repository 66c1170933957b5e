import pickle
from functools import partial

import pytest

import jb
from jb.records import Message, Pointer, Request, Review
from jb.supervisors.custom import adapt_supervisor
from tests.fake_model import FakeModel

QUESTION = "When is the boiler due?"


def require_year(checkpoint, year="2027"):
    if year in checkpoint.draft:
        return Review(verdict="accept")
    return Review(verdict="more_work", feedback="Give the year.")


class PlainSupervisor:
    name, screens, checks = "plain", False, True

    def review(self, checkpoint, gate):
        return require_year(checkpoint)


class GeneratorSupervisor:
    def review(self, checkpoint, gate):
        yield from gate.call("supervisor", FakeModel("Hm."), Request(messages=(Message(role="user", content="x"),)))
        return require_year(checkpoint)


@pytest.mark.parametrize(
    ("supervisor", "name", "call_count"),
    [
        (require_year, "require_year", 2),
        (partial(require_year, year="2027"), "require_year", 2),
        (PlainSupervisor(), "plain", 2),
        (GeneratorSupervisor(), "GeneratorSupervisor", 4),
    ],
)
def test_function_or_object_supervises(demo_vault, supervisor, name, call_count):
    worker = FakeModel("In March [1].", "In March 2027 [1].")
    run = jb.ask(QUESTION, demo_vault, worker, supervisor)
    assert (run.status, run.revisions, run.started.supervisor, len(run.calls)) == ("accepted", 1, name, call_count)
    assert "Give the year." in worker.sent
    assert pickle.loads(pickle.dumps(adapt_supervisor(supervisor))).name == name


@pytest.mark.parametrize(
    ("supervisor", "reason"),
    [
        (lambda checkpoint: 1 / 0, "raised ZeroDivisionError"),
        (lambda checkpoint: True, "returned bool, not a jb.Review"),
        (lambda checkpoint: Review(verdict="accept", pointers=(Pointer(number=99, quote="x"),)), "excerpt 99"),
    ],
)
def test_faulty_supervisor_keeps_the_draft_unverified(demo_vault, supervisor, reason):
    run = jb.ask(QUESTION, demo_vault, FakeModel("In March [1]."), supervisor)
    assert (run.status, run.answer) == ("unverified", "In March [1].") and reason in run.reason


def test_class_is_rejected(demo_vault):
    with pytest.raises(jb.JbError, match=r"Pass an instance: PlainSupervisor\(\)"):
        jb.ask(QUESTION, demo_vault, FakeModel("x"), PlainSupervisor)


def test_feedback_is_redacted_before_it_is_stored(demo_vault):
    review = Review(verdict="unsure", feedback="Write to ada@example.com.")
    assert "ada@" not in jb.ask(QUESTION, demo_vault, FakeModel("x"), lambda checkpoint: review).path.read_text()
