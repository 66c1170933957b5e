"""Turns a typed Python function into a tool."""

import inspect
import json
import re
from collections.abc import Callable
from typing import Any, get_type_hints

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from jb.errors import JbError, ToolError, format_validation_error
from jb.records import Excerpt, Result
from jb.retrieval.passages import MAX_PASSAGE_CHARS, split_range
from jb.tools.formatting import PASSAGES_PER_PAGE, hash_text

MAX_REDACTED_CHARS = 100_000  # Far more than is shown, so that no secret is cut before it is recognized.
_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


class _CompactSchema(GenerateJsonSchema):
    """Omits titles, which repeat the parameter names."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class FunctionTool:
    """A user's function, with a schema built from its signature and docstring.

    Args:
        function: A synchronous function with a type annotation on every parameter.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name: str = getattr(function, "__name__", "")
        if not callable(function) or not _TOOL_NAME.fullmatch(self.name) or inspect.iscoroutinefunction(function):
            raise JbError(f"A tool must be a synchronous function with an ASCII name, not {function!r:.80}.")
        self._function = function
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        descriptions = {parameter.arg_name: parameter.description for parameter in docstring.params}
        try:
            self._arguments_model = _create_arguments_model(function, descriptions)
            parameters = self._arguments_model.model_json_schema(schema_generator=_CompactSchema)
        except (PydanticUserError, NameError) as error:
            raise JbError(
                f"The types of tool {self.name!r} have no JSON schema: {str(error).splitlines()[0]}"
            ) from None
        parameters = {key: value for key, value in parameters.items() if key not in ("title", "additionalProperties")}
        description = " ".join((docstring.description or "").split())
        self.schema: dict[str, Any] = {
            "name": self.name,
            "description": description,
            "parameters": {"required": []} | parameters,
        }

    def execute(self, arguments: dict[str, Any], redact: Callable[[str], str]) -> Result:
        """Validate `arguments`, call the function, and return its result as citable excerpts.

        Args:
            arguments: The parsed JSON object that the model wrote.
            redact: Applied to the strings in `arguments` and to the result.
        """
        try:
            values = self._arguments_model.model_validate_json(json.dumps(_redact_strings(arguments, redact)))
        except ValidationError as error:
            raise ToolError(f"Invalid arguments for {self.name}: {format_validation_error(error)}.") from None
        fields = self._arguments_model.model_fields
        keywords = {str(fields[name].alias): value for name, value in values if name in values.model_fields_set}
        try:
            output = self._function(**keywords)
            text = output if isinstance(output, str) else to_json(output, fallback=str, indent=1).decode()
        except Exception as error:  # Every tool call needs a reply, whatever the user's code raises.
            raise ToolError(f"{self.name} raised {type(error).__name__}: {str(error)[:MAX_REDACTED_CHARS]}") from error
        text = redact(text[:MAX_REDACTED_CHARS].encode(errors="replace").decode()).strip()
        if output is None or not text:
            return Result(summary=f"{self.name} returned nothing.")
        spans = list(split_range(text, 0, len(text), MAX_PASSAGE_CHARS))
        excerpts = tuple(
            Excerpt(source=self.name, text=text[start:end], place="tool result", hash=hash_text(text))
            for start, end in spans[:PASSAGES_PER_PAGE]
        )
        extent = "The start of the result" if len(spans) > PASSAGES_PER_PAGE else "The result"
        return Result(summary=f"{extent} of {self.name} follows.", excerpts=excerpts)


def _create_arguments_model(function: Callable[..., Any], descriptions: dict[str, str | None]) -> type[BaseModel]:
    annotations = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for number, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if name not in annotations or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise JbError(f"Parameter {name!r} of tool {function.__name__!r} must be a typed keyword parameter.")
        options: dict[str, Any] = {"description": descriptions[name]} if descriptions.get(name) else {}
        if parameter.default is not parameter.empty:
            options["default"] = parameter.default
        # The name is an alias, since `json`, `schema` or `_id` would not be valid as a field name.
        fields[f"argument_{number}"] = annotations[name], Field(alias=name, **options)
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def _redact_strings(value: Any, redact: Callable[[str], str]) -> Any:
    match value:
        case str():
            return redact(value)
        case list():
            return [_redact_strings(item, redact) for item in value]
        case dict():
            return {redact(key): _redact_strings(item, redact) for key, item in value.items()}
    return value
