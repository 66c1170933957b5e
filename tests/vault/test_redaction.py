import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jb
from jb.records import ToolCall
from jb.vault.redaction import Redactor
from tests.fake_model import ACCEPT, FakeModel, build_more_work_reply, create_call

TAIL = "Zx81Qw7Lm3Np5Rt9Vb2Kc4Hd6Jf0GsYu"
SECRETS = [
    *((f"use {start}{TAIL} here", TAIL) for start in ("sk-", "sk-or-v1-", "ghp_", "xoxb-", "hf_", "AKIA", "eyJ")),
    (f"AWS_SECRET_ACCESS_KEY={TAIL}", TAIL),
    (f'{{"apiKey": "{TAIL}"}}', TAIL),
    (f"Authorization: Bearer {TAIL}", TAIL),
    (f"-----BEGIN RSA PRIVATE KEY-----\n{TAIL}\n-----END RSA PRIVATE KEY-----", TAIL),
    (f"-----BEGIN PRIVATE KEY-----\n{TAIL}", TAIL),
    ("password: correct horse battery", "battery"),
    ("**Password:** hunter", "hunter"),
    ("- Wi-Fi password:: hunter", "hunter"),
    ("DB_PASSWORD=hunter", "hunter"),
    ("Password:\nhunter", "hunter"),
    ("The password for the router is hunter2, I think", "hunter2"),
    ("The password is swordfish.", "swordfish"),
    ("| Password | hunter |", "hunter"),
    ("| Site | Password |\n|---|---|\n| bank | hunter |\n", "hunter"),
    ("Passwort: geheim", "geheim"),
    ("postgres://me:hunter@db/x", "hunter"),
    ("PIN 4821", "4821"),
    ("card 4111 1111 1111 1111 12/28", "1111"),
    ("paid with 5555555555554444.", "4444"),
    ("3782-822463-10005", "822463"),
    ("GB82 WEST 1234 5698 7654 32", "7654"),
    ("DE89370400440532013000", "0532"),
    ("Account number: 31926819, sort code 60-16-13", "60-16"),
    ("account no. 31926819", "31926819"),
    ("ann.lee+x@mail.example.org.", "ann.lee"),
    *(
        (f"Ring {number} today", number[-4:])
        for number in (
            "07700 900142",
            "+44 (0)20 7946 0958",
            "(555) 010-4477",
            "555-010-4477",
            "+4915112345678",
            "030 12345678",
        )
    ),
    ("Tel: 5550 1044", "5550"),
]
ORDINARY = [
    *(
        "2027-03-14",
        "14.03.2027",
        "03/14/2027",
        "01-02-2027 09:30",
        "2026-01-05 2026-01-06",
        "202601051230",
        "20260105123045",
    ),
    *(
        "ISBN 978-0-306-40615-7",
        "9780306406157",
        "0-306-40615-2",
        "0306406152",
        "£1,299.99",
        "1 250 000",
        "100 200 3000",
    ),
    *(
        "v3.14.2",
        "192.168.100.1",
        "10.0.19045.3803",
        "0.123456789",
        "1939-1945",
        "35.021041, 135.7556075",
        "icon@2x.png",
    ),
    *(
        "The password is on the fridge door",
        "a token gesture",
        "task-based-learning-in-schools",
        "sk-learn-cheat-sheet-notes",
        "the key is under the pot",
    ),
    "Phone: 2026-03-14",
]


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_secrets_go_and_a_second_pass_changes_nothing(text, secret):
    redact = Redactor(b"k")
    assert secret not in redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_survives(text):
    assert Redactor(b"k")(text) == text


def test_placeholders_are_stable_and_depend_on_the_key():
    first, second, other = Redactor(b"k"), Redactor(b"k"), Redactor(b"j")
    second("bob@example.com")
    assert first("ann@example.com") == second("Ann@Example.com") != other("ann@example.com")
    assert first("07700 900142") == first("07700900142") != first("07700 900143")


def test_only_contacts_are_restored():
    redact = Redactor(b"k", ["Project Falcon", "key"])
    hidden = redact(f"ann@example.com, 07700 900142, project  falcon, sk-{TAIL}")
    assert redact.restore(hidden).startswith("ann@example.com, 07700 900142, [TERM_")
    assert redact.restore(hidden).endswith("], [KEY]")


def test_names_questions_and_answers(create_vault, data_directory):
    root = create_vault({"ann@example.com.md": "Ann mends clocks. Ring 07700 900142."})
    worker = FakeModel(lambda request: request.messages[-1].content.split("Ring ")[1].split("\n")[0])
    run = jb.ask("How do I ring ann@example.com about clocks?", root, worker, None)
    assert (run.answer, run.citations[0].source) == ("07700 900142.", "ann@example.com.md")
    for text in (worker.sent, run.path.read_text()):
        assert "ann@" not in text and "900142" not in text


