import json
import tomllib

import ipywidgets
import pytest

import jb
from jb.config import load_config
from jb.views.privacy import PAGE_SIZE

NOTES = {
    "Private/Affair.md": "Dinner at eight.",
    "Biopsy.md": "On Monday. #health",
    "Wifi.md": "%%password: commentsecret%%\nThe router <b>.\npassword: bluetulip77\nSee [[Affair]].",
    "Contacts.md": "Write to ann@example.com or bob@example.com today.",
    "Latin.md": b"caf\xe9",
}
CONFIDENTIAL_TEXTS = ["Affair", "Biopsy", "Latin", "bluetulip77", "commentsecret", "ann@example.com"]


@pytest.fixture
def vault(create_vault, write_user_config):
    write_user_config("# My settings\nexclude = ['Affair']\n")
    return jb.Vault(create_vault(NOTES), ["#health"])


@pytest.fixture
def browser(shell, vault):
    return jb.views.visibility(vault).browser


def select_section(browser, section):
    browser.section_selector.value = section
    return browser.page_output.html


def click_row_button(browser, path):
    browser.page_output._handle_custom_msg({"event": "click", "value": path}, [])


def serialize_widget_state():
    return json.dumps(ipywidgets.Widget.get_manager_state(), default=str)


def test_hidden_notes_are_named_with_their_rules(browser):
    page = " ".join(browser.page_output.html.split())
    assert "<td>Biopsy.md</td> <td>#health (argument)</td>" in page
    assert "<td>Private/Affair.md</td> <td>Affair (jb.toml)</td>" in page


def test_skipped_files_are_named_with_the_reason(browser):
    page = select_section(browser, "Skipped")
    assert "Latin.md" in page
    assert "UTF-8" in page


def test_redactions_are_displayed_in_place_with_originals_on_request(browser):
    page = select_section(browser, "Redacted")
    assert "line 3:</span>\npassword: <mark>[PASSWORD]</mark>" in page
    assert "See <mark>[hidden link]</mark>." in page
    assert not any(text in page for text in CONFIDENTIAL_TEXTS)
    browser.originals_checkbox.value = True
    page = browser.page_output.html
    assert "password: <del>bluetulip77</del><mark>[PASSWORD]</mark>" in page
    assert "Write to <del>ann@example.com</del><mark>[EMAIL_" in page
    assert " or <del>bob@example.com</del><mark>[EMAIL_" in page
    assert "commentsecret" not in page


def test_tool_form_displays_what_a_model_reads(browser):
    form = browser.tool_form
    form.tool_dropdown.value = "read_note"
    form.argument_box.children[0].value = "Wifi"
    form.call_button.click()
    assert "password: [PASSWORD]" in form.result_output.html
    assert "The router &lt;b&gt;." in form.result_output.html


def test_output_and_widget_state_hold_no_name_or_secret(shell, vault):
    ipywidgets.Widget.close_all()
    view = jb.views.visibility(vault)
    view.browser.originals_checkbox.value = True
    view.browser.tool_form.call_button.click()
    for section in view.browser.section_selector.options:
        select_section(view.browser, section)
        stored_text = json.dumps(view._repr_mimebundle_()) + serialize_widget_state()
        assert [text for text in CONFIDENTIAL_TEXTS if text in stored_text] == []
    assert "2 visible to a model, 2 hidden, 1 skipped" in view.html
    assert "<td>email</td><td>2</td>" in view.html


def test_store_names_lists_names_but_no_secret(vault):
    html = jb.views.visibility(vault, store_names=True).html
    assert [text for text in CONFIDENTIAL_TEXTS if text in html] == ["Affair", "Biopsy", "Latin"]
    assert "password: <mark>[PASSWORD]</mark>" in html


def test_one_click_saves_the_typed_exclusions_for_other_notebooks(browser, vault):
    assert "this notebook only: <code>#health</code>" in browser.summary_output.html
    assert "Biopsy.md" in jb.Vault(vault.root).notes
    browser.save_button.click()
    assert "Biopsy.md" not in jb.Vault(vault.root).notes
    assert "this notebook only" not in browser.summary_output.html
    assert browser.save_button.layout.display == "none"
    assert load_config().user_file.read_text().startswith("# My settings\n")


@pytest.mark.parametrize(
    "name", ["Plain.md", "Plan [a].md", "#1 plan.md", "~plan.md", '<i>"plan".md', "tag: a.md", "ann@example.com.md"]
)
def test_row_button_excludes_exactly_its_note(shell, create_vault, name):
    root = create_vault({name: "Hidden.", "Plan a.md": "Kept."})
    browser = jb.views.visibility(root).browser
    [path] = browser.vault.notes.keys() - {"Plan a.md"}
    assert "<i>" not in select_section(browser, "Visible")
    click_row_button(browser, path)
    assert list(jb.Vault(root).notes) == ["Plan a.md"]
    assert "Visible: 1 to 1 of 1" in browser.page_output.html


def test_rule_that_matches_nothing_is_not_saved(browser):
    browser.rule_input.value = "Contcts"
    browser.exclude_button.click()
    assert "Contcts" in browser.status_output.html
    assert "badge failed" in browser.status_output.html
    assert tomllib.loads(load_config().user_file.read_text()) == {"exclude": ["Affair"]}
    browser.rule_input.value = "Contacts"
    browser.exclude_button.click()
    assert list(jb.Vault(browser.vault.root).notes) == ["Biopsy.md", "Wifi.md"]
    assert browser.rule_input.value == ""


def test_pages_are_bounded_and_reach_every_redaction(shell, create_vault):
    line = "".join(f"{'word ' * 500}p{index}@example.com " for index in range(PAGE_SIZE + 5))
    browser = jb.views.visibility(create_vault({"Long.md": line, "Short.md": "password: bluetulip77"})).browser
    page = select_section(browser, "Redacted")
    assert page.count("<mark>") == PAGE_SIZE
    assert len(page) < 20_000
    browser.next_button.click()
    assert browser.page_output.html.count("<mark>") == 6
    assert browser.next_button.disabled
    browser.filter_input.value = "short"
    assert "1 to 1 of 1" in browser.page_output.html
