"""Validation of papermill parameters. Papermill only warns of an unknown name, and passes `false` as a string."""

import ast
import difflib
from types import NoneType
from typing import Any

lazy from IPython.core.getipython import get_ipython

from jb.errors import JbError

_INJECTED_CELL_HEADER = "# Parameters\n"
_ALLOWED_TYPES: dict[type, tuple[type, ...]] = {
    bool: (bool,),
    int: (int, NoneType),
    float: (int, float, NoneType),
    str: (str, NoneType),
    list: (list, str, NoneType),
}


def check_parameters(cells: list[str] | None = None) -> None:
    """Raise JbError if a parameter that papermill injected has no default, or a type unlike its default's.

    Args:
        cells: The source of the executed cells, in order. None is the kernel's input history.
    """
    shell: Any = get_ipython()
    cells = cells or shell.user_ns["In"]
    injected_index = next((index for index, cell in enumerate(cells) if cell.startswith(_INJECTED_CELL_HEADER)), None)
    if injected_index is None:
        return
    defaults = _parse_assignments(cells[injected_index - 1])
    for name, value in _parse_assignments(cells[injected_index]).items():
        if name not in defaults:
            suggestions = difflib.get_close_matches(name, defaults, 1) or defaults
            raise JbError(f"This notebook has no parameter {name!r}. Did you mean {', '.join(suggestions)}?")
        default = defaults[name]
        allowed_types = _ALLOWED_TYPES.get(type(default))
        if allowed_types and type(value) not in allowed_types:
            hint = "Write True or False." if isinstance(default, bool) else "Use -r for text and -y for a list."
            raise JbError(f"Invalid parameter {name}={value!r}: expected {type(default).__name__}. {hint}")


def _parse_assignments(cell: str) -> dict[str, Any]:
    assignments = (node for node in ast.parse(cell).body if isinstance(node, ast.Assign))
    return {ast.unparse(node.targets[0]): _evaluate_literal(node.value) for node in assignments}


def _evaluate_literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:  # the user replaced the default with an expression
        return None
