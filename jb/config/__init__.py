"""Configuration: the `jb.toml` schema, its loader, and trust in the working directory's file."""

from jb.config.loader import (
    CONFIG_FILE_NAME,
    DEMO_DIRECTORY,
    DEMO_TODAY,
    RESOURCE_DIRECTORY,
    Config,
    load_config,
    read_settings,
)
from jb.config.schema import ModelSettings, SearchMode, Settings, VaultSettings
from jb.config.trust import WEB_SEARCH

__all__ = [
    "CONFIG_FILE_NAME",
    "DEMO_DIRECTORY",
    "DEMO_TODAY",
    "RESOURCE_DIRECTORY",
    "WEB_SEARCH",
    "Config",
    "ModelSettings",
    "SearchMode",
    "Settings",
    "VaultSettings",
    "load_config",
    "read_settings",
]
