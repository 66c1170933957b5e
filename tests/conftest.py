import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import jb
from jb import config
from jb.config import DEMO_DIRECTORY, load_config
from jb.models.backends import openai_compatible
from tests.mock_server import MockServer

settings.register_profile("jb", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("jb")
SHARED = Path(__file__).parents[2] / "shared" / "data"
MODEL_CACHE = load_config().cache_directory


@pytest.fixture(autouse=True)
def data_directory(tmp_path, monkeypatch, request):
    """Isolate the user's runs and settings. Only tests marked `real` see the converted models and hybrid search."""
    for name in ("JB_REPLAY", "JB_SEARCH", "OPENROUTER_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("JB_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("JB_CACHE", str(MODEL_CACHE if request.node.get_closest_marker("real") else tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    if not request.node.get_closest_marker("real"):
        monkeypatch.setenv("JB_SEARCH", "keyword")
    monkeypatch.setattr(config.loader, "get_user_config_path", lambda: tmp_path / "config" / "jb" / "jb.toml")
    monkeypatch.setattr(openai_compatible, "INITIAL_BACKOFF_SECONDS", 0.001)
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    return tmp_path / "home"


@pytest.fixture
def create_vault(tmp_path):
    """Write files, by path, under `tmp_path/vault`."""

    def write_files(texts, root=tmp_path / "vault"):
        for name, text in texts.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return root

    return write_files


@pytest.fixture
def write_user_config():
    def write_config(text):
        path = config.loader.get_user_config_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    return write_config


@pytest.fixture
def demo_vault():
    return jb.Vault(DEMO_DIRECTORY / "vault")


@pytest.fixture
def demo_vault_copy(tmp_path):
    return Path(shutil.copytree(DEMO_DIRECTORY / "vault", tmp_path / "demo"))


@pytest.fixture
def start_mock_server():
    servers = []

    def start_server(*arguments, **options):
        servers.append(MockServer(*arguments, **options))
        return servers[-1]

    yield start_server
    for server in servers:
        server.close()


@pytest.fixture
def shared_data():
    if not SHARED.is_dir():
        pytest.skip("the public data is not beside the checkout")
    return SHARED


@pytest.fixture
def find_program():
    """The path of a program on PATH. CI must have it; elsewhere the test is skipped without it."""

    def find_executable(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None and os.environ.get("CI"):
            pytest.fail(f"{names[0]} is not on PATH")
        if path is None:
            pytest.skip(f"{names[0]} is not on PATH")
        return path

    return find_executable
