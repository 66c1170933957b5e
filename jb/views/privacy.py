"""A view of what a model can read in a vault. It sends nothing to a model.

Names, rules and note text go only to `TransientHTML`, so a saved notebook holds nothing but counts.
"""

import glob
import json
from collections import Counter
from enum import StrEnum
from functools import cached_property
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from jb.config import CONFIG_FILE_NAME, load_config
from jb.errors import JbError
from jb.retrieval.vault import Vault, VaultLike, open_vault
from jb.storage.config_file import save_exclusions
from jb.tools.dispatcher import Tools
from jb.tools.schemas import VAULT_TOOLS, WEB_TOOLS
from jb.vault.exclusions import get_base_path
from jb.views.html import PRIVACY_MACROS, RUN_MACROS, View, add_stylesheet, is_interactive_session, wrap_html
from jb.views.redactions import Redaction, find_redactions, read_originals
from jb.views.transient import TransientHTML

PAGE_SIZE = 25
MAX_STORED_ROWS = 1000
MAX_SUMMARY_ROWS = 12


class Section(StrEnum):
    HIDDEN = "Hidden"
    REDACTED = "Redacted"
    SKIPPED = "Skipped"
    VISIBLE = "Visible"


class PrivacyBrowser:
    """Pages through the hidden, redacted, skipped and visible notes of `vault`, and saves exclusions."""

    def __init__(self, vault: Vault, web: Any) -> None:
        self.vault = vault
        self._page_index = 0
        self.summary_output = TransientHTML()
        self.status_output = TransientHTML()
        self.page_output = TransientHTML(on_click=self._exclude_note)
        self.save_button = widgets.Button(
            description="Save the exclusions above to jb.toml", button_style="primary", layout={"width": "auto"}
        )
        self.rule_input = widgets.Text(placeholder="Folder, note, glob, #tag or key: value", layout={"width": "320px"})
        self.exclude_button = widgets.Button(description="Exclude and save", layout={"width": "auto"})
        self.section_selector = widgets.ToggleButtons(options=list(map(str, Section)), style={"button_width": "90px"})
        self.filter_input = widgets.Text(placeholder="Filter by name", layout={"width": "200px"})
        self.originals_checkbox = widgets.Checkbox(description="Show originals", indent=False, layout={"width": "auto"})
        self.previous_button = widgets.Button(description="Previous", layout={"width": "80px"})
        self.next_button = widgets.Button(description="Next", layout={"width": "80px"})
        self.tool_form = ToolForm(vault, web)

        self.save_button.on_click(lambda _: self._save_rules(find_unsaved_rules(self.vault)))
        self.exclude_button.on_click(self._exclude_typed_rule)
        self.section_selector.observe(lambda _: self._show_page(0), "value")
        self.filter_input.observe(lambda _: self._show_page(0), "value")
        self.originals_checkbox.observe(lambda _: self._show_page(self._page_index), "value")
        self.previous_button.on_click(lambda _: self._show_page(self._page_index - 1))
        self.next_button.on_click(lambda _: self._show_page(self._page_index + 1))
        self.widget = self._build_layout()
        self._reload_vault()

    def _build_layout(self) -> widgets.VBox:
        page_controls = [
            self.section_selector,
            self.filter_input,
            self.previous_button,
            self.next_button,
            self.originals_checkbox,
        ]
        return widgets.VBox(
            [
                widgets.HTML(add_stylesheet()),
                self.summary_output,
                widgets.HBox([self.save_button, self.rule_input, self.exclude_button]),
                self.status_output,
                widgets.HBox(page_controls, layout={"flex_flow": "row wrap", "margin": "12px 0 0"}),
                self.page_output,
                self.tool_form.widget,
            ]
        )

    def _reload_vault(self) -> None:
        self._rows = list_rows(self.vault)
        unsaved_rules = find_unsaved_rules(self.vault)
        summary = _render_counts(self.vault, self.vault.hidden_by, self._rows[Section.REDACTED])
        self.summary_output.set_html(wrap_html(summary + PRIVACY_MACROS.render_unsaved(self.vault, unsaved_rules)))
        self.save_button.layout.display = None if unsaved_rules else "none"
        self.tool_form.result_output.set_html("")
        self._show_page(self._page_index)

    def _show_page(self, page_index: int) -> None:
        section = Section(self.section_selector.value)
        query = self.filter_input.value.casefold()
        rows = [(path, detail) for path, detail in self._rows[section] if query in path.casefold()]
        last_page_index = max(len(rows) - 1, 0) // PAGE_SIZE
        self._page_index = max(0, min(page_index, last_page_index))
        start = self._page_index * PAGE_SIZE
        page_rows = rows[start : start + PAGE_SIZE]
        originals = {}
        if section == Section.REDACTED and self.originals_checkbox.value:
            try:
                notes = {redaction.note for _, redaction in page_rows}
                originals = {note.path: read_originals(self.vault, note) for note in notes}
            except JbError as error:
                self._show_status(str(error), "failed")
        table = PRIVACY_MACROS.render_rows(section, page_rows, start, len(rows), originals, has_buttons=True)
        self.page_output.set_html(wrap_html(table))
        self.previous_button.disabled = self._page_index == 0
        self.next_button.disabled = self._page_index == last_page_index
        self.originals_checkbox.layout.display = None if section == Section.REDACTED else "none"

    def _exclude_note(self, path: str) -> None:
        try:
            original_path = self.vault.get_original_path(path)
        except JbError as error:
            self._show_status(str(error), "failed")
        else:
            self._save_rules([build_note_rule(original_path)])

    def _exclude_typed_rule(self, _: Any) -> None:
        rule = self.rule_input.value.strip()
        if rule and self._save_rules([rule]):
            self.rule_input.value = ""

    def _save_rules(self, rules: list[str]) -> bool:
        try:
            config = load_config()
            open_vault(self.vault, config, rules)  # a saved rule that matches nothing would block the vault
            path = save_exclusions(rules, self.vault.root, config)
            self.vault.refresh()
        except (JbError, OSError) as error:
            self._show_status(str(error), "failed")
            return False
        self._reload_vault()
        self._show_status(f"{', '.join(rules)}: in {path}, for every notebook and command.", "saved")
        return True

    def _show_status(self, message: str, status: str) -> None:
        self.status_output.set_html(wrap_html(RUN_MACROS.render_notice(message, status)))


