"""Under test the notebooks use a temporary JB_HOME, and the study replays the recorded demo replies."""

import os
import tempfile

from jb.config import DEMO_DIRECTORY


def pytest_configure() -> None:
    home_directory = tempfile.mkdtemp(prefix="jb-notebooks-")
    os.environ.update(JB_HOME=home_directory, XDG_CONFIG_HOME=home_directory, JB_REPLAY=str(DEMO_DIRECTORY / "replies"))
