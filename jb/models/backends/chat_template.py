"""Renders requests through a GGUF file's chat template, and detects what that template supports."""

import json
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from jb.models.reasoning import strip_thinking
from jb.models.tool_calls import (
    CALL_START,
    build_object_schema,
    extract_tool_calls,
    merge_system_message,
    move_calls_into_content,
    parse_json_object,
)
from jb.records import Message, Request, ToolCall

RENDER_ERRORS = (TemplateError, ValueError, TypeError)
_PROBE_TOOL = {
    "name": "probe_tool",
    "description": "probe description",
    "parameters": build_object_schema(text={"type": "string", "description": "A text."}),
}
_PROBE_CALL = ToolCall(name="probe_tool", arguments='{"text": "probe argument"}', id="call00000")
_PROBE_SYSTEM = Message(role="system", content="probe instructions")
_PROBE_USER = Message(role="user", content="probe question")
_PROBE_ASSISTANT = Message(role="assistant", calls=(_PROBE_CALL,))
_PROBE_RESULT = Message(role="tool", content="probe result", call_id=_PROBE_CALL.id)


class ChatTemplate:
    """A Jinja chat template. Its capabilities are detected by rendering sample conversations.

    Args:
        source: The template's text.
        bos_token: The text of the beginning-of-sequence token.
        eos_token: The text of the end-of-sequence token.

    Attributes:
        supports_tools: The template renders tools and their results, and jb can parse its call format.
        uses_tagged_json: That format is a JSON object between `<tool_call>` tags.
    """

    def __init__(self, source: str, bos_token: str, eos_token: str) -> None:
        self.bos_token = bos_token
        self._formatter = Jinja2ChatFormatter(source, eos_token=eos_token, bos_token=bos_token)
        self._supports_system_role = _PROBE_SYSTEM.content in self._render_probe(_PROBE_SYSTEM, _PROBE_USER)
        prompt = self._render_probe(_PROBE_USER, tools=[_PROBE_TOOL])
        conversation = self._render_probe(_PROBE_USER, _PROBE_ASSISTANT, _PROBE_RESULT, tools=[_PROBE_TOOL])
        self._renders_calls = "probe argument" in conversation
        self.uses_tagged_json = f'{CALL_START}{{"name"' in "".join((prompt + conversation).split())
        can_parse_calls = _contains_probe_call(conversation) if self._renders_calls else self.uses_tagged_json
        self.supports_tools = (
            can_parse_calls and "probe description" in prompt and _PROBE_RESULT.content in conversation
        )

    def render_prompt(self, request: Request) -> str:
        """Return the prompt text for `request`. A response schema leaves no room for reasoning."""
        messages = request.messages
        if not self._supports_system_role:
            messages = merge_system_message(messages)
        if not self._renders_calls:
            messages = tuple(map(move_calls_into_content, messages))
        return self._render_messages(messages, request.tools, enable_thinking=request.think and not request.shape)

    def _render_messages(
        self, messages: Sequence[Message], tools: Sequence[dict[str, Any]], enable_thinking: bool
    ) -> str:
        variables: dict[str, Any] = {
            "messages": [_serialize_message(message) for message in messages],
            "tools": [{"type": "function", "function": tool} for tool in tools] or None,
            "enable_thinking": enable_thinking,
        }
        return self._formatter(**variables).prompt

    def _render_probe(self, *messages: Message, tools: Sequence[dict[str, Any]] = ()) -> str:
        try:
            return self._render_messages(messages, tools, enable_thinking=False)
        except RENDER_ERRORS:
            return ""


def _contains_probe_call(conversation: str) -> bool:
    """Return whether the assistant turn of the rendered sample conversation parses back to the sample call."""
    turn = conversation.rpartition(_PROBE_USER.content)[2].partition(_PROBE_RESULT.content)[0]
    bare_json = turn[turn.find("{") : turn.rfind("}") + 1]
    calls = extract_tool_calls(strip_thinking(turn))[1]
    if not calls and "call" not in turn.partition("{")[0].lower():  # no unknown marker precedes the JSON
        calls = extract_tool_calls(bare_json)[1]
    expected = [(_PROBE_CALL.name, json.loads(_PROBE_CALL.arguments))]
    return [(call.name, parse_json_object(call.arguments)) for call in calls] == expected


def _serialize_message(message: Message) -> dict[str, Any]:
    """Templates expect arguments as an object, unlike the OpenAI format."""
    serialized: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        serialized["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": parse_json_object(call.arguments) or {}},
            }
            for call in message.calls
        ]
    if message.call_id:
        serialized["tool_call_id"] = message.call_id
    return serialized
