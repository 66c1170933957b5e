"""Tracks the notebook variables that a widget's vault came from, so that the widget never uses outdated rules."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from IPython.core.getipython import get_ipython

from jb.config import Config
from jb.errors import JbError
from jb.retrieval.vault import Vault, open_vault
from jb.vault.repository import to_tuple

RULE_PARAMETERS = ("exclude", "include")
# An indented `name=` without spaces is a keyword argument.
_ASSIGNMENT = r"^{name}[=:]|^[ \t]*{name}(?: +=(?!=)| *[+|]=|\.(?:append|extend|insert|add)\b)"


class VaultSelection(NamedTuple):
    """A vault, and the rules in the notebook's parameters that it does not have yet."""

    vault: Vault
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()


class NotebookVault:
    """The current value of a vault that was passed to a widget. Outside IPython it is always `vault`.

    It tracks each variable that refers to `vault`, and the parameters `exclude` and `include` if the current cell or
    a cell that assigns such a variable reads them. A failed cell leaves a variable at its previous value, which may
    hide less than the user intends, so there is no vault until that cell succeeds.

    Args:
        vault: The vault that the widget was given.
    """

    def __init__(self, vault: Vault) -> None:
        self._shell: Any = get_ipython()
        self._namespace: dict[str, Any] = self._shell.user_ns if self._shell else {}
        self._selection = VaultSelection(vault)
        self._restricted_vault = vault
        self._last_finished_cell = self._get_last_cell_number()
        self._vault_variables = [
            name for name, value in self._namespace.items() if value is vault and not name.startswith("_")
        ]
        cell_numbers = [self._last_finished_cell, *map(self._find_assigning_cell, self._vault_variables)]
        source = "\n".join(map(self._get_cell_source, cell_numbers))
        self._rule_variables = [
            name for name in RULE_PARAMETERS if name in self._namespace and _reads_variable(source, name)
        ]

    def observe_cells(self, callback: Callable[[], None]) -> None:
        """Call `callback` after each cell that the notebook executes."""

        def handle_finished_cell(_result: Any) -> None:
            self._last_finished_cell = self._get_last_cell_number()
            callback()

        if self._shell:
            self._shell.events.register("post_run_cell", handle_finished_cell)

    def get_selection(self) -> VaultSelection:
        """Return what the variables now describe, without reading the vault. Raise JbError if that is uncertain."""
        for name in (*self._rule_variables, *self._vault_variables):
            self._check_variable(name)
        vault = self._get_assigned_vault()
        exclude = tuple(rule for rule in self._get_rules("exclude") if rule not in vault.exclude)
        include = self._get_rules("include")
        return VaultSelection(vault, exclude, () if include in vault.allow_lists else include)

    def open(self, config: Config) -> Vault:
        """Return the vault of `get_selection`, refreshed with `config`. Raise JbError if a rule matches nothing."""
        selection = self.get_selection()
        if selection == self._selection:
            return open_vault(self._restricted_vault, config)
        self._restricted_vault = open_vault(selection.vault, config, selection.exclude, selection.include)
        self._selection = selection
        return self._restricted_vault

    def _check_variable(self, name: str) -> None:
        if name not in self._namespace:
            raise JbError(f"The variable `{name}` was deleted. Run the cell that sets it again.")
        cell_number = self._find_assigning_cell(name)
        if cell_number in self._shell.history_manager.exceptions:
            raise JbError(
                f"Cell [{cell_number}], which sets `{name}`, failed, so the exclusions may be out of date. "
                "Correct that cell and run it again."
            )
        if cell_number > self._last_finished_cell:
            raise JbError(f"Cell [{cell_number}], which sets `{name}`, is still running. Wait until it finishes.")

    def _get_assigned_vault(self) -> Vault:
        """Return the value of the vault variable that was assigned last."""
        if not self._vault_variables:
            return self._selection.vault
        name = max(self._vault_variables, key=self._find_assigning_cell)
        vault = self._namespace[name]
        if not isinstance(vault, Vault) or vault.root != self._selection.vault.root:
            raise JbError(f"`{name}` is no longer the vault {self._selection.vault.root}. Run the panel's cell again.")
        return vault

    def _get_rules(self, name: str) -> tuple[str, ...]:
        if name not in self._rule_variables:
            return ()
        rules = self._namespace[name] or ()
        if not isinstance(rules, str | list | tuple | set) or not all(isinstance(rule, str) for rule in rules):
            raise JbError(f"Invalid {name}={rules!r:.80}: expected a list of strings.")
        return to_tuple(rules)

    def _find_assigning_cell(self, name: str) -> int:
        """Return the number of the last cell that assigns `name`, or 0. Its source need not be valid Python."""
        assignment = re.compile(_ASSIGNMENT.format(name=re.escape(name)), re.M)
        cell_numbers = range(self._get_last_cell_number(), 0, -1)
        return next((number for number in cell_numbers if assignment.search(self._get_cell_source(number))), 0)

    def _get_last_cell_number(self) -> int:
        return self._shell.execution_count - 1 if self._shell else 0

    def _get_cell_source(self, cell_number: int) -> str:
        return str(self._namespace.get(f"_i{cell_number}", ""))


def _reads_variable(source: str, name: str) -> bool:
    """Return whether `name` occurs in `source` other than as an attribute, a keyword or an assignment's target."""
    return bool(re.search(rf"(?<![.\w]){name}\b(?!\s*=)", source))
