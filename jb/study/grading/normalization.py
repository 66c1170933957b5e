"""An answer as comparable tokens: numbers, dates and units in one spelling, and no stop words."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple


def _parse_variant_table(rows: str) -> dict[str, str]:
    """Map each variant in "canonical/variant/variant ..." to its canonical form."""
    return {form: row.split("/")[0] for row in rows.split() for form in row.split("/")}


def parse_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NUMBERS = _parse_variant_table("""0/zero 1/one/first/once/eins/一 2/two/second/twice/zwei/二/两 3/three/third/drei/三
    4/four/fourth/vier/四 5/five/fifth/funf/五 6/six/sixth/sechs/六 7/seven/seventh/sieben/七 8/eight/eighth/acht/八
    9/nine/ninth/neun/九 10/ten/tenth/zehn 11/eleven/eleventh 12/twelve/twelfth/zwolf 13/thirteen/thirteenth
    14/fourteen/fourteenth 15/fifteen/fifteenth 16/sixteen/sixteenth 17/seventeen/seventeenth 18/eighteen/eighteenth
    19/nineteen/nineteenth 20/twenty/twentieth 30/thirty/thirtieth 40/forty/fortieth 50/fifty/fiftieth 60/sixty
    70/seventy 80/eighty 90/ninety""")
_SCALES = _parse_variant_table("""10/十 12/dozen 100/hundred/hundert/百 1000/thousand/tausend/千 10000/万
    1000000/million/millionen 100000000/亿 1000000000/billion/bn/milliarde/milliarden""")
MONTHS = _parse_variant_table("""january/jan/januar february/feb/februar march/mar/marz april/apr may/mai
    june/jun/juni july/jul/juli august/aug september/sep/sept october/oct/oktober november/nov
    december/dec/dezember""")
UNITS = _parse_variant_table("""dollar/$/usd pound/£/gbp/lb/lbs euro/€/eur percent/%/prozent km/kilometre/kilometer
    m/metre/meter cm/centimetre/centimeter mm/millimetre/millimeter mile/mi foot/feet/ft inch kg/kilogram/kilo g/gram
    mg/milligram l/litre/liter ml/millilitre/milliliter second/sec minute/min hour/hr/hrs day week month gallon
    year/yr/yrs/jahre/jahren/年 c/celsius f/fahrenheit am pm""")
CANONICAL_FORMS = (
    MONTHS
    | UNITS
    | _parse_variant_table("or/oder/或 and/und/&/和 not/never/neither/nor/nicht/kein/keine bc/bce yes/ja no/nein")
)
_STOP_WORDS = parse_word_set("""a an the of in on at to by for from with as is are was were be been has have had do does
    did it its his her their s that about around approximately roughly during between mr mrs ms dr sir
    der die das den dem des ein eine einer von im ist""")
SEPARATORS = parse_word_set(", . or and")
_NON_CONTENT_WORDS = _STOP_WORDS | SEPARATORS
CJK = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"(?:(?<![^\s(])-)?\d+(?:\.\d+)?|[{CJK}$£€%&,.]|[^\W\d_{CJK}]+")
_MONTH_NAMES = list(dict.fromkeys(MONTHS.values()))


class Token(NamedTuple):
    text: str
    is_capitalized: bool = False
    follows_content_word: bool = False

    @property
    def is_number(self) -> bool:
        return self.text[-1].isdecimal()


def _format_date(year: str, month: str, day: str) -> str:
    if int(month) > 12:
        month, day = day, month
    return f" {day} {_MONTH_NAMES[int(month) - 1]} {year} " if 1 <= int(month) <= 12 else f" {year} {month} {day} "


_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\b(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)", lambda m: _format_date(m[1], m[2], m[3])),
    (r"(\d{4}) ?年 ?(\d\d?) ?月(?: ?(\d\d?) ?[日号])?", lambda m: _format_date(m[1], m[2], m[3] or "") + " "),
    (r"\b(\d\d?)[./](\d\d?)[./](\d{4})\b", lambda m: _format_date(m[3], m[2], m[1])),
    (r"\b(\d\d)(\d\d)[–-](\d\d)\b(?!-)", r"\1\2 \1\3"),
    (r"(?<=\b\d{4})[ /](?=\d{4}[ /]\d{4}\b)|(?<=\d{4}[ /]\d{4})[ /](?=\d{4}\b)", " , "),
    (r"(?<![\d.,:])(\d{1,3}) (?=\d{3}\b)", r"\1"),
    (r"(?m)^ *\d\d?[.)] (?=\D.*\n *\d\d?[.)] )", ""),
    (r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\d):00\b|(?<=\d),(?=\d{3}(?!\d))|(?<=[1-9])\.(?=\d00\b(?<=000)|\d{3}[.,]\d)", ""),
    (r"(?<=\d),(?=\d\d?(?![\d,]))", "."),
    (r"(?<=[a-z]{2})(?=[A-Z][a-z])", " "),
    (rf"(?i)\b((?:{'|'.join(_MONTH_NAMES)})(?: \d\d?,)? [12]\d{{3}})\d{{1,3}}\b", r"\1"),
    (r"(?<![^\W\d])([^\W\d])\.(?=[^\W\d]\.)", r"\1"),
    (r"\b([A-Z]|Mrs?|Dr|St|Jr|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)\.|\b(\d\d?)\.(?= [JFMASOND][a-z]+ \d)", r"\1\2 "),
    (r"(?i)n['’]t\b|\brather than\b|\binstead of\b|不是", " not "),
    (r"(?i)\b(?:is|are|was|were|does|did|ist|war) +(?:not|nicht)\b(?! only)", " isnot "),
    (r"(?i)\bnot only\b|\bone of\b|(?<=hundred) and\b|(?<=thousand) and\b", " "),
    (r"(?i)\bper cent\b", "%"),
    (r"(?i)\ban? (?=(?:hour|day|week|month|year)\b)", "one "),
    (r"还是|或者", " or "),
    (r"[;、\n]", ","),
    (r"[!?。]", "."),
]  # fmt: skip


def _stem_word(word: str) -> str:
    if word not in CANONICAL_FORMS and len(word) > 3:
        word = re.sub(r"(?:(?<=ch|sh|ss)e|(?<=[xo])e|(?<!s))s$", "", re.sub(r"ies?$", "y", word))
        word = word if word in CANONICAL_FORMS else re.sub(r"(?<=\w{4})(?:ing|ed|ism|e)$", "", word)
    return CANONICAL_FORMS.get(word, word)


def tokenize(text: str) -> list[Token]:
    """Return content words and separators, with numbers as digits and dates as day, month, year."""
    text = "".join(
        character for character in unicodedata.normalize("NFKD", text) if not unicodedata.combining(character)
    )
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    tokens: list[Token] = []
    number_terms: list[Decimal] = []
    is_spelled_out = False
    raw_tokens = _TOKEN.findall(text)
    for previous, raw_token in zip([".", *raw_tokens], raw_tokens, strict=False):
        word = raw_token.casefold()
        follows_content_word = previous.casefold() not in _NON_CONTENT_WORDS
        if word in _SCALES or word in _NUMBERS or word[-1].isdecimal():
            value = Decimal(_SCALES.get(word) or _NUMBERS.get(word, word))
            if number_terms and (
                word in _SCALES or (is_spelled_out and word in _NUMBERS and number_terms[-1] >= 10 ** len(str(value)))
            ):
                tokens.pop()
            else:
                number_terms = []
            if word in _SCALES:
                value *= sum(term for term in number_terms if term < value) or 1
                number_terms = [term for term in number_terms if term > value]
            number_terms, is_spelled_out = [*number_terms, value], not word[-1].isdecimal()
            tokens.append(Token(f"{sum(number_terms, Decimal()).normalize():f}", False, follows_content_word))
            continue
        number_terms = []
        if word not in _STOP_WORDS or (raw_token == "A" and tokens and tokens[-1].text not in SEPARATORS):
            tokens.append(
                Token(_stem_word(word), raw_token[0].isupper(), follows_content_word and word not in SEPARATORS)
            )
    _normalize_date_order(tokens)
    return tokens


def _normalize_date_order(tokens: list[Token]) -> None:
    """Rewrite "March 14, 2027" as "14 March 2027", in place."""
    for index in reversed([index for index, token in enumerate(tokens[:-1]) if token.text in MONTHS]):
        has_day = index and tokens[index - 1].is_number and len(tokens[index - 1].text) < 3
        if tokens[index + 1].is_number and 1 <= float(tokens[index + 1].text) <= 31 and not has_day:
            tokens[index], tokens[index + 1] = tokens[index + 1], tokens[index]
            index += 1
        if index + 2 < len(tokens) and tokens[index + 1].text == "," and tokens[index + 2].is_number:
            del tokens[index + 1]


def get_content_words(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens if token.text not in SEPARATORS]
