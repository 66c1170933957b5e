import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import jb

TEXTS_BY_QUERY = {
    "बिजली": "बिजली का बिल सोमवार को देना है।",
    "மருத்துவர்": "நாளை மருத்துவர் வருவார்.",
    "โรงพยาบาล": "ฉันไปโรงพยาบาลวันจันทร์",
    "İzmir": "İzmir treni dokuzda.",
    "isik": "Işık söndü.",
    "موعد": "مَوْعِدُ الطَّبِيبِ",
    "مدرسة": "ذهبت إلى المدرسة",
    "שלום": "שָׁלוֹם לְךָ",
    "societe": "La société ferme.",
    "crème": unicodedata.normalize("NFD", "Crème brûlée"),
    "lodz": "Pociąg do Łodzi przez Łódź",
    "αθηνα": "Ταξίδι στην Αθήνα",
    "елку": "Купить ёлку",
    "книга": "Вернуть книги",
    "锅炉什么时候保养": "家里的锅炉明年三月保养。",
    "パスポート": "ﾊﾟｽﾎﾟｰﾄを更新する",
    "병원": "월요일에 병원에 갑니다",
    "Haus": "Die Größe der Häuser ist mit dem Plan nicht vereinbar.",
    "Strasse": "Die Straße",
    "serviced boilers": "The boiler needs a service.",
    "invoice cache": "Call refreshInvoiceCache",
    "server": "Start the HTTPServer",
    "github": "It is on GitHub",
    "maxRetryCount": "Set max_retry_count",
    "dishwaser": "The dishwasher warranty",
    "recieve": "We receive parcels",
    "appointmnet": "An appointment",
    "Falcon": "Falcon™ engines",
}


def search_paths(vault, query):
    return [hit.note.path for hit in vault.get_index().search(query, 5)[0]]


def test_keywords_match_across_scripts_and_spellings(create_vault):
    vault = jb.Vault(create_vault({f"{number}.md": text for number, text in enumerate(TEXTS_BY_QUERY.values())}))
    best_paths = {query: search_paths(vault, query)[:1] for query in TEXTS_BY_QUERY}
    assert best_paths == {query: [f"{number}.md"] for number, query in enumerate(TEXTS_BY_QUERY)}


@pytest.mark.parametrize(
    ("query", "expected", "others"),
    [
        ("firmware 2.4.1", "Firmware 2.4.1", [f"Firmware {v}" for v in ("1.2.4", "1.4.2", "2.1.4", "4.1.2", "4.2.1")]),
        ("C# course", "A course in C#.", ["A course in C.", "A course in C++."]),
        ("C++ course", "A course in C++17 and C++.", ["A course in C.", "A course in C#."]),
        ("C course", "A long course in C.", ["A course in C#.", "A course in C++."]),
        ('"red carpet"', "They rolled out a red carpet for us all.", ["Carpet is red."] * 6),
        ("cleaning a “red carpet”", "They rolled out a red carpet for us all.", ["Carpet is red."] * 6),
        ('"锅炉保养"', "明年的锅炉保养很贵。", ["保养锅炉"]),
        ("कल", "कल आना", ["काल", "किला"]),
    ],
)
def test_exact_form_ranks_first(create_vault, query, expected, others):
    files = {f"a{number}.md": text for number, text in enumerate(others)} | {"z.md": expected}
    assert search_paths(jb.Vault(create_vault(files)), query)[0] == "z.md"


def test_quoted_phrase_alone_is_required_only_if_it_occurs(create_vault):
    vault = jb.Vault(create_vault({"a.md": "Carpet is red.", "b.md": "A red carpet."}))
    assert search_paths(vault, '"red carpet"') == ["b.md"]
    assert search_paths(vault, '"blue carpet"') == ["a.md", "b.md"]


def test_folder_name_is_a_keyword(create_vault):
    files = {f"Projects/{name}/Budget.md": "Total: 5" for name in "Ash Elm Fir Oak Pine Willow".split()}
    assert search_paths(jb.Vault(create_vault(files)), "Willow budget")[0] == "Projects/Willow/Budget.md"


def test_known_short_and_numeric_words_are_not_corrected(create_vault):
    vault = jb.Vault(create_vault({"a.md": "horse cart 123456", "b.md": "house"}))
    assert [search_paths(vault, query) for query in ("house", "card", "123457")] == [["b.md"], [], []]


def test_any_query_is_accepted(demo_vault):
    index = demo_vault.get_index()

    @given(st.text(st.characters() | st.sampled_from('" .#+aB1\ud800')))
    def check_query(query):
        hits, total = index.search(query, 5)
        assert len(hits) == min(5, total)

    check_query()
