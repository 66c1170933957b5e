import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jb.vault.fields import is_in_table, iter_property_rows, iter_table_rows
from jb.vault.frontmatter import parse_properties
from jb.vault.links import find_links, mask_links
from jb.vault.markdown import extract_links, find_section, strip_comments, strip_markdown
from jb.vault.structure import Structure
from jb.vault.tags import extract_tags, find_possible_tags

FRAGMENTS = '---\n,[[,]],](,),[,]: ,#,\n,\n\n,```,`,%%,|,-,a ,tags: ,&a ,*a,{,",> ,- ,obsidian://,?file=,<'.split(",")


def get_tags(text):
    structure = Structure(text)
    return extract_tags(structure, parse_properties(structure))


def test_yaml_aliases_and_nesting_are_not_expanded():
    aliases = "k0: &k0 [x, x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(80))
    for front_matter in (aliases, "a: " + "[" * 100_000 + "\n"):
        assert get_tags(f"---\n{front_matter}tags: kept\n---\n") == ("kept",)


def test_tags():
    text = "---\ntags: [A/b]\ntitle: '#no'\n---\n#c #12 a#d #🌱 `#e` [Templates](#javascript-templates) (#f) _#g_"
    assert get_tags(text) == ("a/b", "c", "🌱", "f", "g")


def test_properties():
    text = "---\nStatus: Active\nempty:\nwith: [Ann, '[[Bob]]']\nup: [[Home]]\nnested: {a: b}\n---\n"
    expected = {
        "status": ("Active",),
        "empty": (),
        "with": ("Ann", "[[Bob]]"),
        "up": ("[[Home]]",),
        "nested": ("a", "b"),
    }
    assert parse_properties(Structure(text)) == expected


def test_field_rows():
    text = "---\nwith: ['Ann', Bob]\n---\n> Car | Bar\n> -|-\n> Volvo | 2.4\n> Skoda |\n\nend"
    rows = [*iter_property_rows(text), *iter_table_rows(text)]
    assert [[(name, text[start:end]) for name, (start, end) in row.cells] for row in rows] == [
        [("with", "Ann"), ("with", "Bob")],
        [("Car", "Volvo"), ("Bar", "2.4")],
        [("Car", "Skoda")],
    ]
    assert [is_in_table(text, text.index(word)) for word in ("Volvo", "end")] == [True, False]


def test_links():
    text = "[[A|x]] ![[B#h]] | [[C\\|y]] | [t](My%20D.md) [w](https://example.com) obsidian://open?file=E\n[1]: F.md"
    assert extract_links(text) == ["A", "B", "C", "My D.md", "E", "F.md"]
    assert find_links(text)[1] == (9, 16, "B", "h", "", True, False)
    assert strip_markdown("**[[a/B#h]]** [[A|x]] [w](https://example.com)") == "B x w"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a %%x\ny%% b `%%` c", "a \n b `%%` c"),
        ("```\n%%time\n```\n```\n%%time\n```", "```\n%%time\n```\n```\n%%time\n```"),
        ("~~~mermaid\n%% a\n~~~\ntext %%secret%%", "~~~mermaid\n%% a\n~~~\ntext "),
        ("%%\nx\n%%\nkept\n> %%\n> y\n> %%\nkept", "\n\n\nkept\n> \n\n\nkept"),
        ("kept\n%%\nnever closed", "kept\n\n"),
        ("100%% a\n%%secret%%\n50%% b", "100\n\n b"),
        ("100%% a\n\n%%\nsecret\n%%\n\n50%% b", "100\n\n\n\n\n\n b"),
        ("    x %% y\n\n%%\nsecret\n%%", "    x \n\n\n\n"),
        ("%% see `%%` secret %% kept", " kept"),
    ],
)
def test_comments_under_any_reading_are_removed(text, expected):
    assert strip_comments(text) == expected


def test_section_is_not_cut_at_a_comment_in_code():
    text = "## Backup\n~~~sh\n# nightly\n~~~\nend\n## Next"
    assert text[slice(*find_section(text, "Backup"))] == text.removesuffix("## Next")


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40).map("".join))
def test_any_text_parses_and_keeps_its_line_count(text):
    get_tags(text)
    find_possible_tags(Structure(text), has_code=True)
    assert mask_links(strip_comments(text), lambda target: True).count("\n") == text.count("\n")
