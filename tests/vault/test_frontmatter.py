from hypothesis import given, settings
from hypothesis import strategies as st

from jb.vault.frontmatter import parse_properties
from jb.vault.repository import NoteRepository
from jb.vault.structure import Structure

KEYS = st.sampled_from(["tags", "Tags", "due-date", "größe", "1", "a b"])
SCALARS = st.one_of(st.text("a1é. /-", min_size=1, max_size=5), st.text("ab :#,'[]", max_size=4))
VALUES = st.one_of(
    SCALARS.map(" {}".format),
    st.lists(SCALARS, max_size=3).map(lambda items: f" [{', '.join(items)}]"),
    st.lists(SCALARS, max_size=3).map(lambda items: "".join(f"\n  - {item}" for item in items)),
)


def parse_source(source):
    return parse_properties(Structure(f"---\n{source}---\n"))


def test_plain_properties():
    properties = parse_source("Title: Kiln log\ntags: [a, b/c]\naliases:\n  - Oven\n  - The kiln\ndue:\n")
    assert properties == {"title": ("Kiln log",), "tags": ("a", "b/c"), "aliases": ("Oven", "The kiln"), "due": ()}


def test_inline_fields_are_properties_unless_front_matter_has_the_key(create_vault):
    text = (
        "---\nowner: Ann\n---\nStatus:: active\n- owner:: Bob\npassword:: daffodil\n```\nkind:: code\n```\nstd::vector"
    )
    note = NoteRepository(create_vault({"a.md": text})).notes["a.md"]
    assert note.properties == {"owner": ("Ann",), "status": ("active",), "password": ("[PASSWORD]",)}


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.tuples(KEYS, VALUES), max_size=3))
def test_plain_properties_equal_those_of_the_yaml_parser(entries):
    source = "".join(f"{key}:{value}\n" for key, value in entries)
    assert parse_source(source) == parse_source(f"# a comment selects the YAML parser\n{source}")
