"""One case or more for each mechanism. `«...»` marks the text that must be replaced, and nothing else may change."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jb.benchmarks.redaction import CASES_DIRECTORY, measure_redaction
from jb.config import DEMO_DIRECTORY
from jb.vault.redaction import PLACEHOLDER, Redactor

SEED_PHRASE = "gravity walnut pepper orbit fiscal meadow ribbon saddle velvet canyon tunnel oyster"
RANDOM_TOKEN = "Zx81Qw7Lm3Np5Rt9Vb2Kc4Hd6Jf0GsYu"
CASES = [
    # A label and its attachment
    "My wifi password is «bluetulip» and the network is Home",
    "The password on the old laptop is «marzipan», all lower case.",
    "I reset my Spotify password to «lemondrizzle» last night",
    "Use «Tangerine88» as the password for the archive",
    "The old password was «daffodil9», the new one is «crocus10»",
    "password: «correct horse battery staple»",
    "passphrase: «the owl flies at midnight»",
    "- **Wi-Fi password** — «Egret9021»",
    "[password:: «daffodil»] [room:: 12]",
    "Router: admin / «Kx8mPq2z»",
    "Security question: first pet? «Biscuit»",
    "The code for the side gate is «1966»",
    "SIM PIN «2204», PUK «83920174»",
    "Passport number: «533380006»",
    "Das Kennwort für den Router ist «Sonnenblume».",
    "Le mot de passe du wifi est «tournesol».",
    "Hasło do wifi to «slonecznik»",
    "Salasana on «auringonkukka»",
    "Пароль: «podsolnuh»",
    "Mot de passe\u202f:\u00a0«tournesol»",
    "The\u00a0password\u00a0is\u00a0«marzipan»",
    "The wifi password is\n«bluetulip» and the network is Home",
    "> The password for the shed is\n> «bluetulip».",
    "The password is\nstored in the safe",
    "<b>Password:</b> «daffodil»",
    'Password: <span class="spoiler">«daffodil»</span>',
    "Password: <your password>",
    # Configuration, URLs and commands
    '{"user": "anna", "password": "«daffodil»", "port": 5432}',
    "Server=db1;User Id=sa;Password=«daffodil»;Encrypt=true",
    "<password>«daffodil»</password>",
    "docker run -e POSTGRES_PASSWORD=«daffodil» postgres",
    "https://example.com/v1?key=«9f8e7d6c5b4a39281706»&page=2",
    "postgres://anna:«Basalt!77»@db.example.com:5432/app",
    f"https://hooks.example.com/services/T01/B02/«{RANDOM_TOKEN}»",
    "mysql -u root -p«daffodil» app",
    "curl -u anna:«daffodil» https://example.com",
    # The lines below a label
    "Password:\n```\n«daffodil»\n```\nAsk Anna.",
    "## Passwords\n- Bank: «daffodil9»\n- NAS «Tulip2020»\n\n## Models\n- ThinkPad2020",
    "Backup codes:\n1. «4821 9930»\n2. «1177 2045»\n\nOrder 48219930 arrived.",
    "- name: DB_PASSWORD\n  value: «daffodil»",
    "name,password,year\nBank,«daffodil»,2024",
    # Tables
    "Site | Password\n---|---\nBank | «daffodil»",
    "> [!note]\n> | Site | Password |\n> |---|---|\n> | Bank | «daffodil» |",
    "- Accounts\n  | Site | Password |\n  |---|---|\n  | Bank | «daffodil» |",
    "| Site | Password |\n|---|---|\n| [[Bank\\|Alias]] | «daffodil» |\n| Shop | see Bitwarden |",
    # No label
    f"copied from the dashboard «{RANDOM_TOKEN}»",
    "Netflix «Daisy!2208»",
    f"Drawer.\n«{SEED_PHRASE}»",
    f"«{SEED_PHRASE.replace('fiscal', 'fiskal')}»",
    "Sam «415 555 0133»",
    # Ordinary text
    "Ski pass: 240 euros",
    "Boarding pass: printed",
    "Primary key: customer_id_2024",
    "The password is stored in Bitwarden.",
    "A strong password is essential.",
    "Password manager: Enpass",
    "Password: at least 12 characters",
    "Passordet er lagret i nettleseren.",
    'password = os.environ["DB_PASSWORD"]',
    "API_KEY=your_api_key_here",
    "Code postal : 69003",
    "| Pin | Function |\n|---|---|\n| 14 | UART |",
    "commit 9f8e7d6c5b4a39281706f5e49f8e7d6c5b4a3928",
    f"https://docs.example.com/d/{RANDOM_TOKEN}/edit",
    "git clone git@example.com:anna/repo.git",
    "Garden%20log",
    'It has a "constitution" of its own',
]
TEXTS = [re.sub("[«»]", "", case) for case in CASES]


@pytest.mark.parametrize("case", CASES)
def test_exactly_the_marked_text_is_replaced(case):
    segments = Redactor(b"k").split_text(re.sub("[«»]", "", case))
    assert "".join(f"«{text}»" if placeholder else text for text, placeholder in segments) == case


@pytest.mark.parametrize("text", TEXTS)
def test_a_quoted_excerpt_of_redacted_text_is_unchanged(text):
    redact = Redactor(b"k")
    lines = [f"> {line}" for line in redact(text).split("\n")]
    for first in range(len(lines)):
        excerpt = "\n".join(lines[first:])
        assert redact(excerpt) == excerpt


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(TEXTS) | st.sampled_from(["\n", " ", "|", "key", "_"]) | st.text(max_size=3), max_size=6)
)
def test_redaction_is_idempotent_keeps_lines_and_agrees_with_split_text(parts):
    redact = Redactor(b"k", ["key", "old laptop"])
    text = "".join(parts)
    redacted = redact(text)
    assert redact(redacted) == redacted
    assert redacted.count("\n") == text.count("\n")
    segments = redact.split_text(text)
    assert "".join(new + "\n" * old.count("\n") if new else old for old, new in segments) == redacted


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "password: daffodil"),
        ("## Passwords\n", "- NAS: daffodil"),
        ("site,password\n", "NAS,daffodil"),
        ("| Password | PW |\n|-|-|\n", "| daffodil | daffodil |"),
    ],
)
def test_text_past_the_value_limit_is_redacted_whole(monkeypatch, header, row):
    monkeypatch.setattr("jb.vault.redaction.labelled.MAX_VALUE_COUNT", 3)
    text = "Start\n\n" + header + f"{row}\n" * 20 + "\nEnd"
    redacted = Redactor(b"key")(text)
    assert redacted.startswith("Start") and "daffodil" not in redacted and "End" not in redacted
    assert redacted.count("\n") == text.count("\n")


def test_text_that_consists_of_labels_is_redacted_whole():
    redacted = Redactor(b"k")("pw x " * 6000 + "password: daffodil\n" + "pw x " * 6000)
    assert "daffodil" not in redacted
    assert redacted.count("\n") == 1


@pytest.mark.parametrize("name", ["tune", "test"])
def test_error_rates_on_the_stored_sets_are_at_most_three_percent(name):
    errors = measure_redaction(CASES_DIRECTORY / f"{name}.json")
    assert len(errors.shown) <= 0.03 * errors.secret_count
    assert len(errors.altered) <= 0.03 * errors.ordinary_count


def test_error_rates_on_the_shared_set_are_at_most_three_percent(shared_data):
    errors = measure_redaction(shared_data / "redaction" / "cases.json")
    assert errors.shown == []
    assert len(errors.altered) <= 0.03 * errors.ordinary_count


@pytest.mark.parametrize("name", ["foam", "quartz", "kepano", "locomo"])
def test_public_vaults_are_unchanged(shared_data, name):
    redact = Redactor(b"k")
    texts = [path.read_text(encoding="utf-8") for path in (shared_data / "vaults" / name).rglob("*.md")]
    assert len(texts) > 50
    assert [segment for text in texts for segment in redact.split_text(text) if segment.placeholder] == []


def test_the_demo_vault_has_only_its_planted_secrets():
    redact = Redactor(b"k")
    text = "".join(redact(path.read_text(encoding="utf-8")) for path in (DEMO_DIRECTORY / "vault").rglob("*.md"))
    secret_kinds = [kind for kind in PLACEHOLDER.findall(text) if kind not in ("EMAIL", "PHONE")]
    assert sorted(secret_kinds) == ["ACCOUNT", "CARD", "KEY", "PASSWORD", "PRIVATE_KEY"]
