"""JSON schemas of the built-in tools."""

from typing import Any


def build_tool_schema(name: str, description: str, required: str, *optional: str) -> dict[str, Any]:
    properties = {key: {"type": "integer" if key == "page" else "string"} for key in (required, *optional)}
    parameters = {"type": "object", "properties": properties, "required": [required]}
    return {"name": name, "description": description, "parameters": parameters}


VAULT_TOOLS = (
    build_tool_schema(
        "search_vault", "Find passages. Dates: YYYY-MM-DD or words.", "query", "folder", "tag", "since", "until"
    ),
    build_tool_schema("read_note", "Read a note, or Note#Heading.", "name", "page"),
    build_tool_schema(
        "list_folder",
        "List notes in a path or /. tasks: open or done. property: key=value.",
        *("path", "tag", "since", "until", "tasks", "property", "links_to", "page"),
    ),
)
WEB_TOOLS = (
    build_tool_schema("web_search", "Search the web. Do it before you open any note.", "query"),
    build_tool_schema("fetch_page", "Read a URL that a search or the question gave.", "url", "page"),
)
