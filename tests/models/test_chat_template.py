import pytest

from jb.models.backends.chat_template import ChatTemplate
from jb.records import Message, Request, ToolCall

TOOLS = "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}"
TAG_INSTRUCTIONS = '{% if tools %}Reply with <tool_call>\n{"name": NAME}</tool_call>{% endif %}'


def build_template(header="", call_format=""):
    calls = "{% for entry in m.tool_calls or [] %}{% set f = entry.function %}" + call_format + "{% endfor %}"
    return ChatTemplate(
        header + "{% for m in messages %}({{ m.role }}){{ m.content }}" + calls + ";{% endfor %}", "", ""
    )


@pytest.mark.parametrize(
    ("header", "call_format", "expected"),
    [
        ("", "", False),
        (TOOLS, "", False),
        (TOOLS + TAG_INSTRUCTIONS, "", True),
        ("", "<tool_call>{{ f | tojson }}</tool_call>", False),
        (TOOLS, "<tool_call>{{ f | tojson }}</tool_call>", True),
        (TOOLS, "[TOOL_CALLS]{{ f.name }}[ARGS]{{ f.arguments | tojson }}", True),
        (TOOLS, "{{ {'name': f.name, 'parameters': f.arguments} | tojson }}", True),
        (TOOLS, "<function_call>{{ f | tojson }}", False),
        (TOOLS, "{{ f.name }}(text={{ f.arguments.text }})", False),
    ],
)
def test_tools_are_native_only_if_the_call_format_can_be_parsed(header, call_format, expected):
    assert build_template(header, call_format).supports_tools == expected


def test_calls_that_the_template_ignores_are_rendered_as_text():
    message = Message(role="assistant", calls=(ToolCall(name="f", arguments='{"a": "é"}'),))
    prompt = build_template(TOOLS + TAG_INSTRUCTIONS).render_prompt(Request(messages=(message,)))
    assert prompt == '(assistant)<tool_call>\n{"name": "f", "arguments": {"a": "é"}}\n</tool_call>;'


def test_the_system_message_is_merged_if_the_template_rejects_it():
    template = build_template("{% if messages[0].role == 'system' %}{{ raise_exception('No.') }}{% endif %}")
    messages = Message(role="system", content="Be brief."), Message(role="user", content="Hello?")
    assert template.render_prompt(Request(messages=messages)) == "(user)Be brief.\n\nHello?;"
