"""Only the configuration is loaded for the hosts named here. No request is sent to them."""

from pathlib import Path

import pytest

import jb
from jb.config import load_config
from jb.storage.config_file import trust_destinations

USER_CONFIG = """
[models.box]
model = 'http://box.example/v1#m'
[models.hosted]
model = 'openrouter:acme/big'
"""


@pytest.mark.parametrize(
    ("local_config", "name"),
    [
        ("[models.box]\nmodel = 'http://other.example/v1#m'", "box"),
        ("[models.box]\nmodel = 'http://127.0.0.1:1/v1#m'", "box"),
        ("[models.box]\nmodel = 'http://box.example/v1#m'\nkey_env = 'OTHER_KEY'", "box"),
        ("[models.starter]\nmodel = 'https://other.example/v1'", "starter"),
        ("worker = 'hosted'", "hosted"),
        ("worker = 'http://localhost.other.example/v1'", "http://localhost.other.example/v1"),
        ("worker = 'http://localhost:1/v1#big-cloud'", "http://localhost:1/v1#big-cloud"),
        ("supervisor = 'reader, openrouter:acme/small'", "openrouter:acme/small"),
        ("[web]\nsearxng = 'http://other.example'", "[web]"),
    ],
)
def test_a_new_destination_needs_approval(write_user_config, local_config, name):
    write_user_config(USER_CONFIG)
    Path("jb.toml").write_text(local_config)
    with pytest.raises(jb.JbError, match="jeeves trust"):
        load_config().check_trusted(name)
    trust_destinations(load_config())
    assert load_config().untrusted_destinations == {}


@pytest.mark.parametrize(
    "local_config",
    [
        "exclude = ['Private']\n[budget]\nbatches = 1",
        "worker = 'http://localhost:9931/v1#m'",
        "worker = 'mine'\n[models.mine]\nmodel = 'mine.gguf'",
        "[models.box]\nmodel = 'http://box.example/v1#m'\ntemperature = 1",
    ],
)
def test_settings_that_add_no_destination_need_no_approval(write_user_config, local_config):
    write_user_config(USER_CONFIG)
    Path("jb.toml").write_text(local_config)
    assert load_config().untrusted_destinations == {}


def test_approval_ends_when_the_destination_changes():
    Path("jb.toml").write_text("worker = 'a'\n[models.a]\nmodel = 'http://one.example/v1'")
    trust_destinations(load_config())
    Path("jb.toml").write_text("worker = 'a'\n[models.a]\nmodel = 'http://two.example/v1'")
    assert load_config().untrusted_destinations == {"a": "http://two.example/v1"}
