import random

from markdown_it import MarkdownIt

from jb.vault.structure import Structure

PARSER = MarkdownIt("commonmark").enable("table")
PREFIXES = [
    "",
    "",
    "",
    "",
    " ",
    "  ",
    "   ",
    "    ",
    "\t",
    "> ",
    ">",
    "> > ",
    "- ",
    "1. ",
    "2. ",
    "  - ",
    "> - ",
    ">   ",
]
FRAGMENTS = [
    *["```", "```", "```", "````", "~~~", "~~~", "~~~~", "```py", "~~~ a`b", "```ls``` WORD", "``` ", "", "", ""],
    *["WORD", "WORD", "WORD", "`WORD`", "a ` WORD", "`` WORD ` ``", "\\` WORD `", "` WORD ` WORD `", "# WORD"],
    *["<div>", "<!--", "-->", "<a b='`'> WORD `", "a | b", "-|-", "` | WORD `", "---", "[!note] WORD"],
]


def number_words(text):
    first, *others = text.split("WORD")
    return first + "".join(f"w{index}x{part}" for index, part in enumerate(others)), len(others)


def generate_malformed_note(rng):
    lines = []
    prefix = ""
    for _ in range(rng.randint(2, 12)):
        if rng.random() < 0.35:
            prefix = rng.choice(PREFIXES)
        lines.append(prefix + rng.choice(FRAGMENTS))
        prefix = "".join(character if character in ">\t" else " " for character in prefix)
    return number_words("\n".join(lines))


def generate_blocks(rng, depth=0):
    lines = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["text", "fence", "table", "heading", "list", "callout"][: 6 if depth < 3 else 3])
        if kind == "text":
            lines += ["WORD and `WORD` or ``a ` WORD``"]
        elif kind == "heading":
            lines += rng.choice([["## WORD"], ["# WORD ##"]]) if depth == 0 else ["WORD"]
        elif kind == "fence":
            character, other = rng.sample("`~", 2)
            marker = character * rng.randint(3, 6)
            content = ["WORD", "", "# WORD", other * 3, marker[:-1], "%% WORD", "- [ ] WORD"]
            lines += [marker + rng.choice(["", "sh"]), *rng.choices(content, k=3), marker + rng.choice(["", character])]
        elif kind == "table":
            bar = rng.choice(["", "|"])
            rows = ["WORD | WORD", ":-- | --:", "WORD | [[WORD\\|a]]", "WORD | WORD"]
            lines += [f"{bar}{row}{bar}" for row in rows]
        elif kind == "callout":
            lines += ["> [!note]", ">", *(f"> {line}" for line in generate_blocks(rng, depth + 1))]
        else:
            marker = rng.choice(["- ", "* ", "1. ", "12) "])
            first, *others = generate_blocks(rng, depth + 1)
            if "|" in first:  # markdown-it takes the list marker for a part of the table's header
                first, others = "WORD", ["", first, *others]
            lines += [marker + first, *(" " * len(marker) + line for line in others)]
        lines.append("")
    return lines


def get_reference_tokens(text):
    return [child for token in PARSER.parse(text) for child in token.children or [token]]


def get_code_words(text, word_count):
    structure = Structure(text)
    words = (f"w{index}x" for index in range(word_count))
    return {word for word in words if structure.is_code(text.index(word))}


def get_text(text, spans):
    return [text[span.start : span.end] for span in spans]


def test_well_formed_notes_match_markdown_it():
    rng = random.Random(1)
    for _ in range(300):
        text, word_count = number_words("\n".join(generate_blocks(rng)))
        structure = Structure(text)
        tokens = PARSER.parse(text)
        fence_lines = [[text.count("\n", 0, f.start), text.count("\n", 0, f.end) + 1] for f in structure.fences]
        assert fence_lines == [token.map for token in tokens if token.type == "fence"], text
        code = " ".join(token.content for token in get_reference_tokens(text) if token.type in ("fence", "code_inline"))
        assert get_code_words(text, word_count) == {f"w{n}x" for n in range(word_count) if f"w{n}x" in code}, text
        pairs = list(zip(tokens, tokens[1:], strict=False))
        expected_headings = [(int(tag.tag[1]), inline.content) for tag, inline in pairs if tag.type == "heading_open"]
        assert [(heading.level, heading.title) for heading in structure.headings] == expected_headings, text
        rows = [row for table in structure.tables for row in (table.header, *table.rows)]
        cells = [cell.replace("\\|", "|") for row in rows for cell in get_text(text, structure.get_cells(row))]
        assert cells == [inline.content for tag, inline in pairs if tag.type in ("th_open", "td_open")], text
        assert structure.comments == structure.tasks == []


def test_text_of_malformed_notes_is_never_taken_for_code():
    rng = random.Random(2)
    for _ in range(3000):
        text, word_count = generate_malformed_note(rng)
        prose = " ".join(token.content for token in get_reference_tokens(text) if token.type == "text")
        assert not [word for word in get_code_words(text, word_count) if word in prose], text


def test_tasks_and_headings_outside_code():
    text = "---\n# no\n---\n\nTitle\n===\n- [ ] open\n> 1. [x] done \n~~~\n- [ ] code\n# code\n~~~\n## C#"
    structure = Structure(text)
    assert [(task.status, task.text) for task in structure.tasks] == [(" ", "open"), ("x", "done")]
    assert get_text(text, structure.headings) == ["Title\n===", "## C#"]


def test_column_covers_both_readings_of_a_bar_in_a_link():
    text = "> Site | Password\n> --- | ---\n> [[Bank|My bank]] | hunter22\n> Shop |"
    structure = Structure(text)
    assert get_text(text, structure.get_column(structure.tables[0], 1)) == ["My bank]]", "hunter22"]
