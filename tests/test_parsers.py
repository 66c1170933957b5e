from hypothesis import given, settings
from hypothesis import strategies as st

from jb.agent.citations import extract_citations
from jb.jobs.triage_prompt import parse_proposals
from jb.models.tool_calls import parse_assistant_message
from jb.records import Message
from jb.retrieval.passages import MAX_PASSAGE_CHARS, split_passages
from jb.vault.markdown import extract_links, find_section, strip_comments, strip_markdown
from jb.vault.redaction import Redactor

FRAGMENTS = [
    *("---\n", "[[", "]]", "](", ")", "#", "# ", "\n", "\n\n", "```", "`", "%%", "|", "a ", "tags: ", "&a ", "*a"),
    *("{", "}", '"', "é", "1", ". ", "^b", "@", "password: ", "<tool_call>", "folder", ":"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=60).map("".join), st.integers(1, 40))
def test_parsers_accept_any_text_and_passages_lose_nothing(text, repeat_count):
    text *= repeat_count
    extract_links(text)
    strip_markdown(text)
    find_section(text, "a#^b")
    find_section(text, "^b")
    extract_citations("q", text, [], [])
    parse_assistant_message(Message(role="assistant", content=text), set())
    list(parse_proposals(text[:500]))
    Redactor(b"k")(text)
    assert strip_comments(text).count("\n") == text.count("\n")
    passages = [text[start:end] for start, end, _ in split_passages(text)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(len(passage) <= MAX_PASSAGE_CHARS for passage in passages)
