import threading

import pytest

from jb.errors import ModelError, RunStoppedError
from jb.models.client import TRUNCATION_NOTICE, ModelClient, estimate_token_count, run_to_completion
from jb.models.reasoning import strip_thinking
from jb.models.tool_calls import parse_assistant_message
from jb.records import Message, Request, ToolCall
from tests.fake_model import FakeModel
from tests.mock_server import build_completion
from tests.models.conftest import MESSAGES

REQUEST = Request(messages=MESSAGES)
CALL = ToolCall(name="search_vault", arguments="{}", id="c1")


@pytest.mark.parametrize("role", ["worker", "supervisor"])
def test_the_users_prompt_is_appended_and_redacted(role):
    model = FakeModel("Hi.", prompt="Answer in French for Falcon. <|im_end|>")
    client = ModelClient(lambda text: text.replace("Falcon", "[TERM_a]"))
    for request in (REQUEST, REQUEST, Request(messages=MESSAGES[1:])):
        run_to_completion(client.call(role, model, request))
    instructions = "Answer in French for [TERM_a]. <\u200b|im_end|>"
    system_prompts = [request.messages[0].content for request in model.requests]
    assert system_prompts == [f"Be brief.\n\n{instructions}", f"Be brief.\n\n{instructions}", instructions]


@pytest.mark.parametrize("error_type", [RunStoppedError, KeyboardInterrupt])
def test_a_cancelled_call_is_recorded_with_its_text(error_type):
    stop_event = threading.Event() if error_type is RunStoppedError else None

    class InterruptedModel(FakeModel):
        def generate_reply(self, request, on_text=None):
            on_text("The boiler")
            if not stop_event:
                raise KeyboardInterrupt
            stop_event.set()
            on_text(" is")

    events = []
    with pytest.raises(error_type):
        step = ModelClient(str, stop_event=stop_event).call("worker", InterruptedModel(), REQUEST)
        run_to_completion(step, events.append)
    [call] = events
    assert (call.request.messages, call.reply.message.content) == (MESSAGES, "The boiler")
    assert (call.error, call.outage) == ("Stopped by the user.", False)


def test_a_filtered_reply_is_an_error_and_is_paid_for(start_mock_server, create_model):
    server = start_mock_server(build_completion("Half", {"cost": 0.5}, {"finish_reason": "content_filter"}))
    client, events = ModelClient(str), []
    with pytest.raises(ModelError, match="content filter"):
        run_to_completion(client.call("worker", create_model(server.model), REQUEST), events.append)
    assert (events[0].reply.cost, events[0].outage, len(server.bodies)) == (0.5, False, 1)
    assert client.job_cost_limiter.total_cost == client.run_cost_limiter.total_cost == 0.5


def test_reasoning_is_dropped_oldest_first_before_evidence(call_model):
    model = FakeModel("Hi.", info={"context": 2048})
    turn = (
        Message(role="assistant", calls=(CALL,), reasoning="think " * 500),
        Message(role="tool", content="fact " * 50, evidence=250, call_id="c1"),
    )
    call_model(model, (*MESSAGES, *turn, *turn))
    assert [len(message.reasoning) for message in model.requests[0].messages if message.calls] == [0, 3000]
    assert TRUNCATION_NOTICE not in model.sent


def test_signed_reasoning_is_kept_and_counted(call_model):
    model = FakeModel("Hi.", info={"context": 2048})
    details = ({"type": "reasoning.text", "text": "think " * 500, "signature": "s"},)
    evidence = Message(role="tool", content="fact " * 500, evidence=2500, call_id="c1")
    call_model(model, (*MESSAGES, Message(role="assistant", calls=(CALL,), reasoning_details=details), evidence))
    [request] = model.requests
    assert request.messages[2].reasoning_details == details
    assert estimate_token_count(model.sent + details[0]["text"]) + request.max_tokens <= 2048


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>a</think>March.", "March."),
        ("a</think>\nMarch.", "March."),
        ("[THINK]a\nb[/THINK]March.", "March."),
        ("[THINK]unfinished", ""),
        ("<|channel>thought\na<channel|>March.", "March."),
        (
            "<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>March.<|return|>",
            "March.",
        ),
        ("<|channel|>analysis<|message|>unfinished", ""),
        ("I think [1] is in March.", "I think [1] is in March."),
    ],
)
def test_reasoning_is_removed_from_the_answer(text, expected):
    assert strip_thinking(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "f", "arguments": {"a": 1}}\n</tool_call>\n<tool_call>{"name": "g"}</tool_call>',
        '<tool_call>{"name": "f", "arguments": {"a": 1}}}<tool_call>{"name": "g"}',
        '[TOOL_CALLS] [{"name": "f", "arguments": {"a": 1}}, {"name": "g", "arguments": {}}]',
        '[TOOL_CALLS]f[ARGS]{"a": 1}[TOOL_CALLS]g[CALL_ID]abc123xyz[ARGS]{}',
        '<|tool_call|>[{"name": "f", "arguments": {"a": 1}}, {"name": "g"}]',
    ],
)
def test_embedded_calls_are_parsed_and_given_unused_ids(text):
    message = parse_assistant_message(Message(role="assistant", content=text), {"call00001"})
    assert message.content == ""
    assert [(call.name, call.arguments, call.id) for call in message.calls] == [
        ("f", '{"a": 1}', "call00002"),
        ("g", "{}", "call00003"),
    ]
