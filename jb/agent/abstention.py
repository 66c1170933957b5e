"""Detects drafts that say that the evidence has no answer."""

import re

from jb.agent.markers import CITATION_MARKER

MAX_SCANNED_CHARS = 2000

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]")
_SOURCES = r"(?:notes?|excerpts?|passages?|documents?|documentation|context|text|sources?|results?|vault|information)"
_THE_SOURCES = rf"(?:the|these|those|your|provided|given|available) (?:\w+ ){{0,2}}{_SOURCES}"
_NOT = r"(?:\bnot|n['’]t|\bcannot|\bunable to|\bfails? to)(?: \w+ly| able to| seem to| appear to| be| been){0,2}"
_AUXILIARY = r"(?:^\W*|\b(?:is|are|was|were|could|ca) ?|['’]s |(?=cannot))"
_CLAUSE_END = rf"(?: anywhere| here)?(?:\W*$|,? (?:but|however)\b| (?:in|from|by|within|with|based on) {_THE_SOURCES})"
_NOT_FOUND_PHRASES = (
    "not[ _]found|no answer|nicht gefunden|nichts gefunden|non trouvée?|introuvable|no encontrad[oa]|non trovat[oa]"
    "|não encontrad[oa]|niet gevonden|nie znaleziono|hittades inte|не найдено|未找到|没有找到|見つかりません(?:でした)?"
)
_NOT_FOUND = re.compile(rf"\W*(?:answer\W+)?(?:{_NOT_FOUND_PHRASES})(?:\W*$|\s*[:,(–—-]| in {_THE_SOURCES})", re.I)
_SENTINEL = re.compile(r"NOT[ _]FOUND\W*$")
_NO_INFORMATION = re.compile(
    "|".join(
        [
            rf"\b{_THE_SOURCES}\b[^,;:]{{0,40}}?{_NOT} (?:mention|say|state|specify|contain|include|provide|give|record"
            r"|answer|cover|address|discuss|indicate|list|hold|have|offer|describe|tell)\b",
            rf"\b(?:none of|nothing in) {_THE_SOURCES}",
            rf"\b{_THE_SOURCES} (?:lacks?|says? nothing|(?:contains?|ha(?:ve|s)|gives?|makes?|provides?) no)\b",
            rf"{_AUXILIARY}{_NOT} (?:mentioned|stated|specified|recorded|provided|given|found|determined|answered)"
            + _CLAUSE_END,
            rf"{_NOT} (?:available |present |listed |included )?in {_THE_SOURCES}\W*$",
            rf"\bI\b(?: \w+|['’]m)? ?\w*{_NOT} (?:know|find|tell|determine|answer|locate|see|sure"
            r"|(?:have|provide) (?:\w+ ){0,2}(?:information|access|answer|details))\b",
            r"(?:^\W*|\bthere(?: is| are| was|['’]s) |\bI (?:found|have) )no (?:\w+ )?"
            r"(?:information|mention|record of|such note|passages?|excerpts?)\b",
            r"\bnot enough information\b",
            r"\bkeine (?:Informationen?|Angaben?)\b|\bnicht (?:erwähnt|angegeben)\W*$|\bich weiß es nicht\b",
            r"\bne (?:le |l['’]en )?(?:mentionnent|précisent) pas\b|\baucune information\b|\bje ne sais pas\b",
            r"\bno (?:lo )?mencionan\b|\bno hay información\b|\bno lo sé\b|\bnessuna informazione\b",
        ]
    ),
    re.I,
)
# "No, it is not recorded" and "If it is not specified, ..." are answers.
_ANSWER_START = re.compile(r"\W*(?:(?:yes|no)[,.:]|if\b|when\b|unless\b)", re.I)
# "..., but it is in March" goes on to answer. "..., but I can search again" does not.
_CONTRAST = re.compile(r"\b(?:but|however)\b,? (?!I\b|if\b|please\b|you (?:may|might|could)\b)", re.I)


def is_abstention(draft: str) -> bool:
    """Return whether `draft` declines to answer, with `NOT FOUND` or in its own words."""
    text = CITATION_MARKER.sub("", draft).strip()
    if _SENTINEL.search(text[-40:]) and not CITATION_MARKER.search(draft):
        return True
    first, *others = _SENTENCE_END.split(text[:MAX_SCANNED_CHARS])
    if _NOT_FOUND.match(first) or (others and _NOT_FOUND.fullmatch(others[-1])):
        return True
    match = _NO_INFORMATION.search(first)
    if not match or _ANSWER_START.match(first) or _CONTRAST.search(text, match.start(), MAX_SCANNED_CHARS):
        return False
    marker = CITATION_MARKER.search(draft)
    return not (marker and marker.start() < match.start() and " " in first[marker.start() : match.start()].strip())
