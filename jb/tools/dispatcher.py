"""Validates tool calls and dispatches them. Every call returns a bounded result."""

import json
import re
import time
from collections.abc import Callable, Iterable
from copy import replace
from datetime import date
from typing import Any

from jb.config import DEMO_TODAY, Config, load_config
from jb.errors import JbError, ToolError
from jb.models.tool_calls import parse_json_object
from jb.records import Result
from jb.retrieval.vault import Vault, VaultLike
from jb.tools.formatting import format_tool_result
from jb.tools.schemas import VAULT_TOOLS, WEB_TOOLS
from jb.tools.vault_tools import NoteError, VaultTools
from jb.tools.web_tools import WebTools
from jb.vault.redaction import Redactor
from jb.vault.repository import get_redactor
lazy from jb.tools.function_tools import FunctionTool
lazy from jb.tools.web_search import Web

MAX_ARGUMENT_CHARS = 20_000
MAX_ERROR_CHARS = 400
VAULT_TOOL_NAMES = frozenset(schema["name"] for schema in VAULT_TOOLS)


class Tools:
    """The tools of one run.

    Args:
        vault: The vault to read, or None for the web alone.
        web: A `Web`, or True for the one that `jb.toml` configures.
        functions: Typed Python functions to offer as further tools.
        today: The date that relative dates refer to. The default is the current date.
        question: The user's question. Its URLs may be fetched and its words sent to the search engine.
        refresh_vault: Whether each call first checks the vault for edits.
        config: The configuration, if the caller has already loaded it.
    """

    def __init__(
        self,
        vault: VaultLike,
        web: Web | bool = False,
        *,
        functions: Iterable[Callable[..., Any]] = (),
        today: date | None = None,
        question: str = "",
        refresh_vault: bool = True,
        config: Config | None = None,
    ) -> None:
        self.functions = (functions,) if callable(functions) else tuple(functions or ())
        if not vault and not web and not self.functions:
            raise JbError("No source to research: pass a vault, web=True or a tool function.")
        config = config or load_config()
        if web is True:
            web = Web.configured(config=config)
        if vault and not isinstance(vault, Vault):
            vault = Vault(vault, config=config)
        self.vault = vault if isinstance(vault, Vault) else None
        self.web = web or None
        self.today = today or (DEMO_TODAY if self.vault and self.vault.is_demo else date.today())
        self.has_read_notes = False  # Once true, the model's arguments may contain private text.
        self.schemas: tuple[dict[str, Any], ...] = ()
        self._default_redactor = get_redactor(self.vault, config)
        self._handlers: dict[str, Callable[..., Result]] = {}
        if self.vault:
            vault_tools = VaultTools(self.vault, self.today, refresh_vault)
            self.schemas += VAULT_TOOLS
            self._handlers |= {
                "search_vault": vault_tools.search_vault,
                "read_note": vault_tools.read_note,
                "list_folder": vault_tools.list_folder,
            }
        if self.web:
            web_tools = WebTools(self.web, question, lambda text: self.redact(text), lambda: self.has_read_notes)
            self.schemas += WEB_TOOLS
            self._handlers |= {"web_search": web_tools.search_web, "fetch_page": web_tools.fetch_page}
        self._function_tools: dict[str, FunctionTool] = {}
        for function in self.functions:
            tool = FunctionTool(function)
            if any(schema["name"] == tool.name for schema in (*self.schemas, *VAULT_TOOLS, *WEB_TOOLS)):
                raise JbError(f"There is already a tool named {tool.name!r}. Rename the function.")
            self.schemas += (tool.schema,)
            self._function_tools[tool.name] = tool

    @property
    def redact(self) -> Redactor:
        """The vault's current redactor, or the configured one if there is no vault."""
        return self.vault.redact if self.vault else self._default_redactor

    def call(self, name: str, arguments: str | dict[str, Any] = "{}") -> str:
        """Run a tool and return exactly the text that a model would read.

        Args:
            name: The tool's name.
            arguments: A dict, or JSON text of an object.
        """
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, default=str)
        result = self.execute_tool(name, arguments)
        excerpts = [replace(excerpt, number=number) for number, excerpt in enumerate(result.excerpts, 1)]
        return format_tool_result(result.summary, excerpts)

    def execute_tool(self, name: str, arguments: str) -> Result:
        """Run a tool. A failure is returned as a result whose summary starts with `Error:`.

        Args:
            name: The tool's name.
            arguments: JSON text of an object.
        """
        start_time = time.perf_counter()
        try:
            result = self._dispatch_call(name, arguments)
        except JbError as error:
            result = Result(
                summary=f"Error: {' '.join(self.redact(str(error)).split())[:MAX_ERROR_CHARS]}",
                notes=tuple(note.path for note in error.notes) if isinstance(error, NoteError) else (),
                outage=isinstance(error, ToolError) and error.outage,
            )
        if name in self._function_tools or name in VAULT_TOOL_NAMES:
            self.has_read_notes = True
        return replace(result, seconds=result.seconds or time.perf_counter() - start_time)

    def _dispatch_call(self, name: str, arguments: str) -> Result:
        schema = next((tool["parameters"] for tool in self.schemas if tool["name"] == name), None)
        if schema is None:
            raise ToolError(f"There is no tool {name!r:.60}. Use {', '.join(tool['name'] for tool in self.schemas)}.")
        parsed = parse_json_object(arguments.strip() or "{}") if len(arguments) <= MAX_ARGUMENT_CHARS else None
        if name not in self._function_tools:
            return self._handlers[name](**self._validate_arguments(name, schema, parsed))
        if parsed is None:
            raise ToolError(f"{name} takes a JSON object of at most {MAX_ARGUMENT_CHARS:,} characters.")
        return self._function_tools[name].execute(parsed, self.redact)

    def _validate_arguments(self, name: str, schema: dict[str, Any], parsed: dict[str, Any] | None) -> dict[str, Any]:
        """Return the redacted arguments of a built-in tool. Empty values count as omitted."""
        values = {key: value for key, value in (parsed or {}).items() if value not in (None, "", False, [], {})}
        if name == "list_folder":
            values.setdefault("path", "/")
        if name == "search_vault" and values.keys() & {"since", "until"}:
            values.setdefault("query", "")
        has_valid_types = all(type(value) in (str, int) for value in values.values())
        has_valid_keys = {*schema["required"]} <= values.keys() <= schema["properties"].keys()
        if parsed is None or not has_valid_types or not has_valid_keys:
            required, *optional = schema["properties"]
            optional_hint = f" It also takes {', '.join(optional)}." if optional else ""
            raise ToolError(f'{name} takes a JSON object such as {{"{required}": "..."}}.{optional_hint}')
        if not re.fullmatch(r"[1-9]\d{0,5}", str(values.get("page", 1))):
            raise ToolError("page is a number from 1.")
        return {key: int(value) if key == "page" else self.redact(str(value)) for key, value in values.items()}
