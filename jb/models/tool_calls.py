"""Normalizes tool calls: parsed by the backend, emulated with a JSON schema, or embedded in the text."""

import json
import re
from copy import replace
from itertools import count
from typing import Any

from jb.models.reasoning import strip_thinking
from jb.records import Message, Request, ToolCall

CALL_START = "<tool_call>"
CALL_END = "</tool_call>"
UNREADABLE_CALL = "unreadable"
# Hermes, Qwen, Granite 4 and SmolLM3 use tags. Mistral and Granite 3 use a prefix.
CALL_MARKER = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|tool_call\|>")
_BARE_CALL = re.compile(r'(?:```\w*\s*)?\{\s*"(?:name|tool)"\s*:')
_NAMED_ARGUMENTS = re.compile(r"(\w+)(?:\[CALL_ID\]\w+)?\[ARGS\]")
_FUNCTION = re.compile(r"<function=(\w+)>")
_PARAMETER = re.compile(r"<parameter=(\w+)>(.*?)(?:</parameter>|\Z)", re.S)
_CALL_NAME = re.compile(r'"(?:name|tool)"\s*:\s*"(\w+)')


def parse_json_object(text: str) -> dict[str, Any] | None:
    """Parse `text` as a JSON object, with or without a code fence. Return None if it is not one."""
    try:
        parsed = json.loads(text.strip().removeprefix("```json").strip("`"), strict=False)
        json.dumps(parsed, ensure_ascii=False).encode()  # rejects unpaired surrogates
    except ValueError, RecursionError:
        return None
    return parsed if isinstance(parsed, dict) else None


def emulate_tool_calling(request: Request) -> Request:
    """Rewrite `request` for a backend without tool support: describe the tools in text and constrain the reply."""
    messages: list[Message] = []
    for message in request.messages:
        if message.calls:
            message = Message(role="assistant", content="\n".join(map(serialize_tool_call, message.calls)))
        elif message.role == "tool":
            message = Message(role="user", content=message.content)
        if messages and messages[-1].role == message.role == "user":  # many templates require alternating roles
            message = replace(message, content=f"{messages.pop().content}\n\n{message.content}")
        messages.append(message)
    answer = build_object_schema(answer={"type": "string"})
    if not request.tools:  # a small model that has been calling tools would otherwise continue to
        has_tool_calls = any(message.calls for message in request.messages)
        return replace(request, messages=tuple(messages), shape=answer if has_tool_calls else request.shape)
    tool_descriptions = "\n".join(
        f"- {tool['name']}({', '.join(tool['parameters']['properties'])}): {tool['description']}"
        for tool in request.tools
    )
    instructions = (
        f'Tools:\n{tool_descriptions}\nReply in JSON: {{"name": TOOL, "arguments": {{...}}}} or {{"answer": TEXT}}.'
    )
    messages[0] = replace(messages[0], content=f"{messages[0].content}\n\n{instructions}")
    schema = {"anyOf": [answer, *map(build_call_schema, request.tools)]}
    return replace(request, messages=tuple(messages), tools=(), shape=schema)