class ToolForm:
    """Calls any tool on `vault` or `web` and displays the exact text that a model would read."""

    def __init__(self, vault: Vault, web: Any) -> None:
        self._vault = vault
        self._web = web
        self._schemas = VAULT_TOOLS + WEB_TOOLS if web else VAULT_TOOLS
        tool_names = [schema["name"] for schema in self._schemas]
        self.tool_dropdown = widgets.Dropdown(options=tool_names, value="list_folder", description="tool")
        self.argument_box = widgets.HBox(layout={"flex_flow": "row wrap"})
        self.call_button = widgets.Button(description="Call")
        self.result_output = TransientHTML()
        self.tool_dropdown.observe(self._create_argument_inputs, "value")
        self.call_button.on_click(self._call_tool)
        self._create_argument_inputs()
        heading = widgets.HTML(wrap_html(PRIVACY_MACROS.render_tool_heading()))
        toolbar = widgets.HBox([self.tool_dropdown, self.call_button])
        self.widget = widgets.VBox([heading, toolbar, self.argument_box, self.result_output])

    @cached_property
    def _tools(self) -> Tools:
        """Created at the first call, because it indexes the vault."""
        return Tools(self._vault, self._web, config=self._vault.config)

    def _create_argument_inputs(self, _: Any = None) -> None:
        names = self._schemas[self.tool_dropdown.index]["parameters"]["properties"]
        self.argument_box.children = [widgets.Text(description=name, layout={"width": "260px"}) for name in names]

    def _call_tool(self, _: Any) -> None:
        name = self.tool_dropdown.value
        values = {field.description: field.value for field in self.argument_box.children if field.value}
        arguments = json.dumps(values, ensure_ascii=False)
        try:
            result = PRIVACY_MACROS.render_tool_result(f"{name} {arguments}", self._tools.call(name, arguments))
        except JbError as error:
            result = RUN_MACROS.render_notice(str(error), "failed")
        self.result_output.set_html(wrap_html(result))


