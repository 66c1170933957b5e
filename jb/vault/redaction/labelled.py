"""Labelled values: on the label's line, in the lines below it, or in the column that it heads."""

import re
from collections.abc import Iterator

from jb.vault.redaction import lexicon, rules
from jb.vault.redaction.inline import ATTRIBUTE_WORDS, find_inline_values
from jb.vault.redaction.labels import Label, find_labels
from jb.vault.redaction.reading import find_nearby_values, read_value
from jb.vault.redaction.rules import Attachment, Rule
from jb.vault.redaction.seeds import MIN_SEED_WORDS
from jb.vault.redaction.spans import Span, TextView
from jb.vault.redaction.values import has_public_context
from jb.vault.structure import Structure, Table, find_enclosing

MAX_TITLE_LENGTH = 120
MIN_VALUE_LENGTH = 4
MAX_VALUE_LENGTH = 4000
MAX_SECRET_COLUMNS = 16
MAX_VALUE_COUNT = 30_000

_ATTRIBUTE = re.compile(rf"[ _-](?:{'|'.join(sorted(ATTRIBUTE_WORDS))})\b", re.I)
_TITLE_END = re.compile(r"""(?:[^:=\n]*(?P<colon>[:：=])[*_"' ]*(?:[|>][+-]?|[\[{(])?|(?: \([^)]*\))?[*_ ]*)\s*""")
_HEADING = re.compile(r"[> ]*(?:#{1,6} |\[!\w+\]|\*\*.*\*\*\s*\Z)")
_CSV_HEADER = re.compile(r"""[> ]*+"?[\w -]{1,30}+"?([,;\t])(?:"?\w[\w -]{0,30}+"?\1?)++\s*""")
_BLOCK_LINE = re.compile(
    r"\n(?: {0,3}> ?)*(?P<indent>[ \t]*)(?P<marker>(?:[-*+•]|\d{1,2}[.)]) +(?:\[.\] )?)?(?:~~(?!~))?(?P<content>.*)"
)
_ANSWER_LINE = re.compile(r"\n[-*> ]*A[*]*:(?P<value>.*)")
_WRAPPED_SENTENCE = re.compile(rf"(?: [^\W\d]+){{0,4}} (?:{'|'.join(lexicon.COPULAS.split())}) ?\n[> ]*(?=\w)(.*)")
_FIELD_NAME = re.compile(r"(?P<name>[^:=|\n]{1,60}?)(?:[:=]+[*_]*[ ]|=| [-–—→] )")
_SEED_WORDS = re.compile(r"[^\W\d_]{3,10}(?:[ ,|]+(?:\d\d?[.)]? +)?[^\W\d_]{3,10}){0,11}(?=\s*\Z)")
_NO_FIELD_VALUES = (rules.ACCOUNT, rules.PHONE, rules.CODE_NOUN, rules.LOCK, rules.PASSWORD_NOUN)


def find_labelled_values(view: TextView) -> Iterator[Span]:
    """Yield the value of each label in `view`. Past `MAX_VALUE_COUNT` values, yield the rest of the text whole."""
    all_labels, dense_regions = find_labels(view)
    yield from dense_regions
    if not all_labels:
        return
    text = view.text
    structure = Structure(text)
    block_ends: dict[Rule, int] = {}  # no line is read twice for one rule
    value_count = 0
    for line_start, line_end, line_labels in _group_by_line(text, all_labels):
        table = find_enclosing(structure.tables, line_start) if text.find("|", line_start, line_end) >= 0 else None
        if table and table.start == line_start and table.rows:
            spans = _find_column_values(structure, table, line_labels)
        else:
            spans = _find_line_values(text, line_labels, line_start, line_end, block_ends)
        for span in spans:
            value_count += 1
            if value_count > MAX_VALUE_COUNT:
                yield Span(line_start, len(text), "PASSWORD")
                return
            yield span


def _find_line_values(
    text: str, labels: list[Label], line_start: int, line_end: int, block_ends: dict[Rule, int]
) -> Iterator[Span]:
    """Yield the values of the `labels` of one line, and record in `block_ends` how far each rule has read."""
    value_end = 0
    earlier_ends = block_ends.copy()
    for label in labels:
        if label.start < value_end:
            continue
        spans = find_inline_values(text, label, line_start, min(line_end, label.end + MAX_VALUE_LENGTH))
        if spans and spans[0].start <= label.end + 3:
            value_end = spans[-1 if label.rule is rules.RECOVERY else 0].end
        is_title = line_end - line_start <= MAX_TITLE_LENGTH and not label.rule.argument
        if spans == [] and is_title and line_start >= earlier_ends.get(label.rule, 0):
            spans, end = _find_values_below(text, label, line_start, line_end)
            block_ends[label.rule] = max(end, block_ends.get(label.rule, 0))
        yield from spans or ()


def _group_by_line(text: str, labels: list[Label]) -> list[tuple[int, int, list[Label]]]:
    """Return the start, the end and the labels of each line that has any."""
    lines: list[tuple[int, int, list[Label]]] = []
    for label in labels:
        if not lines or label.end > lines[-1][1]:
            line_end = text.find("\n", label.end)
            lines.append((text.rfind("\n", 0, label.start) + 1, line_end if line_end >= 0 else len(text), []))
        lines[-1][2].append(label)
    return lines