PLANTED = [
    *("otter-Lantern-4821", "4mDYcLGAyO8NO9ZWE0dol9qv5qy0cY5X", "4111 1111", "WEST 1234", "okafor@example", "900142"),
    *("Zanzibar", "labyrinthitis", "Thistledown", "quillwort", "capercaillie", "Private/Money", "Kestrel"),
]
NAMES = [
    "Wi-Fi and network",
    "Weather station",
    "Half-term in Saltby",
    "Insurance",
    "Dennis Okafor",
    "Diary",
    "Money",
    "Alarm and keys",
    "Lectern commission",
    "Private",
    "People",
    "password key card",
]
CALLS = st.builds(
    lambda tool, name: create_call(tool[0], **{tool[1]: name}),
    st.sampled_from([("read_note", "name"), ("search_vault", "query"), ("list_folder", "path")]),
    st.sampled_from(NAMES),
)


def test_nothing_planted_reaches_a_request_or_the_store(demo_vault_copy, data_directory):
    raw = "".join(path.read_text() for path in demo_vault_copy.rglob("*.md"))
    assert all(word in raw for word in PLANTED)
    vault = jb.Vault(demo_vault_copy, ["#confidential"], redact=["Kestrel"])

    @settings(max_examples=40)
    @given(st.lists(st.lists(CALLS, min_size=1, max_size=3), max_size=4), st.sampled_from(NAMES), st.booleans())
    def check(turns, topic, native):
        worker = FakeModel(*turns, "Done.", info={"native_tools": native})
        supervisor = FakeModel(build_more_work_reply(search=topic, excerpt=1), ACCEPT)
        run = jb.ask(f"{topic}? My card is 4111 1111 1111 1111.", vault, worker, supervisor)
        written = run.path.read_text() + "".join(
            request.model_dump_json() for request in worker.requests + supervisor.requests
        )
        assert not [word for word in PLANTED if word in written]

    check()


def test_the_gate_also_covers_what_a_model_wrote(demo_vault):
    worker = FakeModel(ToolCall(name="search_vault", arguments=f'{{"query": "sk-{TAIL}"}}'), "Done.")
    jb.ask("boiler", demo_vault, worker, None)
    assert TAIL not in worker.requests[-1].model_dump_json()


def test_a_pickled_redactor_has_no_key_term_or_contact_and_still_redacts_terms():
    key = b"placeholder key"
    redact = Redactor(key, ["Project Falcon", "Ann"])
    contacts = redact("bob@example.com, 07700 900142")
    payload = pickle.dumps(redact)
    for private in (key, b"falcon", b"bob@", b"900142"):
        assert private not in payload.lower()
    task_redactor = pickle.loads(pickle.dumps(pickle.loads(payload)))
    text = "Ann's annual project_falcon report, password: hunter"
    assert task_redactor(text) == redact(text)
    assert "annual" in task_redactor(text)
    assert task_redactor.restore(contacts) == contacts
    assert task_redactor.restore(task_redactor("eve@example.com")) == "eve@example.com"


def test_a_reserved_contact_is_loaded_on_demand():
    first, second = Redactor(b"k"), Redactor(b"k")
    placeholder = first("ann@example.com")
    [digest] = first.get_contact_digests(f"Write to {placeholder}").values()
    assert second.reserve_placeholder(placeholder, digest)
    second.load_contact = lambda _: second("ann@example.com")
    assert second.restore(placeholder) == "ann@example.com"


def test_a_collision_lengthens_the_suffix():
    placeholder = Redactor(b"k")("ann@example.com")
    redact = Redactor(b"k")
    assert redact.reserve_placeholder(placeholder, "0" * 12)
    assert not redact.reserve_placeholder(placeholder, "1" * 12)
    longer = redact("ann@example.com")
    assert (longer[:13], len(longer)) == (placeholder[:13], len(placeholder) + 6)
    assert redact.restore(longer) == "ann@example.com"


def test_the_fingerprint_depends_on_the_key_and_the_terms():
    assert Redactor(b"k", ["a", "b"]).fingerprint == Redactor(b"k", ["b", "a"]).fingerprint
    assert len({Redactor(key, terms).fingerprint for key in (b"k", b"j") for terms in ([], ["a"])}) == 4


def test_a_secret_in_the_shape_of_a_contact_is_not_restored():
    redact = Redactor(b"k")
    assert redact.restore(redact("NHS number: 943 476 5919")) == "NHS number: [ACCOUNT]"
