"""A scripted model. It tests control flow only; no measurement uses it."""

import json

from jb.config import ModelSettings
from jb.models.base import ModelInfo
from jb.records import Message, Reply, ToolCall

ACCEPT = '{"verdict": "ACCEPT"}'


def build_more_work_reply(**fields):
    return json.dumps({"verdict": "MORE WORK", "feedback": "Look again."} | fields)


def create_call(tool, **arguments):
    return ToolCall(name=tool, arguments=json.dumps(arguments))


def get_script_step(script, count, request):
    """The last step repeats for ever. A step may be a function of the request."""
    step = script[min(count, len(script)) - 1]
    return step(request) if callable(step) else step


class FakeModel:
    """Each step is text, a tool call, a list of calls, a `Reply` or an exception."""

    def __init__(self, *script, name="scripted", info=None, seconds=0.01, **settings):
        self.script, self.requests, self.seconds = script, [], seconds
        details = {"native_tools": True, "context": 32768} | (info or {})
        self.info = ModelInfo(name=name, identity=name, settings=ModelSettings(model=name, **settings), **details)

    def generate_reply(self, request, on_text=None):
        self.requests.append(request)
        step = get_script_step(self.script, len(self.requests), request)
        if isinstance(step, BaseException):
            raise step
        if isinstance(step, Reply):
            return step
        text, calls = "", step
        if isinstance(step, str):
            text, calls = step, []
        elif isinstance(step, ToolCall):
            calls = [step]
        if on_text:
            on_text(text)
        message = Message(role="assistant", content=text, calls=tuple(calls))
        return Reply(message=message, prompt_tokens=100, completion_tokens=10, seconds=self.seconds)

    @property
    def sent(self):
        return "\n".join(message.content for request in self.requests for message in request.messages)
