import pytest

import jb
from jb.config import load_config
from jb.models.client import ModelClient, run_to_completion
from jb.models.registry import load_model
from jb.records import Message, Request

MESSAGES = (Message(role="system", content="Be brief."), Message(role="user", content="Hello?"))


@pytest.fixture
def create_model():
    return lambda spec, **settings: load_model(jb.ModelSettings(model=spec, **settings), load_config())


@pytest.fixture
def call_model():
    """Send one request through the client, and return the parsed reply."""

    def call(model, messages=MESSAGES, on_text=None, **fields):
        request = Request(messages=tuple(messages), **fields)
        return run_to_completion(ModelClient(str).call("worker", model, request, on_text))

    return call