def list_rows(vault: Vault) -> dict[Section, list[tuple[str, Any]]]:
    """Return the rows of each section of `vault`: a path, and its rules, redaction, skip reason or tags."""
    return {
        Section.HIDDEN: sorted(vault.hidden_notes.items()),
        Section.REDACTED: [(redaction.note.path, redaction) for redaction in find_redactions(vault)],
        Section.SKIPPED: sorted(vault.skipped.items()),
        Section.VISIBLE: [(path, [f"#{tag}" for tag in note.tags]) for path, note in vault.notes.items()],
    }


def find_unsaved_rules(vault: Vault) -> list[str]:
    """Return the exclusions that were passed to `vault` and that no `jb.toml` has for it."""
    base = get_base_path(vault.root)
    saved_rules = {
        rule.text for rule in vault.policy.exclusions if rule.origin == CONFIG_FILE_NAME and rule.base == base
    }
    return [rule for rule in vault.exclude if rule not in saved_rules]


def build_note_rule(path: str) -> str:
    """Return an exclusion for the note at `path` that is not parsed as a glob, a tag or a property."""
    rule = glob.escape(path)
    if rule.startswith(("#", "~")) or ":" in rule:
        return f"./{rule}"
    return rule


def _count_hidden_notes_by_origin(vault: Vault) -> Counter[str]:
    """Count by where each rule was written, because the text of a rule can be a hidden note's name."""
    origins = {str(rule): rule.origin or rule.text for rule in vault.policy.exclusions}
    counts: Counter[str] = Counter()
    for labels in vault.hidden_notes.values():
        counts.update({origins.get(label, "not in include") for label in labels})
    return counts


def _render_counts(vault: Vault, hidden_counts: Counter[str], redacted_rows: list[tuple[str, Redaction]]) -> Markup:
    counts_by_title = {
        "Hidden, by rule": hidden_counts,
        "Redacted, by kind": Counter(redaction.kind for _, redaction in redacted_rows),
        "Skipped, by reason": vault.skipped_counts,
    }
    return PRIVACY_MACROS.render_counts(vault, counts_by_title, MAX_SUMMARY_ROWS)


def _render_static_form(vault: Vault, store_names: bool) -> Markup:
    rows = list_rows(vault)
    if not store_names:
        counts = _render_counts(vault, _count_hidden_notes_by_origin(vault), rows[Section.REDACTED])
        return counts + PRIVACY_MACROS.render_storage_notice()
    html = _render_counts(vault, vault.hidden_by, rows[Section.REDACTED])
    for section in (Section.HIDDEN, Section.REDACTED, Section.SKIPPED):
        html += PRIVACY_MACROS.render_rows(section, rows[section][:MAX_STORED_ROWS], 0, len(rows[section]), {})
    return html


class PrivacyView(View):
    """The result of `visibility`. `browser` is None in a headless session, whose runner would store widget state."""

    def __init__(self, vault: Vault, web: Any, store_names: bool) -> None:
        self.browser = PrivacyBrowser(vault, web) if is_interactive_session() else None
        self.widget = self.browser.widget if self.browser else None
        self.html = add_stylesheet(wrap_html(_render_static_form(vault, store_names)))


def visibility(vault: VaultLike = None, web: Any = False, *, store_names: bool = False) -> PrivacyView:
    """Return a view of each hidden note with its rules, each redaction in place, and the skipped files.

    In JupyterLab it also saves exclusions to the user's `jb.toml`, and calls any tool.

    Args:
        vault: A `Vault` or its directory. None is the configured vault, or else the demo.
        web: True or a `Web` to include the web tools.
        store_names: Whether the output that is saved in the notebook lists names, rules and redacted lines, up to
            1,000 rows of each kind. By default it has only counts. It never has the text that redaction replaces.
    """
    return PrivacyView(open_vault(vault, load_config()), web, store_names)
