from datetime import date
from typing import Literal

import pytest

import jb


def get_weather(city: str, day: date | None = None, unit: Literal["C", "F"] = "C") -> dict:
    """Return the forecast.

    Args:
        city: A city's name.
    """
    if city == "Atlantis":
        raise KeyError("no station; write to help@example.com")
    return {"city": city, "weekday": day and f"{day:%A}", "high": f"9 {unit}"}


def test_schema_comes_from_signature_and_docstring():
    [schema] = jb.Tools(None, functions=[get_weather]).schemas
    assert (schema["name"], schema["description"]) == ("get_weather", "Return the forecast.")
    assert schema["parameters"]["required"] == ["city"]
    assert schema["parameters"]["properties"]["city"] == {"type": "string", "description": "A city's name."}
    assert schema["parameters"]["properties"]["unit"] == {"type": "string", "enum": ["C", "F"], "default": "C"}


def test_arguments_are_converted_and_the_result_is_an_excerpt():
    text = jb.Tools(None, functions=[get_weather]).call("get_weather", {"city": "Wick", "day": "2026-03-05"})
    assert "[1] get_weather\n" in text and '"weekday": "Thursday"' in text and '"high": "9 C"' in text


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "Invalid arguments for get_weather: city: Field required"),
        ({"city": "Wick", "unit": "K"}, "unit: Input should be 'C' or 'F'"),
        ({"city": "Wick", "wind": 1}, "wind: unknown name"),
        ("[1]", "takes a JSON object"),
        ({"city": "Atlantis"}, "get_weather raised KeyError: 'no station; write to [EMAIL"),
    ],
)
def test_failures_are_tool_errors(arguments, expected):
    text = jb.Tools(None, functions=[get_weather]).call("get_weather", arguments)
    assert text.startswith("Error: ") and expected in text


def test_arguments_and_result_are_redacted_and_bounded(create_vault):
    received = []

    def look_up(json: list[str]) -> str:
        received.extend(json)
        return "Project Falcon is late. " * 100_000

    tools = jb.Tools(jb.Vault(create_vault({"a.md": "a"}), redact=["Project Falcon"]), functions=[look_up])
    text = tools.call("look_up", {"json": ["Project Falcon"]})
    assert text.startswith("The start of the result") and "Falcon" not in text and len(text) < 10_000
    assert received == [tools.redact("Project Falcon")]


def test_function_result_cannot_reach_the_web():
    def read_calendar() -> str:
        return "Biopsy, see https://clinic.example/42"

    outgoing = []
    web = jb.Web(lambda query: outgoing.append(query) or [], outgoing.append)
    tools = jb.Tools(None, web, functions=[read_calendar], question="What is next?")
    tools.call("read_calendar")
    tools.call("web_search", {"query": "biopsy"})
    tools.call("fetch_page", {"url": "https://clinic.example/42"})
    assert outgoing == ["What is next?"]


def test_unusable_functions_are_refused():
    def take_untyped(value): ...
    def take_many(*values: int): ...
    def take_tools(tools: jb.Tools): ...
    def read_note(name: str): ...
    async def run_later(): ...

    for function in (take_untyped, take_many, take_tools, read_note, run_later, lambda: 1, "text"):
        with pytest.raises(jb.JbError, match=getattr(function, "__name__", "text")):
            jb.Tools(None, functions=[function])