def merge_system_message(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Return `messages` with the system message moved into the first user message, for templates without that role."""
    if not messages or messages[0].role != "system":
        return messages
    system_message, *conversation = messages
    if not conversation or conversation[0].role != "user":
        return replace(system_message, role="user"), *conversation
    content = f"{system_message.content}\n\n{conversation[0].content}"
    return replace(conversation[0], content=content), *conversation[1:]


def move_calls_into_content(message: Message) -> Message:
    """Return `message` with its calls as text, for templates such as SmolLM3's that ignore `tool_calls`."""
    if not message.calls:
        return message
    tagged_calls = [f"{CALL_START}\n{serialize_tool_call(call)}\n{CALL_END}" for call in message.calls]
    return replace(message, content="\n".join([message.content, *tagged_calls]).lstrip(), calls=())


def serialize_tool_call(call: ToolCall) -> str:
    """Return `call` as the JSON object that a model would generate."""
    return json.dumps({"name": call.name, "arguments": parse_json_object(call.arguments)}, ensure_ascii=False)


def build_call_schema(tool: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON schema of a call to `tool`."""
    return build_object_schema(name={"const": tool["name"]}, arguments=tool["parameters"])


def is_valid_call(call: ToolCall, tools: tuple[dict[str, Any], ...]) -> bool:
    """Return whether `call` names one of `tools`, with all its required parameters and no unknown one."""
    schema = next((tool["parameters"] for tool in tools if tool["name"] == call.name), None)
    arguments = parse_json_object(call.arguments)
    if schema is None or arguments is None:
        return False
    return set(schema.get("required", ())) <= arguments.keys() <= schema.get("properties", {}).keys()


def build_object_schema(**properties: Any) -> dict[str, Any]:
    """Return the JSON schema of an object that has exactly `properties`, in that order."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def parse_assistant_message(message: Message, used_ids: set[str]) -> Message:
    """Return `message` without reasoning in its content, and with every tool call in `calls` under a unique id.

    Args:
        message: The assistant message as the backend returned it.
        used_ids: The call ids of this conversation. New ids are added to it.
    """
    text, calls = strip_thinking(message.content), list(message.calls)
    if not calls or CALL_MARKER.search(text):
        text, embedded_calls = extract_tool_calls(text)
        calls = calls or embedded_calls
    for index, call in enumerate(calls):
        if not call.id or call.id in used_ids:
            calls[index] = replace(call, id=_generate_call_id(used_ids))
        used_ids.add(calls[index].id)
    return replace(message, content=text, calls=tuple(calls))


def extract_tool_calls(text: str) -> tuple[str, list[ToolCall]]:
    """Split `text` into its prose and the tool calls that are embedded in it."""
    prose, *segments = CALL_MARKER.split(text)
    if segments:
        calls = []
        for segment in segments:
            body, _, following_prose = segment.partition(CALL_END)
            calls += _parse_call_body(body.strip())
            prose += following_prose
        return prose.strip(), calls
    if text.startswith(("{", "```")):
        parsed = parse_json_object(text) or parse_json_object(text + '"}') or {}
        if parsed.keys() == {"answer"}:
            return str(parsed["answer"]).strip(), []
        if _BARE_CALL.match(text) or {"name", "arguments"} <= parsed.keys():
            return "", _parse_call_body(text)
    return text, []


def _generate_call_id(used_ids: set[str]) -> str:
    """Mistral's templates require nine letters or digits."""
    candidates = (f"call{number:05}" for number in count(len(used_ids)))
    return next(candidate for candidate in candidates if candidate not in used_ids)


def _parse_call_body(text: str) -> list[ToolCall]:
    """A malformed call keeps its text as its arguments, so that the tool reports the error to the model."""
    if function := _FUNCTION.search(text):
        arguments = {name: value.strip() for name, value in _PARAMETER.findall(text)}
        return [ToolCall(name=function[1], arguments=json.dumps(arguments))]
    if header := _NAMED_ARGUMENTS.match(text):
        parsed = _parse_json_prefix(text[header.end() :])
        return [_create_call({"name": header[1], "arguments": text if parsed is None else parsed})]
    parsed = parse_json_object(text) or _parse_json_prefix(text)
    entries = parsed if isinstance(parsed, list) else [parsed]
    if entries and all(isinstance(entry, dict) for entry in entries):
        return [_create_call(entry) for entry in entries]
    name = _CALL_NAME.search(text)
    return [ToolCall(name=name[1] if name else UNREADABLE_CALL, arguments=text)]


def _parse_json_prefix(text: str) -> Any:
    """Return the JSON value at the start of `text`, or None."""
    try:
        parsed, _ = json.JSONDecoder(strict=False).raw_decode(text.lstrip())
        json.dumps(parsed, ensure_ascii=False).encode()  # rejects unpaired surrogates
    except ValueError, RecursionError:
        return None
    return parsed


def _create_call(entry: dict[str, Any]) -> ToolCall:
    arguments = entry.get("arguments", entry.get("parameters", {}))
    return ToolCall(
        name=str(entry.get("name") or entry.get("tool") or UNREADABLE_CALL),
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False),
    )