def _find_column_values(structure: Structure, table: Table, labels: list[Label]) -> Iterator[Span]:
    text = structure.text
    header_cells = structure.get_cells(table.header)
    indexes = {cell: index for index, cell in enumerate(header_cells)}
    columns = {}
    for label in labels:
        cell = find_enclosing(header_cells, label.start)
        if cell and not label.rule.argument and not _ATTRIBUTE.match(text, label.end):
            columns[indexes[cell], label.rule] = label
    for (index, rule), label in list(columns.items())[:MAX_SECRET_COLUMNS]:
        yield from find_nearby_values(text, label.end, min(table.header.end, label.end + 100), rule)
        for start, end in structure.get_column(table, index):
            yield from _read_cell(text, start, end, rule)


def _read_cell(text: str, start: int, end: int, rule: Rule) -> list[Span]:
    end = min(end, start + MAX_VALUE_LENGTH)
    return [*read_value(text, start, end, rule, Attachment.SIGN), *find_nearby_values(text, start, end, rule)]


def _find_values_below(text: str, label: Label, line_start: int, line_end: int) -> tuple[list[Span], int]:
    """Return the values below a label in a CSV header, in a heading or at a line's end, and where reading ended."""
    if _ATTRIBUTE.match(text, label.end):
        return [], 0
    if label.rule is rules.QUESTION and (answer := _ANSWER_LINE.match(text, line_end)):
        return _read_cell(text, *answer.span("value"), rules.ANSWER), answer.end()
    if header := _CSV_HEADER.fullmatch(text, line_start, line_end):
        return _find_csv_values(text, header, label)
    is_heading = _HEADING.match(text, line_start, line_end) is not None
    title = _TITLE_END.fullmatch(text, label.end, line_end)
    has_colon = bool(title and title["colon"])
    if not is_heading and (sentence := _WRAPPED_SENTENCE.match(text, label.end, line_end + MAX_VALUE_LENGTH)):
        return read_value(text, *sentence.span(1), label.rule, Attachment.VERB), 0
    if not is_heading and not has_colon and not (title and label.start - line_start < 30):
        return [], 0
    spans: list[Span] = []
    seed_words: list[Span] = []
    position = line_end
    for index, (line, is_item) in enumerate(_read_block(text, line_end, is_heading=is_heading)):
        start, position = line.span("content")
        end = min(position, start + MAX_VALUE_LENGTH)
        if label.rule is rules.SEED and (words := _SEED_WORDS.match(text, start, end)):
            seed_words.append(Span(*words.span(), label.rule.kind))
        is_below_title = not line["marker"] if is_heading else bool(line["indent"])
        is_alone = is_below_title and title is not None and " " not in line["content"].strip()
        if index == 0 and (has_colon or is_alone) and not _FIELD_NAME.match(text, start, end):
            spans += _read_cell(text, start, end, label.rule)
        elif is_item or is_heading or not _FIELD_NAME.match(text, start, end):
            spans += _read_block_line(text, start, end, label)
        if len(spans) > MAX_VALUE_COUNT:
            break
    if sum(len(text[start:end].split()) for start, end, _ in seed_words) >= MIN_SEED_WORDS:
        spans += seed_words
    return spans, position


def _find_csv_values(text: str, header: re.Match[str], label: Label) -> tuple[list[Span], int]:
    separator = header[1]
    index = text.count(separator, header.start(), label.start)
    field = rf'(?:"[^"\n]*+"|[^{separator}\n]*+)'
    row_pattern = re.compile(rf"\n(?:{field}{separator}){{{index}}}({field}).*")
    spans: list[Span] = []
    position = header.end()
    while (row := row_pattern.match(text, position)) and separator in row[0] and len(spans) <= MAX_VALUE_COUNT:
        spans += _read_cell(text, *row.span(1), label.rule)
        position = row.end()
    return spans, position


def _read_block(text: str, position: int, *, is_heading: bool) -> Iterator[tuple[re.Match[str], bool]]:
    """Yield each line with text that belongs to a title ending at `position`, and whether it is a list item or code.

    A heading's block extends to the next heading. Any other block ends before a new paragraph.
    """
    is_first = is_continuation = True
    is_fenced = False
    while line := _BLOCK_LINE.match(text, position):
        position = line.end()
        content = line["content"].strip()
        if content.startswith(("```", "~~~")):
            is_fenced = not is_fenced
        elif content:
            is_item = bool(line["marker"] or line["indent"] or is_fenced)
            if content.startswith(("# ", "##", "---")) and not is_fenced:
                return
            if not (is_heading or is_item or is_first or is_continuation):
                return
            yield line, is_item
            is_first = False
        is_continuation = bool(content)


def _read_block_line(text: str, start: int, end: int, label: Label) -> list[Span]:
    rule = label.rule
    if end - start < MIN_VALUE_LENGTH:
        return []
    if rule is rules.QUESTION:
        return find_inline_values(text, Label(start, start, rule), start, end) or []
    if rule is rules.RECOVERY:
        return _read_cell(text, start, end, rule)
    attachment = Attachment.ADJACENT
    if field := _FIELD_NAME.match(text, start, end):
        name = field["name"].lower()
        if rule in _NO_FIELD_VALUES or name in ATTRIBUTE_WORDS or has_public_context(text, field.end()):
            return []
        if rule in (rules.LOGIN, rules.NETWORK):
            return find_inline_values(text, Label(field.end("name"), field.end("name"), rules.LOGIN), start, end) or []
        start = field.end()
        is_plural = text[label.end - 1] == "s"
        if name == "value" or (is_plural and " " not in text[start:end].strip()):
            attachment = Attachment.SIGN
    elif " " in text[start:end].strip() and not rule.pattern:
        attachment = Attachment.NEARBY
    return [*read_value(text, start, end, rule, attachment), *find_nearby_values(text, start, end, rule)]
